"""Loads that would each take far more than the chart's memory, if nothing bounded them. It needs Linux."""

import gzip
import json
import resource
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from support import (
    BINARY,
    Exchange,
    Json,
    Stdio,
    api,
    call_message,
    expect,
    fetch,
    free_port,
    http_call,
    http_post,
    listening,
    status_kib,
)

CAP_MIB = 384
DOCUMENT = """openapi: 3.1.0
security: [{login: []}]
components: {securitySchemes: {login: {type: http, scheme: basic}}}
paths: {'/{name}': {get: {operationId: read}}}
"""
# An unoptimised build needs longer for all these bytes than a call has by default.
OPTIONS = ["--timeout", "600"]
ITEM = json.dumps({"id": 1, "text": "x" * 9980}).encode()


def list_of(megabytes: float) -> bytes:
    return b"[" + b",".join([ITEM] * int(megabytes * 100)) + b"]"


BODIES = {"small": b'"fine"', "full": list_of(0.04), "20": list_of(20), "60": list_of(60)}
BODIES |= {"20-text": BODIES["20"], "60-text": BODIES["60"]}
BOMB = gzip.compress(b'"' + b"x" * 300_000_000 + b'"')
served: list[str] = []


def answer(exchange: Exchange) -> None:
    name = exchange.path.split("/")[1]
    served.append(name)
    if name != "bomb":
        # As JSON, 64 of the largest would keep an unoptimised build busy for minutes. Text takes the same memory.
        exchange.reply(200, BODIES[name], "text/plain" if name.endswith("-text") else "application/json")
        return
    exchange.send_response_only(200)
    exchange.send_header("content-encoding", "gzip")
    exchange.send_header("content-length", str(len(BOMB)))
    exchange.end_headers()
    exchange.wfile.write(BOMB)


@contextmanager
def capped(process: subprocess.Popen[bytes], name: str, cap: int = CAP_MIB) -> Iterator[None]:
    """Kills the process if it passes the cap, as a container would, and reports its peak."""
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while peak <= cap and process.poll() is None:
            is_last = done.wait(0.02)
            peak = status_kib(process.pid, "VmHWM") >> 10
            if is_last and peak <= cap:
                return
        process.kill()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        expect(peak <= cap, f"{name}: the server took {peak} MiB")
    print(f"load: {name}: a peak of {peak} MiB", flush=True)


class Server:
    def __init__(self, port: int, log: Path) -> None:
        self.port, self.log = port, log

    def read(self, name: str) -> str:
        return http_call(f"http://127.0.0.1:{self.port}/mcp", None, "read", {"name": name})[1]

    def is_healthy(self) -> bool:
        return fetch(f"http://127.0.0.1:{self.port}/healthz")[0] == 200


@contextmanager
def serving(
    document: Path,
    base_url: str,
    name: str,
    descriptors: int = 4096,
    login: str = "",
    workers: int = 1,
    cap: int = CAP_MIB,
) -> Iterator[Server]:
    port, log = free_port(), document.with_name("log")
    command = [BINARY, "serve", document, "--base-url", base_url, "--transport", "http", *OPTIONS]
    variables = {"OAS_MCP_AUTH_LOGIN": login, "TOKIO_WORKER_THREADS": str(workers)}
    limited = ["prlimit", f"--nofile={descriptors}", *command, "--bind", f"127.0.0.1:{port}"]
    with (
        log.open("w") as errors,
        listening(port, *limited, env=variables, stderr=errors) as process,
        capped(process, name, cap),
    ):
        yield Server(port, log)


def meanwhile(server: Server, count: int, call: Callable[[], str], wanted: str) -> None:
    """Makes the calls at once, and probes the server until they end."""
    slowest = 0.0
    with ThreadPoolExecutor(count) as pool:
        calls = [pool.submit(call) for _ in range(count)]
        while not all(each.done() for each in calls):
            start = time.perf_counter()
            # With every place taken, a call waits for one as the limit on calls in flight says.
            expect(server.is_healthy() and (count >= 64 or "fine" in server.read("small")), "a probe failed")
            slowest = max(slowest, time.perf_counter() - start)
            time.sleep(0.02)
    wrong = [each.result()[:300] for each in calls if wanted not in each.result()]
    expect(not wrong and "fine" in server.read("small"), wrong[:1])
    print(f"load: the slowest probe took {slowest * 1000:.0f} ms")


