//! The tower layer, polled by hand with frames that arrive one at a time.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::{Ready, ready};
use std::pin::{Pin, pin};
use std::sync::mpsc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use std::{fs, thread};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, Full};
use mcp_header_guard::tower::{CheckedBody, GuardLayer, Verified};
use mcp_header_guard::{Catalog, Hints, Settings, ToolList};
use serde_json::{Value, json};
use tower_layer::Layer;
use tower_service::Service;

use crate::cases::cases;
use crate::prelude::*;

/// A body that is pending before each frame.
struct Frames {
    frames: VecDeque<Result<Frame<Bytes>, &'static str>>,
    ready: bool,
}

impl Body for Frames {
    type Data = Bytes;
    type Error = &'static str;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        self.ready = !self.ready;
        if self.ready { Poll::Ready(self.frames.pop_front()) } else { Poll::Pending }
    }
}

type Forwarded = http::Request<CheckedBody<Frames>>;

#[derive(Clone)]
struct Inner(mpsc::Sender<Forwarded>);

impl Service<Forwarded> for Inner {
    type Response = Response<Full<Bytes>>;
    type Error = Infallible;
    type Future = Ready<Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Forwarded) -> Self::Future {
        self.0.send(request).unwrap();
        ready(Ok(Response::default()))
    }
}

fn finish<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
    }
}

/// The request in frames of `size`, unless hyper would refuse its headers.
fn framed(request: &Request, size: usize) -> Option<http::Request<Frames>> {
    let frames = request.body.chunks(size).map(|data| Ok(Frame::data(data.to_vec().into())));
    let mut builder = http::Request::builder().method(&*request.method);
    for (name, value) in &request.headers {
        builder = builder.header(name, &value[..]);
    }
    builder.body(Frames { frames: frames.collect(), ready: true }).ok()
}

/// Begins a request. The closure ends it, with what the inner service got or else the refusal.
fn begin(
    layer: &GuardLayer,
    request: http::Request<Frames>,
) -> impl FnOnce() -> Result<Forwarded, Box<Response<Bytes>>> + use<> {
    let (sender, forwarded) = mpsc::channel();
    let future = layer.layer(Inner(sender)).call(request);
    move || {
        let (head, body) = finish(future).unwrap().into_parts();
        let body = finish(body.collect()).unwrap().to_bytes();
        forwarded.try_recv().map_err(|_| Box::new(Response::from_parts(head, body)))
    }
}

fn send(layer: &GuardLayer, request: &Request) -> Result<Forwarded, Box<Response<Bytes>>> {
    begin(layer, framed(request, 7).unwrap())()
}

fn catalog() -> Catalog<'static> {
    ToolList::parse(include_bytes!("../cases/tools.json")).unwrap().catalog()
}

fn layer() -> GuardLayer {
    GuardLayer::new(Settings::default(), catalog())
}

fn body_of(request: Forwarded) -> Vec<u8> {
    finish(request.into_body().collect()).unwrap().to_bytes().into()
}

fn data_frames(mut body: CheckedBody<Frames>) -> Vec<Bytes> {
    std::iter::from_fn(|| finish(body.frame())?.unwrap().into_data().ok()).collect()
}

fn verified_of(request: &Forwarded) -> Option<crate::reference::Verified> {
    let verified = request.extensions().get::<Verified>()?;
    Some(verified.iter().map(|(name, value)| (name.to_ascii_lowercase(), value.into())).collect())
}

#[test]
fn the_cases_hold_in_frames_of_any_size_and_report_mode_changes_nothing() {
    let mut count = 0;
    for case in cases() {
        let layer = GuardLayer::new(case.rig.guard().settings().clone(), catalog());
        let expected = case.rig.agree(&case.request, &[]).verdict;
        for size in [1, 7, 64, usize::MAX] {
            let Some(request) = framed(&case.request, size) else { continue };
            let sent = request.headers().clone();
            let verdict = match begin(&layer, request)() {
                Ok(request) => {
                    let verified = verified_of(&request).unwrap();
                    for (name, value) in &verified {
                        assert!(request.headers().get_all(name).iter().eq([value]));
                    }
                    assert_eq!(body_of(request), case.request.body);
                    Verdict::Pass(verified)
                }
                Err(refusal) => {
                    assert_eq!(refusal.headers()["content-type"], "application/json");
                    assert_eq!(refusal.headers().contains_key("allow"), refusal.status() == 405);
                    let reply: Value = serde_json::from_slice(refusal.body()).unwrap();
                    let Verdict::Refusal { id, .. } = &expected else { panic!("{reply}") };
                    let expected_id = id.as_ref().map(|id| serde_json::from_str(id).unwrap());
                    assert_eq!(reply.get("id"), Some(&expected_id.unwrap_or(Value::Null)));
                    let code = serde_json::from_value(reply["error"]["code"].clone()).unwrap();
                    Verdict::Refusal { status: refusal.status().as_u16(), code, id: id.clone() }
                }
            };
            assert_eq!(verdict, expected, "{:?}", case.request);

            let reporting = layer.clone().report(true);
            let request = begin(&reporting, framed(&case.request, size).unwrap())().unwrap();
            match verdict {
                Verdict::Pass(verified) => assert_eq!(verified_of(&request), Some(verified)),
                Verdict::Refusal { .. } => assert_eq!(verified_of(&request), None),
            }
            assert_eq!(request.headers(), &sent);
            assert_eq!(body_of(request), case.request.body);
            count += 1;
        }
    }
    assert!(count >= 4 * 140, "{count}");
}

