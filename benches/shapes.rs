//! The guard and each of its peers, on each shape of body.

use criterion::Throughput;
use mcp_header_guard::Settings;
use mcp_header_guard_benches::{build, corpus, criterion, guard, peers, whole};

fn main() {
    let mut criterion = criterion();
    let mut checkers = vec![("ours", whole(guard(Settings::default())))];
    checkers.extend(peers(&build("benches/peers/build")));
    for shape in corpus::generated(corpus::SEED, corpus::CALLS) {
        let mut group = criterion.benchmark_group(&shape.name);
        group.throughput(Throughput::Bytes(shape.bytes() as u64));
        for (name, checker) in &mut checkers {
            assert_eq!(checker(&shape.requests), shape.requests.len(), "{name}");
            group.bench_function(*name, |bencher| bencher.iter(|| checker(&shape.requests)));
        }
    }
    criterion.final_summary();
}