def many_values(document: Path, base_url: str) -> None:
    with serving(document, base_url, "requests of two million integers, and of 240,000") as server:
        url = f"http://127.0.0.1:{server.port}/mcp"
        # Python would hold up the probes while it wrote these.
        too_many, many = call_message("none", {"n": [0] * 2_000_000}), call_message("read", {"n": [0] * 240_000})
        meanwhile(server, 1, lambda: http_post(url, None, too_many)[1], "JSON values")
        meanwhile(server, 16, lambda: http_post(url, None, many)[1], "not valid")


def large_replies(document: Path, base_url: str, count: int, name: str, wanted: str, login: str = "") -> None:
    with serving(document, base_url, f"{count} replies of /{name}", login=login) as server:
        meanwhile(server, count, lambda: server.read(name), wanted)


def many_threads(document: Path, base_url: str) -> None:
    """An allocator may keep what each thread has freed. Here that would double the peak, so the cap is lower."""
    with serving(
        document, base_url, "large requests and replies in turn, on 16 workers", workers=16, cap=256
    ) as server:
        url, large = f"http://127.0.0.1:{server.port}/mcp", call_message("read", {"n": "x" * 7_000_000})

        def in_turn() -> str:
            for _ in range(5):
                expect("not valid" in http_post(url, None, large)[1], "a large request was not checked")
                result = server.read("20-text")
            return result

        meanwhile(server, 16, in_turn, "_next")


def idle_connections(document: Path, base_url: str) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (2048, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with serving(document, base_url, "1,030 idle connections", descriptors=1024) as server, ExitStack() as stack:
        first, *_ = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(1030)]
        expect(server.is_healthy() and "fine" in server.read("small"), "the server is starved")
        expect(first.recv(1) == b"" and "idle" in server.log.read_text(), "no idle connection was closed")


def unread_output(document: Path, base_url: str) -> None:
    client = Stdio([BINARY, "serve", document, "--base-url", base_url, *OPTIONS])

    def flood() -> None:
        with suppress(OSError):
            for _ in range(10_000):
                client.send("tools/call", {"name": "read", "arguments": {"name": "full"}})

    served.clear()
    sender = threading.Thread(target=flood)
    with capped(client.process, "a stdio client that stops reading"):
        sender.start()
        count = 0
        while count == 0 or count != len(served):
            count = len(served)
            time.sleep(1)
    client.process.kill()
    sender.join()
    expect(count <= 300, f"{count} calls ran although no answer was read")


def shared_schemas(folder: Path, base_url: str) -> None:
    """The body of each tool reaches the schemas of all the others."""
    count = 500

    def to(number: int) -> Json:
        return {"$ref": f"#/components/schemas/S{number % count}"}

    schemas = {f"S{n}": {"properties": {f"p{step}": to(n + step) for step in (1, 7, 31)}} for n in range(count)}
    paths = {
        f"/small/{n}": {
            "post": {"operationId": f"add{n}", "requestBody": {"content": {"application/json": {"schema": to(n)}}}}
        }
        for n in range(count)
    }
    document = folder / "shared.json"
    document.write_text(json.dumps({"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}))
    command = [BINARY, "serve", document, "--base-url", base_url, "--allow", "write"]
    with closing(Stdio(command)) as client, capped(client.process, f"{count} tools that share their schemas"):
        for n in range(count):
            result = client.call(f"add{n}", {"body": {"p1": {}}})
            expect(not result["isError"], result)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, api(answer) as upstream:
        path = Path(folder, "api.yaml")
        path.write_text(DOCUMENT)
        many_values(path, upstream)
        large_replies(path, upstream, 1, "60", "_next", login="ann:9f8e7d6c5b4a39281706")
        large_replies(path, upstream, 64, "20", "_next")
        large_replies(path, upstream, 64, "60-text", "_next")
        large_replies(path, upstream, 16, "bomb", "over the limit of 64 MiB")
        many_threads(path, upstream)
        idle_connections(path, upstream)
        unread_output(path, upstream)
        shared_schemas(Path(folder), upstream)
