"""Throwaway servers on loopback. As a program, runs a command beside one, with REDIS_PORT set."""

import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

HOST = "127.0.0.1"
SERVER = os.environ["SERVER"]
MODULE = os.environ["MODULE"]
CLUSTER_BUS_OFFSET = 10_000

# The server's own redis-cli and redis-benchmark come before any others.
if tools := os.path.dirname(SERVER):
    os.environ["PATH"] = tools + os.pathsep + os.environ["PATH"]
# Unwind as on Ctrl-C, so that the servers are stopped.
signal.signal(signal.SIGTERM, signal.default_int_handler)


def free_port() -> int:
    """A port that is free together with its cluster bus, both below the ephemeral range."""
    for port in random.sample(range(11_000, 21_000), 100):
        with socket.socket() as clients, socket.socket() as bus:
            try:
                clients.bind((HOST, port))
                bus.bind((HOST, port + CLUSTER_BUS_OFFSET))
            except OSError:
                continue
            return port
    raise RuntimeError("no free port")


def wait_until(is_done: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 60
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)


def cli(port: int, *args: str, stdin: bytes = b"") -> str:
    command = ["redis-cli", "-e", "-h", HOST, "-p", str(port), *args]
    return subprocess.check_output(command, input=stdin).decode()


@contextmanager
def server(module: str = MODULE, *options: str, port: int = 0) -> Iterator[int]:
    """Gives the port."""
    port = port or free_port()
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory, "log")
        log.touch()
        command = [SERVER, "--bind", HOST, "--port", str(port), "--save", ""]
        command += ["--logfile", str(log), "--loadmodule", module, *options]
        with subprocess.Popen(command, cwd=directory) as process:

            def is_ready() -> bool:
                if process.poll() is not None:
                    raise RuntimeError(f"the server stopped:\n{log.read_text()}")
                return "Ready to accept connections" in log.read_text()

            try:
                wait_until(is_ready, "the server")
                yield port
            finally:
                process.kill()


@contextmanager
def cluster() -> Iterator[list[int]]:
    """Gives the ports of three primaries."""
    with ExitStack() as stack:
        ports = [stack.enter_context(server(MODULE, "--cluster-enabled", "yes")) for _ in range(3)]
        cli(ports[0], "--cluster", "create", *(f"{HOST}:{port}" for port in ports), "--cluster-yes")
        wait_until(
            lambda: all("cluster_state:ok" in cli(port, "CLUSTER", "INFO") for port in ports),
            "the cluster",
        )
        yield ports


def url(port: int) -> str:
    return f"redis://{HOST}:{port}"


def process_id(port: int) -> int:
    return int(cli(port, "INFO", "server").split("process_id:")[1].split()[0])


@contextmanager
def stalled(port: int) -> Iterator[None]:
    """Freezes a server, whose connections stay open."""
    process = process_id(port)
    os.kill(process, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process, signal.SIGCONT)


def environment(port: int) -> dict[str, str]:
    return {**os.environ, "REDIS_PORT": str(port)}


if __name__ == "__main__":
    with server() as started:
        sys.exit(subprocess.call(sys.argv[1:], env=environment(started)))
