import os
import signal
import subprocess
import sys
import textwrap
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

import tenure

PACKAGE = Path(__file__).parents[1]


def eventually(condition):
    """For state that announces no event."""
    until = time.monotonic() + 15
    while not condition():
        assert time.monotonic() < until
        time.sleep(0.02)


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    cli = PACKAGE.parents[1] / "dist/src/cli/main.js"
    command = ["node", cli, "serve", "--listen", "127.0.0.1:0", "--data-dir", tmp_path_factory.mktemp("data")]
    env = {name: value for name, value in os.environ.items() if not name.startswith("TENURE_")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield next(line.split()[2] for line in server.stdout if line.startswith("listening on"))
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def environment(request, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TENURE_")]:
        monkeypatch.delenv(name)
    if not request.node.get_closest_marker("stepped"):
        monkeypatch.setenv("TENURE_ADDRESS", request.getfixturevalue("address"))
    monkeypatch.setenv("TENURE_NAMESPACE", str(uuid.uuid4()))
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE / "src"))
    # A test that hangs ends the run.
    signal.alarm(180)
    yield
    signal.alarm(0)


@pytest.fixture
def client(environment):
    with tenure.Client() as connected:
        yield connected


@pytest.fixture
def start():
    """Runs Python code in a process group of its own, which ends with the test."""
    started = []

    def run(code):
        command = [sys.executable, "-u", "-c", textwrap.dedent(code)]
        pipe = subprocess.PIPE
        started.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True))
        return started[-1]

    yield run
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
