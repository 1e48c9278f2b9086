//! The guard beyond the usual call: wide requests, refusals, deriving, large catalogs and the tower
//! layer.

use std::convert::Infallible;
use std::fmt::Write;
use std::future::ready;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use criterion::{BatchSize, Criterion};
use http_body_util::Full;
use mcp_header_guard::tower::GuardLayer;
use mcp_header_guard::{Settings, ToolList};
use mcp_header_guard_benches::{corpus, guard, variants, whole};
use tower::{Layer, Service, service_fn};

fn main() {
    let mut criterion = mcp_header_guard_benches::criterion();
    for bench in [requests, catalogs, tower_layer] {
        bench(&mut criterion);
    }
    criterion.final_summary();
}

fn requests(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("requests");
    for variants::Variant { name, guard, request, passes } in variants::all() {
        let (mut checker, requests) = (whole(guard), [request]);
        assert_eq!(checker(&requests), usize::from(passes), "{name}");
        group.bench_function(name, |bencher| bencher.iter(|| checker(&requests)));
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

fn tower_layer(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tower");
    let layer = GuardLayer::new(Settings::default(), guard(Settings::default()).catalog().clone());
    // The response hands the request back, so that dropping it is not timed.
    let mut service =
        layer.layer(service_fn(|request| ready(Ok::<_, Infallible>(http::Response::new(request)))));
    for shape in corpus::generated(corpus::SEED, 1)
        .iter()
        .filter(|shape| ["call.last", "rows1m.last"].contains(&&*shape.name))
    {
        let request = &shape.requests[0];
        let head =
            request.headers.iter().fold(http::Request::post("/mcp"), |head, (name, value)| {
                head.header(&name[..], &value[..])
            });
        let request =
            head.body(Full::new(Bytes::copy_from_slice(request.body()))).expect("valid headers");
        let mut call = |request| match pin!(service.call(request))
            .poll(&mut Context::from_waker(Waker::noop()))
        {
            Poll::Ready(Ok(response)) if response.status().is_success() => response,
            _ => panic!("the request should pass at once"),
        };
        group.bench_function(&shape.name, |bencher| {
            bencher.iter_batched(|| request.clone(), &mut call, BatchSize::NumIterations(16))
        });
    }
}
