"""What the black-box checks share: the binary, a loopback API, and a bare MCP client over stdio."""

from __future__ import annotations

import json
import os
import socket
import ssl
import struct
import subprocess
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = Any
os.environ["OAS_MCP_CACHE_DIR"] = str(Path(__file__).resolve().parents[1] / "target/document-cache")
os.environ["OAS_MCP_STATE_DIR"] = str(Path(__file__).resolve().parents[1] / "target/state")
HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BINARY = os.environ.get("OAS_MCP", str(ROOT / "target/debug/oas-mcp"))
CORPUS = ROOT.parent / "shared/corpus"


def expect(condition: object, message: object) -> None:
    """As `assert`, which `python -O` would turn off."""
    if not condition:
        raise SystemExit(f"FAILED: {message}")


def run(*command: object, check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, **options)
    expect(not check or done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return done


def documents_under(folder: str) -> list[Path]:
    rows = [line.split("\t")[0] for line in (CORPUS / "MANIFEST.tsv").read_text().splitlines()]
    return [CORPUS / row for row in rows if row.startswith(folder)]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def listening(port: int, *command: object, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a server for as long as the block lasts, which begins once its port accepts."""
    process = subprocess.Popen([str(word) for word in command], **options)
    try:
        for _ in range(120_000):
            expect(process.poll() is None, f"{command} exited")
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.001)
        yield process
    finally:
        process.terminate()
        process.wait()


def fetch(url: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> tuple[int, str]:
    """A GET or a POST on loopback, through no proxy."""
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=600)) as connection:
        connection.request("GET" if body is None else "POST", url.split(parts.netloc, 1)[1], body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()


def http_call(url: str, token: str | None, tool: str, arguments: Json, host: str = "localhost") -> tuple[int, str]:
    return http_post(url, token, call_message(tool, arguments), host)


def call_message(tool: str, arguments: Json) -> bytes:
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    return json.dumps(message).encode()


def http_post(url: str, token: str | None, message: bytes, host: str = "localhost") -> tuple[int, str]:
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream", "host": host}
    if token is not None:
        headers["authorization"] = f"Bearer {token}"
    return fetch(url, message, headers)


def eventually(condition: Callable[[], object], message: str) -> None:
    deadline = time.monotonic() + 90
    while not condition():
        expect(time.monotonic() < deadline, message)
        time.sleep(0.05)


@contextmanager
def nginx(folder: Path, port: int, http: str) -> Iterator[None]:
    """Runs nginx with this `http` block, which must listen on `port`."""
    temporary = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    settings = f"daemon off; pid {folder}/pid; events {{ worker_connections 2048; }}"
    settings += f"http {{ access_log off; {temporary} {http} }}"
    (folder / "nginx.conf").write_text(settings)
    with listening(port, "nginx", "-e", folder / "nginx.log", "-c", folder / "nginx.conf"):
        yield


class Exchange(BaseHTTPRequestHandler):
    """One request to the loopback API."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    body = b""

    def reply(self, status: int, body: bytes = b"{}", media_type: str = "application/json", missing: int = 0) -> None:
        self.send_response_only(status)
        self.send_header("content-type", media_type)
        self.send_header("content-length", str(len(body) + missing))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def api(answer: Callable[[Exchange], None], tls: ssl.SSLContext | None = None) -> Iterator[str]:
    """Serves on loopback, and yields the URL."""

    class Handler(Exchange):
        def do_GET(self) -> None:
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            answer(self)

        do_POST = do_PUT = do_DELETE = do_GET

    class Server(ThreadingHTTPServer):
        request_queue_size = 512

        def handle_error(self, *_: Any) -> None:
            """Broken connections are part of several checks."""

    server = Server(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class Stdio:
    """A server process, spoken to over pipes or, as Node does, over sockets."""

    def __init__(self, command: Sequence[object], env: dict[str, str] | None = None, sockets: bool = False) -> None:
        def pair() -> tuple[int, int]:
            if not sockets:
                return os.pipe()
            first, second = socket.socketpair()
            return first.detach(), second.detach()

        (its_input, ours), (theirs, its_output) = pair(), pair()
        self.started = time.perf_counter()
        words, variables = [str(word) for word in command], os.environ | (env or {})
        self.process = subprocess.Popen(
            words, stdin=its_input, stdout=its_output, stderr=subprocess.DEVNULL, env=variables
        )
        os.close(its_input)
        os.close(its_output)
        self.input, self.output = os.fdopen(ours, "wb"), os.fdopen(theirs, "rb", 1 << 20)
        self.last_id = 0
        self.request(
            "initialize",
            {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "check", "version": "1"}},
        )
        self.write({"method": "notifications/initialized"})

    def write(self, message: Json) -> None:
        self.input.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.input.flush()

    def send(self, method: str, params: Json) -> int:
        self.last_id += 1
        self.write({"id": self.last_id, "method": method, "params": params})
        return self.last_id

    def request(self, method: str, params: Json) -> Json:
        self.send(method, params)
        return json.loads(self.output.readline())["result"]

    def call(self, tool: str, arguments: Json) -> Json:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.input.close()
        self.output.close()


def status_kib(process_id: int, field: str) -> int:
    """A memory figure of a process, such as VmRSS. It needs Linux."""
    return int(Path(f"/proc/{process_id}/status").read_text().split(f"{field}:")[1].split()[0])


def one_pixel() -> bytes:
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(bytes(2)), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
