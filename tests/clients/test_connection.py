"""What `call` and `tools fetch` share: credentials, TLS, limits and the terminal's safety."""

import json
import os

import pytest
from certificates import self_signed
from command import run
from harness import free_port
from servers import Answer, error, result, scripted_server, tool

TOKEN = "tok-0123456789abcdef"
BEARER = f"Authorization: Bearer {TOKEN}"
STREAM = {"Content-Type": "Text/Event-Stream; charset=utf-8"}
HOSTILE = "\x1b[2J\x9b1m\u202e\x7f\r\nerror: forged"


@pytest.fixture(params=["call", "fetch"])
def ask(request):
    def ask(url, *options, **more):
        words = ["call", url, "t"] if request.param == "call" else ["tools", "fetch", url]
        return run(*words, *options, **more)

    return ask


def test_headers_are_sent_from_arguments_and_files(ask, scripted, tmp_path):
    scripted.answers = [result(tools=[])]
    (tmp_path / "headers").write_text(f"\ufeff{BEARER}\r\n\r\nX-Team:  a \r\n")
    ask(scripted.url, "-H", f"@{tmp_path}/headers", "-H", "X-Team: b")
    headers = scripted.requests[0][0]
    assert headers["Authorization"] == f"Bearer {TOKEN}"
    assert headers.get_all("X-Team") == ["a", "b"]


@pytest.mark.parametrize("header", [f"Bearer {TOKEN}", f"A: {TOKEN}\nB: c", f"Mcp-Name: {TOKEN}"])
def test_a_bad_header_is_refused_but_not_shown(ask, scripted, header):
    message = ask(scripted.url, "-H", header, status=2).stderr
    assert "-H number 1" in message
    assert TOKEN not in message


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(ask, scripted, status):
    with scripted_server() as other:
        scripted.answers = [Answer(status=status, headers={"Location": f"{other.url}?k=s3cret"})]
        message = ask(scripted.url, "-H", f"X-Key: {TOKEN}", status=1).stderr
        assert f"to {other.url}; redirects are not followed" in message
        assert not other.requests


@pytest.mark.parametrize("padding", [0, 380], ids=["whole", "cut short"])
def test_an_echoed_credential_is_hidden(ask, scripted, padding):
    scripted.answers = [Answer("x" * padding + f"bad {TOKEN}", 401)]
    for options in (
        [scripted.url, "-H", BEARER],
        [scripted.url, "-H", f"X-Key: {TOKEN}:1"],
        [scripted.url, "-H", f"Cookie: id={TOKEN}; theme=dark"],
        [f"{scripted.url}?key={TOKEN}"],
        [scripted.url.replace("//", f"//me:{TOKEN}@")],
    ):
        message = ask(*options, status=1).stderr
        assert "HTTP 401" in message
        assert "bad [redacted]" in message
        assert TOKEN[:8] not in message


def test_a_password_in_the_url_is_sent_as_basic_authorization(ask, scripted):
    scripted.answers = [result(tools=[])]
    ask(scripted.url.replace("//", "//me:p%40ss@"))
    headers = scripted.requests[0][0]
    assert headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert headers["Host"] == f"127.0.0.1:{scripted.server_port}"


def test_a_compressed_reply_is_declined_and_named(ask, scripted):
    scripted.answers = [Answer("\x1f\x8b\x08", headers={"Content-Encoding": "gzip"})]
    assert "Content-Encoding: gzip" in ask(scripted.url, status=1).stderr
    assert scripted.requests[0][0]["Accept-Encoding"] == "identity"


def test_a_plain_400_is_not_blamed_on_the_era(ask, scripted):
    scripted.answers = [Answer("Invalid Host header", 400), Answer("Another cause", 400)]
    message = ask(scripted.url, status=1).stderr
    assert "HTTP 400: Invalid Host header" in message
    assert "legacy" not in message


def test_server_text_cannot_steer_the_terminal(ask, scripted):
    hostile = {"tools": [tool(HOSTILE, HOSTILE)], "text": HOSTILE}
    success = Answer('{"id": $ID, "result": ' + json.dumps(hostile, ensure_ascii=False) + "}")
    for answer, status in [(success, 0), (error(-1, HOSTILE, 200), 1), (Answer(HOSTILE, 502), 1)]:
        scripted.answers = [answer]
        done = ask(scripted.url, status=status, text=False)
        lines = (done.stdout + done.stderr).decode().split("\n")
        assert all(line.isprintable() and not line.startswith("error: forged") for line in lines)
        assert status or json.loads(done.stdout)["tools"] == hostile["tools"]


def test_a_stream_that_stays_open_ends_with_its_response(ask, scripted):
    events = f': hi\n\ndata: {{"method": "note"}}\n\ndata: {result(tools=[]).body}\n\n'
    scripted.answers = [Answer(events, headers=STREAM, keep_open=True)]
    assert json.loads(ask(scripted.url).stdout) == {"tools": []}


def test_a_silent_server_times_out(ask, scripted):
    scripted.answers = [Answer(": hi\n\n", headers=STREAM, keep_open=True)]
    assert "within 200ms (--timeout)" in ask(scripted.url, "--timeout", 0.2, status=1).stderr


def test_a_reply_is_bounded(ask, scripted):
    scripted.answers = [Answer(" " * 2000, keep_open=True)]
    assert "limit of 1000 bytes" in ask(scripted.url, "--reply-limit", 1000, status=1).stderr


def test_an_unreachable_server_is_named(ask):
    address = f"127.0.0.1:{free_port()}"
    assert f"{address}: Connection refused" in ask(f"http://{address}/mcp", status=1).stderr
    assert "must start with http" in ask(address, status=2).stderr
    assert "the port is not a number" in ask("http://127.0.0.1:99999/mcp", status=2).stderr


def test_tls_needs_a_trusted_certificate(ask, tmp_path):
    tls, certificate = self_signed(tmp_path)
    with scripted_server(tls) as server:
        answer = Answer(f"data: {result(tools=[]).body}\n\n", headers=STREAM)
        server.answers = [answer]
        assert "certificate" in ask(server.url, "-H", BEARER, status=1).stderr
        assert not server.requests
        ask(server.url, "--cacert", certificate)
        ask(server.url, env=os.environ | {"SSL_CERT_FILE": str(certificate)})
        assert len(server.requests) == 2