#[test]
fn the_extension_holds_canonical_values() {
    let request = call("run_query", r#"{"shard":4.2e1}"#).set("Mcp-Param-Shard", "42.0");
    let request = send(&layer(), &request.set("Mcp-Param-Region2", "x")).unwrap();
    let verified = request.extensions().get::<Verified>().unwrap();
    assert_eq!((verified.method(), verified.name()), (Some("tools/call"), Some("run_query")));
    assert_eq!((verified.param("SHARD"), verified.param("Region2")), (Some("42"), None));
    assert_eq!(verified.version(), Some("2026-07-28"));

    let legacy = send(&layer(), &legacy_call("deploy", "{}")).unwrap();
    let verified = legacy.extensions().get::<Verified>().unwrap();
    assert_eq!((verified.name(), verified.version()), (Some("deploy"), None));
}

fn long_call() -> Request {
    call("ping_host", &format!(r#"{{"text":"{}"}}"#, "x".repeat(200_000)))
}

#[test]
fn frames_are_handed_on_without_a_copy() {
    let request = framed(&long_call(), 1400).unwrap();
    let frames = request.body().frames.iter().flatten();
    let sent: Vec<_> = frames.map(|frame| frame.data_ref().unwrap().as_ptr()).collect();
    let body = begin(&layer(), request)().unwrap().into_body();
    assert_eq!(body.size_hint().exact(), Some(long_call().body.len() as u64));
    let received: Vec<_> = data_frames(body).iter().map(|frame| frame.as_ptr()).collect();
    // The last frame is small, and may have been merged.
    assert_eq!(received[..sent.len() - 1], sent[..sent.len() - 1]);
}

#[test]
fn a_flood_of_tiny_frames_is_held_as_a_few() {
    let request = begin(&layer(), framed(&long_call(), 1).unwrap())().unwrap();
    let frames = data_frames(request.into_body());
    assert_eq!((frames.len(), frames.concat()), (65, long_call().body));
}

#[test]
fn reading_stops_at_the_body_limit() {
    let layer = GuardLayer::new(Settings::default().body_limit(1000), catalog());
    let mut request = framed(&long_call(), 600).unwrap();
    request.body_mut().frames[2] = Err("read too far");
    assert_eq!(begin(&layer, request)().unwrap_err().status(), 413);
}

#[test]
fn mcp_trailers_are_dropped_except_in_report_mode() {
    let trailer = |name| (HeaderName::from_static(name), HeaderValue::from_static("x"));
    let trailers = HeaderMap::from_iter(["mcp-name", "x-sum", "mcp-param-a"].map(trailer));
    for (report, count) in [(false, 1), (true, 3)] {
        let mut request = framed(&ping(), 50).unwrap();
        request.body_mut().frames.push_back(Ok(Frame::trailers(trailers.clone())));
        let body = begin(&layer().report(report), request)().unwrap().into_body();
        let kept = finish(body.collect()).unwrap().trailers().unwrap().clone();
        assert_eq!((kept.len(), kept.contains_key("x-sum")), (count, true));
    }
}

#[test]
fn no_upgrade_reaches_the_service_except_in_report_mode() {
    for opener in [bodiless("GET"), bodiless("OPTIONS"), ping()] {
        let request = opener.with("Upgrade", "websocket").with("Upgrade", "h2c");
        for report in [false, true] {
            let forwarded = send(&layer().report(report), &request).unwrap();
            assert_eq!(forwarded.headers().contains_key("upgrade"), report);
        }
    }
}

#[test]
fn a_body_that_breaks_off_is_refused_though_its_json_is_whole() {
    let broken = || {
        let mut request = framed(&ping(), 50).unwrap();
        request.body_mut().frames.push_back(Err("reset"));
        request
    };
    assert_eq!(begin(&layer(), broken())().unwrap_err().status(), 400);
    let reported = begin(&layer().report(true), broken())().unwrap();
    assert_eq!(verified_of(&reported), None);
    assert_eq!(finish(reported.into_body().collect()).unwrap_err(), "reset");
}

#[test]
fn a_new_catalog_applies_to_requests_that_begin_after_it() {
    let lie = call("run_query", r#"{"region":"us"}"#).set("Mcp-Param-Region", "eu");
    let layer = GuardLayer::default();
    let under_way = begin(&layer, framed(&lie, 7).unwrap());
    layer.clone().set_catalog(catalog());
    assert_eq!(send(&layer, &lie).unwrap_err().status(), 400);
    assert!(under_way().is_ok());
}

#[test]
fn a_layer_follows_its_file_and_outlives_a_broken_one() {
    let lie = call("run_query", r#"{"region":"us"}"#).set("Mcp-Param-Region", "eu");
    let path = format!("{}/followed-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let following = || GuardLayer::following(Settings::default(), &path);
    assert!(following().unwrap_err().to_string().contains("followed-"));

    fs::write(&path, r#"[{"name": "run_query", "inputSchema": {}}]"#).unwrap();
    let layer = following().unwrap();
    assert!(send(&layer, &lie).is_ok());
    fs::write(&path, include_bytes!("../cases/tools.json")).unwrap();
    let mut tries = (0..2000).inspect(|_| thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| send(&layer, &lie).is_err()));

    fs::remove_file(&path).unwrap();
    assert!(following().is_err());
    assert!(send(&layer, &lie).is_err() && send(&layer, &call("run_query", "{}")).is_ok());
}

fn prompt() -> Request {
    let mut request = legacy_call("deploy", "{}");
    request.body =
        String::from_utf8(request.body).unwrap().replace("tools/call", "prompts/get").into();
    request
}

fn verified(layer: &GuardLayer, request: &Request) -> Verified {
    send(layer, request).unwrap().extensions().get::<Verified>().unwrap().clone()
}

#[test]
fn only_a_tool_call_has_a_tool_and_only_a_listed_tool_is_a_label() {
    let listed = verified(&layer(), &call("deploy", "{}"));
    assert_eq!((listed.tool(), listed.tool_label()), (Some("deploy"), Some("deploy")));
    assert_eq!(listed.hints(), Some(Hints { read_only: false, destructive: true }));

    let unlisted = verified(&GuardLayer::default(), &call("deploy", "{}"));
    assert_eq!((unlisted.tool(), unlisted.tool_label()), (Some("deploy"), Some("_OTHER")));

    let other = verified(&layer(), &prompt());
    assert_eq!((other.tool(), other.tool_label(), other.hints()), (None, None, None));
    assert_eq!(other.method_label(), Some("prompts/get"));
}

#[test]
fn a_denial_is_a_tool_error_or_else_has_the_status() {
    let words = "Say \"no\".\n";
    let denied = |request: Request| {
        let response = verified(&layer(), &request).denial(StatusCode::TOO_MANY_REQUESTS, words);
        assert_eq!(response.headers()["content-type"], "application/json");
        let reply: Value = serde_json::from_str(response.body()).unwrap();
        assert_eq!(reply["id"], serde_json::from_slice::<Value>(&request.body).unwrap()["id"]);
        (response.status().as_u16(), reply)
    };
    let (status, reply) = denied(legacy_call("deploy", "{}"));
    let content = json!([{"type": "text", "text": words}]);
    let result = json!({"resultType": "complete", "isError": true, "content": content});
    assert_eq!((status, &reply["result"]), (200, &result));

    let (status, reply) = denied(prompt());
    assert_eq!((status, &reply["error"]), (429, &json!({"code": 429, "message": words})));
}

#[test]
fn a_caller_of_admit_sees_each_verdict() {
    let lie = call("deploy", "{}").set("Mcp-Name", "ping_host");
    for (report, request, passes) in
        [(false, ping(), true), (false, lie.clone(), false), (true, lie, false)]
    {
        let (layer, mut seen) = (layer().report(report), None);
        let admitted =
            layer.admit(framed(&request, 7).unwrap(), |_, verdict| seen = Some(verdict.is_ok()));
        assert_eq!(finish(admitted).is_ok(), passes || report);
        assert_eq!(seen, Some(passes));
    }
}
