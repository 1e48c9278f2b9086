//! Request files as people capture, save and type them.

use crate::{CALL, assert_contains, check, run, typed_call};

/// The example's head without `Content-Length` and the blank line, and its body.
fn parts() -> (String, String) {
    let call = typed_call();
    let (head, body) = call.split_once("\r\n\r\n").unwrap();
    (head.into(), body.into())
}

fn chunked(trailers: &str) -> String {
    let (head, body) = parts();
    let (first, second) = body.split_at(0x1a);
    let chunks = format!("1A;x=y\r\n{first}\r\n{:x}\r\n{second}\r\n0\r\n", second.len());
    format!("{head}\r\nTransfer-Encoding: Chunked\r\n\r\n{chunks}{trailers}\r\n")
}

/// The example with a body of several lines.
fn pretty(line_end: &str) -> String {
    let (head, body) = parts();
    let body = body.replace(",\"", &format!(",{line_end}\""));
    format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn every_spelling_gives_the_same_verdict() {
    let expected = check(&["--json"], CALL).stdout;
    for file in
        [CALL.into(), typed_call(), chunked(""), chunked("A: b\r\n"), pretty("\n"), pretty("\r\n")]
    {
        let unix = file.replace("\r\n", "\n");
        for variant in [
            unix.replace('\n', "\r\n"),
            format!("\u{feff}{file}"),
            format!("\r\n \n### A call\n// of a tool\n{file}"),
            format!("{file}\n"),
            format!("{file}\r\n\r\n"),
            file.trim_end().into(),
            file.replacen("\r\n\r\n", "\r\n \t\r\n", 1),
            file.replacen("\r\n\r\n", "\r\n\r\n\r\n", 1),
            file.replace("HTTP/1.1", "HTTP/2\r\n:authority: localhost"),
            file.replace("/mcp HTTP/1.1", "http://localhost/mcp"),
            file.replace("Region: eu", "Region:\teu  "),
            file.replace("Host:", "# Mcp-Name: drop_table\r\n// A note\r\nHost:"),
            file.replace("Host:", "X-Odd: \x01\x7fé\r\nHost:"),
            unix,
        ] {
            assert_eq!(check(&["--json"], &variant).stdout, expected, "{variant}");
        }
    }
}

#[test]
fn a_request_may_end_after_its_headers() {
    for end in ["", "\n", "\n\n", "\r\n\r\n\r\n", "\nContent-Length: 0\n\n\n"] {
        assert_eq!(check(&[], format!("GET /mcp HTTP/1.1\nHost: a{end}")).status, 0);
    }
}

#[test]
fn mcp_trailers_are_dropped_and_not_believed() {
    let run = check(&[], chunked("Mcp-Name: drop_table\r\n"));
    assert_contains(&run.stdout, &["Mcp-Name: run_query", "proxy drops  the trailer Mcp-Name"]);
    assert_eq!(check(&[], chunked("Mcp-Name: run_query\r\n").replace("mcp-name", "x")).status, 1);
}

#[test]
fn odd_bytes_in_a_checked_header_get_a_verdict() {
    let (before, after) = CALL.split_once("Region: eu").unwrap();
    for byte in [0x01, 0x0b, 0x0c, 0x7f, 0xe9] {
        let run = check(
            &["--json"],
            [before.as_bytes(), b"Region: eu", &[byte], after.as_bytes()].concat(),
        );
        assert_eq!(run.json()[0]["response"]["error"]["code"], -32020, "{byte}");
    }
}

#[test]
fn a_length_over_the_limit_needs_no_body() {
    let request = format!("{}\r\nContent-Length: 99999999\r\n\r\n", parts().0);
    assert_eq!(check(&["--json"], request).json()[0]["status"], 413);
}

#[test]
fn a_file_that_is_not_one_whole_request_is_an_error() {
    let (head, body) = parts();
    let with = |header: &str| format!("{head}\r\n{header}\r\n\r\n{body}");
    for (file, cause) in [
        (String::new(), "no request"),
        (body.clone(), "POST /mcp HTTP/1.1"),
        (CALL.replace("POST /mcp HTTP/1.1", "HTTP/1.1 200 OK"), "POST /mcp HTTP/1.1"),
        (CALL.replace("POST /mcp HTTP/1.1\r\n", ""), "POST /mcp HTTP/1.1"),
        (format!("{head}\r\n{body}"), "blank line"),
        (CALL.replace("\r\n", "\r"), "CR alone"),
        (with("A: b\r\n c"), "second line"),
        (with("Mcp-Name : a"), "invalid header name"),
        (with("Mcp-Name"), "Name: value"),
        (with("A: b\rMcp-Name: a"), "carriage return"),
        (with("A: \0"), "NUL"),
        (format!("{CALL}{body}"), "Content-Length is 325, but the body in the file has 650 bytes"),
        (format!("{CALL}\r\n{CALL}"), "one request: delete `POST /mcp HTTP/1.1`"),
        (format!("{0}\r\n{0}", typed_call()), "one request: delete `POST /mcp HTTP/1.1`"),
        (typed_call() + "\n\n###\n", "one request: delete `###`"),
        (typed_call() + "\nHTTP/1.1 200 OK\n", "one request: delete `HTTP/1.1 200 OK`"),
        (CALL.replace("\r\n", "\n\n"), "blank line ends the headers, but `Host:"),
        (CALL.replace("mcp-name", "\r\nmcp-name"), "blank line ends the headers, but `mcp-name:"),
        (with("Content-Length: 325\r\n\r\nA: b"), "blank line ends the headers, but `A: b`"),
        (format!("*   Trying 127.0.0.1:3000...\n> {CALL}"), "curl -v"),
        (format!("> {CALL}"), "curl -v"),
        ("curl http://localhost/mcp".into(), "curl's log or command"),
        ("curl\thttp://localhost/mcp".into(), "curl's log or command"),
        (CALL.replace("orders", "o"), "has 320 bytes"),
        (with("Content-Length: 0"), "Content-Length is 0"),
        (with("Content-Length: many"), "not a number"),
        (with("Content-Length: 325\r\nContent-Length: 326"), "differ"),
        (with("Content-Length: 325\r\nTransfer-Encoding: chunked"), "delete one"),
        (with("Transfer-Encoding: gzip, chunked"), "only Transfer-Encoding"),
        (with("Transfer-Encoding: chunked"), "delete the Transfer-Encoding"),
        (chunked("").replace("1A;", "19;"), "does not have 25 bytes"),
        (chunked("").replace("1A;", "ffffffffffffffff;"), "does not have"),
        (chunked("").replace("\r\n0\r\n\r\n", "\r\n"), "last chunk"),
        (chunked("") + CALL, "one request"),
    ] {
        let run = check(&[], &file);
        assert_eq!((run.status, &*run.stdout), (2, ""), "{file}");
        assert_contains(&run.stderr, &[cause]);
    }
}

#[test]
fn a_length_that_fits_makes_any_text_the_body() {
    for body in ["A: b", "###", "GET /mcp HTTP/1.1"] {
        let file = format!("{}\r\nContent-Length: {}\r\n\r\n{body}", parts().0, body.len());
        assert_eq!(check(&["--json"], file).json()[0]["reason"], "invalid_json");
    }
}

#[test]
fn a_line_of_json_is_never_taken_for_a_request() {
    let file = typed_call().replace("\"query\":", "\"a\":\ntrue ,\"b/c\":\n1,\"query\":");
    assert_eq!(check(&[], file).status, 0);
}

#[test]
fn utf16_is_named() {
    for (command, text) in [("check", CALL), ("headers", &parts().1)] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let file: Vec<_> =
                format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
            let run = run(&[command, "-"], file);
            assert_eq!(run.status, 2);
            assert_contains(&run.stderr, &["UTF-16", "as UTF-8"]);
        }
    }
}
