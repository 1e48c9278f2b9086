//! The guard beyond the usual call: chunks, wide requests, refusals, deriving, hostile bodies and
//! large catalogs.

use std::fmt::Write;

use criterion::{BenchmarkId, Criterion, Throughput};
use mcp_header_guard::{Settings, ToolList};
use mcp_header_guard_benches::{
    Checker, chunked, corpus, guard, hostile, request::Request, variants, whole,
};

fn main() {
    let mut criterion = mcp_header_guard_benches::criterion();
    for bench in [chunks, requests, hostile_bodies, catalogs] {
        bench(&mut criterion);
    }
    criterion.final_summary();
}

fn chunks(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("chunks");
    let default = || guard(Settings::default());
    for shape in corpus::generated().iter().filter(|shape| shape.name.ends_with(".last")) {
        group.throughput(Throughput::Bytes(shape.bytes() as u64));
        let checkers: [(_, Checker); 3] = [
            ("whole", whole(default())),
            ("16384", chunked(default(), 16384)),
            ("1460", chunked(default(), 1460)),
        ];
        for (name, mut checker) in checkers {
            assert_eq!(checker(&shape.requests), 1);
            group.bench_function(BenchmarkId::new(&shape.name, name), |bencher| {
                bencher.iter(|| checker(&shape.requests))
            });
        }
    }
}

fn requests(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("requests");
    for variants::Variant { name, guard, request, passes } in variants::all() {
        let (mut checker, requests) = (whole(guard), [request]);
        assert_eq!(checker(&requests), usize::from(passes), "{name}");
        group.bench_function(name, |bencher| bencher.iter(|| checker(&requests)));
    }
}

fn hostile_bodies(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("hostile");
    let mut checker = whole(hostile::guard());
    for len in [100_000, 1_000_000] {
        for (name, request) in hostile::requests(len) {
            group.throughput(Throughput::Bytes(request.body().len() as u64));
            let requests: [Request; 1] = [request];
            group.bench_function(BenchmarkId::new(name, len), |bencher| {
                bencher.iter(|| checker(&requests))
            });
        }
    }
}

fn catalogs(criterion: &mut Criterion) {
    let mut tools = String::from("[");
    for index in 0..10_000 {
        let region =
            r#""region":{"type":"string","description":"Where to run","x-mcp-header":"Region"}"#;
        let schema =
            format!(r#"{{"type":"object","properties":{{{region},"query":{{"type":"string"}}}}}}"#);
        _ = write!(
            tools,
            r#"{{"name":"tool_{index}","description":"Runs a query.","inputSchema":{schema}}},"#
        );
    }
    tools.replace_range(tools.len() - 1.., "]");
    criterion.bench_function("load 10,000 tools", |bencher| {
        bencher.iter(|| ToolList::parse(tools.as_bytes()).expect("a valid list").catalog());
    });
}
