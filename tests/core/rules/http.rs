//! Step 1.

use crate::prelude::*;

#[test]
fn methods_other_than_post() {
    for derive in [Derive::Off, Derive::Legacy, Derive::All] {
        let rig = Rig::deriving(derive);
        rig.passes(bodiless("OPTIONS"));
        rig.passes(bodiless("HEAD"));
        for method in ["GET", "DELETE"] {
            match derive {
                Derive::Off => rig.refuses_with(bodiless(method), 405, INVALID_REQUEST),
                _ => assert!(rig.passes(bodiless(method).with("Content-Length", "0")).is_empty()),
            }
        }
        for method in ["head", "PUT", "PATCH", "TRACE", "CONNECT", "post", "get", "POSTS", ""] {
            rig.refuses_with(bodiless(method), 405, INVALID_REQUEST);
        }
        for method in ["GET", "HEAD", "DELETE", "OPTIONS"] {
            rig.refuses_with(Request { method: method.into(), ..ping() }, 405, INVALID_REQUEST);
            rig.refuses_with(bodiless(method).body(" "), 405, INVALID_REQUEST);
        }
    }
}

#[test]
fn a_post_that_says_it_is_empty_passes_as_a_probe() {
    let (rig, strict) = (Rig::default(), Rig::deriving(Derive::Off));
    let probe = || bodiless("POST").with("content-length", " 0");
    for request in
        [probe(), probe().with("Content-Type", "text/plain").with("Content-Encoding", "br")]
    {
        assert!(rig.passes(request.clone().with("Mcp-Name", "ping_host")).is_empty());
        strict.refuses_with(request, 415, INVALID_REQUEST);
    }
    strict.refuses(post("").with("Content-Length", "0"), PARSE_ERROR);
    rig.refuses(post(""), PARSE_ERROR);
    rig.refuses_with(bodiless("POST"), 415, INVALID_REQUEST);
    rig.refuses_with(probe().with("Content-Length", "1"), 415, INVALID_REQUEST);
    // A false length must not get a body past the check.
    rig.refuses_with(ping().with("Content-Length", "0"), 405, INVALID_REQUEST);
}

#[test]
fn content_type() {
    let rig = Rig::default();
    for value in [
        " application/json\t",
        "application/json;",
        "application/json;charset=\"\\utf8\"",
        "application/json ; ; charset=utf8",
        "application/json;charset=\"UTF-8\"",
        "application/json; version=1; charset=utf-8; charset=utf8",
        "application/json; note=\"a;charset=utf-7\"",
        "application/json; note=\"a\\\";charset=utf-7\"",
        "application/json; note=\"a, é\"",
        "application/json; xcharset=utf-7",
    ] {
        rig.passes(ping().set("Content-Type", value));
    }
    for value in [
        "",
        "text/json",
        "application/jso",
        "application/jsonl",
        "application/json-patch+json",
        "application/json, application/json",
        "application/json; a=b, text/plain",
        "text/plain; a=application/json",
        "application/json charset=utf-8",
        "application/json; charset",
        "application/json; charset=",
        "application/json; charset=\"\"",
        "application/json; charset =utf-7",
        "application/json; charset= utf-8",
        "application/json; CHARSET=utf-16",
        "application/json; charset=utf-88",
        "application/json; charset*=''utf-7",
        "application/json; charset=\"utf-8",
        "application/json; note=\"\x01\"",
        "application/json; charset=\"utf-8\"x",
        "application/json; charset=utf-8; charset=utf-7",
        "application/json; charset=utf-7; charset=utf-8",
        "application/json; note=\"\\\\\";charset=utf-7",
    ] {
        rig.refuses_with(ping().set("Content-Type", value), 415, INVALID_REQUEST);
    }
    rig.passes(ping().set("Content-Type", "application/json; note=\"a\tb\""));
    rig.refuses_with(ping().without("Content-Type"), 415, INVALID_REQUEST);
    rig.refuses_with(ping().with("content-type", "application/json"), 415, INVALID_REQUEST);
}

#[test]
fn content_encoding() {
    let rig = Rig::default();
    let identity = || ping().with("content-encoding", " Identity ");
    rig.passes(identity());
    for value in ["gzip", "", "identity,identity", "identity, gzip", "gzip,identity", "identityx"] {
        rig.refuses_with(ping().with("Content-Encoding", value), 415, INVALID_REQUEST);
        rig.refuses_with(identity().with("Content-Encoding", value), 415, INVALID_REQUEST);
    }
}

#[test]
fn connection() {
    let rig = Rig::default();
    for value in ["keep-alive", "close, x-mcp-name", "mcp", "mcpx-name", ""] {
        rig.passes(ping().with("Connection", value));
    }
    for value in
        ["mcp-name", "Mcp_Name", "a,\tMCP-PARAM-X ,b", "Mcp-Protocol-Version", ",Mcp-Session-Id"]
    {
        rig.refuses(ping().with("Connection", "close").with("connection", value), INVALID_REQUEST);
    }
}

#[test]
fn mcp_trailers_are_told_apart() {
    for name in ["Mcp-Name", "MCP-PROTOCOL-VERSION", "mcp-param-x", "Mcp-Session-Id"] {
        assert!(mcp_header_guard::is_mcp_header(name.as_bytes()), "{name}");
    }
    for name in ["", "mcp", "X-Mcp-Name", "Content-Digest"] {
        assert!(!mcp_header_guard::is_mcp_header(name.as_bytes()), "{name}");
    }
}

#[test]
fn body_limit() {
    let length = ping().body.len();
    let limited = |body_limit| Rig::new(Config { body_limit, ..Config::default() });
    limited(length).passes(ping());
    limited(length).passes(ping().with("Content-Length", length.to_string()));

    limited(length).refuses_with(
        ping().with("Content-Length", "9".repeat(60)),
        413,
        INVALID_REQUEST,
    );

    let rig = limited(length - 1);
    rig.refuses_with(ping(), 413, INVALID_REQUEST);
    rig.refuses_with(ping().with("Content-Length", "1"), 413, INVALID_REQUEST);
    // Step 1 comes first, though a fault of step 2 is seen sooner.
    rig.refuses_with(ping().edit("{", "!"), 413, INVALID_REQUEST);
}

#[test]
fn headers_alone_are_answered_before_the_body() {
    let rig = Rig::default();
    for (request, status) in [
        (bodiless("PUT"), 405),
        (bodiless("GET").with("Content-Length", "1"), 405),
        (ping().set("Content-Type", "text/plain"), 415),
        (ping().with("Content-Length", "16777217"), 413),
        (ping().with("Content-Length", "18446744073709551617"), 413),
    ] {
        let mut storage = vec![0; rig.guard().storage_len()];
        let begun = rig.guard().begin(request.method.as_bytes(), &request.headers, &mut storage);
        assert_eq!(begun.err().map(|refusal| refusal.status()), Some(status), "{request:?}");
    }
    rig.passes(ping().with("Content-Length", "16777216"));
}

#[test]
fn the_first_fault_answers() {
    let rig = Rig::default();
    let request = post("!").with("Content-Length", "99999999");
    rig.refuses_with(request.clone(), 413, INVALID_REQUEST);
    let request = request.with("Connection", "mcp-name");
    rig.refuses(request.clone(), INVALID_REQUEST);
    let request = request.with("Content-Encoding", "gzip");
    rig.refuses_with(request.clone(), 415, INVALID_REQUEST);
    rig.refuses_with(Request { method: "PUT".into(), ..request }, 405, INVALID_REQUEST);
}
