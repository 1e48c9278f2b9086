"""The official conformance suite, in front of a server that checks nothing."""

import subprocess

import pytest

CHECKS = {"http-header-validation": 14, "http-custom-header-server-validation": 10}


def conformance(port, scenario, folder):
    command = ["conformance", "server", "--url", f"http://127.0.0.1:{port}/mcp"]
    command += ["--scenario", scenario]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("scenario", CHECKS)
def test_the_server_alone_fails(lax, scenario, tmp_path):
    run = conformance(lax.ports[0], scenario, tmp_path)
    assert run.returncode == 1
    assert "FAILURE" in run.stdout


@pytest.mark.parametrize("scenario", CHECKS)
def test_the_guarded_server_passes(proxy, scenario, tmp_path):
    run = conformance(proxy.site.port, scenario, tmp_path)
    assert f"Passed: {CHECKS[scenario]}/{CHECKS[scenario]}, 0 failed" in run.stdout
    assert run.returncode == 0
