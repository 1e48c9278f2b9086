"""The proxy variables, against a forward proxy on loopback that notes what it is asked."""

import os
import select
import socket
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import pytest
from certificates import self_signed
from command import run
from harness import free_port
from servers import Handler, result, scripted_server

BEARER = "Bearer tok-0123456789abcdef"
PASSWORD, BASIC = "me:p%40ssword", "Basic bWU6cEBzc3dvcmQ="


class Forwarder(Handler):
    """Answers a plain request itself, and tunnels to ports of 127.0.0.1 only."""

    def do_POST(self):
        self.server.asked.append((f"POST {self.path}", self.headers))
        super().do_POST()

    def do_CONNECT(self):
        self.server.asked.append((f"CONNECT {self.path}", self.headers))
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as server:
            self.send_response_only(200)
            self.end_headers()
            peers = {self.connection: server, server: self.connection}
            while True:
                source = select.select(list(peers), [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                peers[source].sendall(data)


@contextmanager
def forward_proxy(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as proxy:
        if tls:
            proxy.socket = tls.wrap_socket(proxy.socket, server_side=True)
        proxy.address = f"127.0.0.1:{proxy.server_port}"
        proxy.answers, proxy.asked, proxy.requests, proxy.bodies = [result()], [], [], []
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture
def proxy():
    with forward_proxy() as proxy:
        yield proxy


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def call(identity):
    def call(url, variables, status=0):
        others = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        options = ["-H", f"Authorization: {BEARER}", "--cacert", identity[1]]
        return run("call", url, "t", *options, env=others | variables, status=status)

    return call


@contextmanager
def server_for(scheme, identity):
    with scripted_server(identity[0] if scheme == "https" else None) as server:
        server.answers = [result()]
        yield server


# `@` is the proxy. Nothing that is unusable may be looked at.
UNUSABLE = "socks5://@"
ROUTES = [
    ("http", {"HTTPS_PROXY": "http://@", "https_proxy": "http://@"}, False),
    ("http", {"HTTP_PROXY": "http://@"}, False),
    ("http", {"http_proxy": "http://@", "all_proxy": UNUSABLE}, True),
    ("http", {"http_proxy": "@"}, True),
    ("http", {"http_proxy": "", "ALL_PROXY": "HTTP://@/"}, True),
    ("http", {"all_proxy": "http://@", "ALL_PROXY": UNUSABLE}, True),
    ("https", {"http_proxy": "http://@"}, False),
    ("https", {"HTTPS_PROXY": "http://@", "all_proxy": UNUSABLE}, True),
    ("https", {"https_proxy": "http://@", "HTTPS_PROXY": UNUSABLE}, True),
    ("https", {"ALL_PROXY": "http://@"}, True),
    ("https", {"ALL_PROXY": "http://@", "NO_PROXY": "*"}, False),
    ("http", {"ALL_PROXY": UNUSABLE, "NO_PROXY": "a.test, 127.0.0.1"}, False),
    ("http", {"ALL_PROXY": "http://@", "no_proxy": "127.0.0.0/8"}, False),
    ("http", {"ALL_PROXY": "http://@", "no_proxy": "a.test", "NO_PROXY": "*"}, True),
    ("http", {"ALL_PROXY": "http://@", "no_proxy": "a.test,*,0.0.1"}, True),
]


@pytest.mark.parametrize(("scheme", "variables", "is_proxied"), ROUTES, ids=str)
def test_the_route_is_the_one_that_curl_documents(
    call, proxy, identity, scheme, variables, is_proxied
):
    with server_for(scheme, identity) as server:
        call(server.url, {k: v.replace("@", proxy.address) for k, v in variables.items()})
    assert len(proxy.asked) == is_proxied
    assert len(proxy.requests + server.requests) == 1


@pytest.mark.parametrize(
    ("exempt", "is_proxied"), [("LocalHost", False), (".localhost", False), ("host", True)]
)
def test_a_name_is_exempt_by_whole_labels(call, proxy, scripted, exempt, is_proxied):
    scripted.answers = [result()]
    url = scripted.url.replace("127.0.0.1", "localhost")
    call(url, {"http_proxy": proxy.address, "no_proxy": exempt})
    assert len(proxy.asked) == is_proxied


@pytest.mark.parametrize("scheme", ["socks4", "socks5", "socks5h", "socks", "ftp", "no url"])
def test_an_unusable_proxy_is_named_and_never_bypassed(call, proxy, scripted, scheme):
    variables = {"ALL_PROXY": f"{scheme}://{PASSWORD}@{proxy.address}"}
    message = call(scripted.url, variables, status=2).stderr
    assert "ALL_PROXY is unusable" in message
    assert "ssword" not in message
    assert not scripted.requests + proxy.asked


def test_a_proxy_that_is_down_is_named_and_never_bypassed(call, scripted):
    address = f"127.0.0.1:{free_port()}"
    message = call(scripted.url, {"http_proxy": f"http://{PASSWORD}@{address}"}, status=1).stderr
    assert f"the proxy http://{address}/" in message
    assert not scripted.requests


@pytest.mark.parametrize("proxy_scheme", ["http", "https"])
def test_each_credential_goes_only_where_it_must(call, identity, proxy_scheme):
    tls = identity[0] if proxy_scheme == "https" else None
    with forward_proxy(tls) as proxy, server_for("https", identity) as server:
        variables = {"all_proxy": f"{proxy_scheme}://{PASSWORD}@{proxy.address}"}
        plain_url = server.url.replace("https", "http")
        call(plain_url, variables)
        call(server.url, variables)

    def credentials(headers):
        return headers["Proxy-Authorization"], headers["Authorization"]

    assert [(line, *credentials(headers)) for line, headers in proxy.asked] == [
        (f"POST {plain_url}", BASIC, BEARER),
        (f"CONNECT 127.0.0.1:{server.server_port}", BASIC, None),
    ]
    assert [credentials(headers) for headers, _ in server.requests] == [(None, BEARER)]
