//! The second listener's pages: health, readiness and metrics.

use std::fmt;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Request, Response, StatusCode};
use hyper::body::Incoming;
use tokio::sync::Semaphore;

use super::metrics::write_gauge;
use super::proxy::Proxy;
use super::reply::Reply;

pub fn handle(proxy: &Proxy, request: &Request<Incoming>) -> Response<Reply> {
    let not_ready = |why: &str| (StatusCode::SERVICE_UNAVAILABLE, why.into());
    let (status, text) = match request.uri().path() {
        "/readyz" if proxy.drain.has_begun() => not_ready("draining\n"),
        "/readyz" if !proxy.catalog.has_list() => not_ready("no list of tools yet\n"),
        "/healthz" | "/readyz" => (StatusCode::OK, "ok\n".into()),
        "/metrics" => (StatusCode::OK, metrics(proxy).unwrap_or_default()),
        _ => (StatusCode::NOT_FOUND, "there are /healthz, /readyz and /metrics\n".into()),
    };
    let mut response = Response::new(Reply::own(text.into()));
    *response.status_mut() = status;
    let kind = HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, kind);
    response
}

fn metrics(proxy: &Proxy) -> Result<String, fmt::Error> {
    let mut text = String::new();
    proxy.metrics.iter().try_for_each(|metrics| metrics.write(&mut text))?;
    let most = f64::from(proxy.limits.max_connections);
    let taken = |places: &Semaphore| Some(most - places.available_permits() as f64);
    let age = proxy.catalog.age().map(|age| age.as_secs_f64());
    for (name, help, value) in [
        ("mcp_guard_connections", "Open connections from clients.", taken(&proxy.connections)),
        ("mcp_guard_requests_under_way", "Requests and open streams.", taken(&proxy.requests)),
        ("mcp_guard_held_body_bytes", "Used of --body-budget.", Some(proxy.budget.used() as f64)),
        ("mcp_guard_catalog_age_seconds", "Since the last good list or load.", age),
    ] {
        value.into_iter().try_for_each(|value| write_gauge(&mut text, name, help, value))?;
    }
    Ok(text)
}
