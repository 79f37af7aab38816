"""Drives one server, and reads what that cost it from /proc."""

import json
import selectors
import socket
import time
from collections.abc import Callable

from support import Json, Stdio, expect

SECONDS, IN_FLIGHT, WARM_UP = 2.0, 16, 50
Figures = dict[str, float]


def cpu_seconds(process_id: int) -> float:
    """Of all its threads, at the scheduler's resolution."""
    return time.clock_gettime((~process_id << 3) | 2)


def listing(server: Stdio) -> tuple[float, int]:
    """Milliseconds from the spawn to the last byte of the tool list, and the number of tools."""
    tools = 0
    params: Json = {}
    while True:
        server.send("tools/list", params)
        line = server.output.readline()
        elapsed = time.perf_counter() - server.started
        page = json.loads(line)["result"]
        tools += len(page["tools"])
        if not page.get("nextCursor"):
            return elapsed * 1e3, tools
        params = {"cursor": page["nextCursor"]}


def check(reply: bytes) -> None:
    if b"Biscuit" not in reply or b'"isError":true' in reply:
        expect(False, f"a call failed: {reply[:400]!r}")


def template(call: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "method": "tools/call", "params": call}).encode()[:-1] + b',"id":%d}'


def sustained(process_id: int, step: Callable[[], int], least_calls: int = 0) -> Figures:
    """`step` takes some answers, sends as many new calls, and returns their number."""
    calls = 0
    while calls < WARM_UP:
        calls += step()
    calls, cpu, began = 0, cpu_seconds(process_id), time.perf_counter()
    while time.perf_counter() < began + SECONDS or calls < least_calls:
        calls += step()
    return {"rate": calls / (time.perf_counter() - began), "cpu": (cpu_seconds(process_id) - cpu) / calls * 1e6}


def over_stdio(server: Stdio, call: Json, least_calls: int = 0) -> Figures:
    line = template(call) + b"\n"

    def send() -> None:
        server.last_id += 1
        server.input.write(line % server.last_id)
        server.input.flush()

    def step() -> int:
        check(server.output.readline())
        send()
        return 1

    for _ in range(IN_FLIGHT):
        send()
    return sustained(server.process.pid, step, least_calls)


class Connection:
    """A client of MCP 2025-11-25, which every server here speaks, on one kept-alive socket."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.head = f"POST /mcp HTTP/1.1\r\nhost: 127.0.0.1:{port}\r\ncontent-type: application/json\r\n".encode()
        self.head += b"accept: application/json, text/event-stream\r\nmcp-protocol-version: 2025-11-25\r\n"
        self.answers, self.buffer = self.socket, bytearray()
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        lines = self.ask({"id": 0, "method": "initialize", "params": hello}).split(b"\r\n")
        self.head += b"".join(line + b"\r\n" for line in lines if line.lower().startswith(b"mcp-session-id:"))
        self.ask({"method": "notifications/initialized"})

    def send(self, body: bytes) -> None:
        self.socket.sendall(self.head + b"content-length: %d\r\n\r\n" % len(body) + body)

    def receive(self) -> bytes:
        """The reply once it is whole, and until then nothing."""
        data = self.socket.recv(1 << 18)
        expect(data, "the server hung up")
        self.buffer += data
        end = self.buffer.find(b"\r\n\r\n")
        _, stated, length = self.buffer[: max(end, 0)].lower().partition(b"content-length:")
        size = len(self.buffer) - end - 4
        if end < 0 or not (
            size >= int(length.split()[0]) if stated else size > 0 and self.buffer.endswith(b"0\r\n\r\n")
        ):
            return b""
        reply, self.buffer = bytes(self.buffer), bytearray()
        return reply

    def answer(self) -> bytes:
        """A call's answer once it is whole. Call it when `answers` can be read."""
        return self.receive()

    def reply(self) -> bytes:
        while not (reply := self.receive()):
            pass
        return reply

    def ask(self, message: Json) -> bytes:
        self.send(json.dumps({"jsonrpc": "2.0"} | message).encode())
        return self.reply()


class SplitConnection(Connection):
    """For a server that accepts a call with 202, and answers it on the session's own stream."""

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.answers, self.streamed = socket.create_connection(("127.0.0.1", port), timeout=30), b""
        self.answers.sendall(self.head.replace(b"POST", b"GET", 1) + b"\r\n")
        # The server sends nothing on the stream until it has an answer, so there is no telling when it is open.
        time.sleep(0.05)

    def answer(self) -> bytes:
        self.streamed += self.answers.recv(1 << 18)
        if not self.streamed.endswith(b"\n\r\n") or b'"jsonrpc"' not in self.streamed:
            return b""
        self.reply()
        answer, self.streamed = self.streamed, b""
        return answer


def over_http(process_id: int, port: int, call: Json, kind: type[Connection]) -> Figures:
    body, ids = template(call), iter(range(1, 1 << 60))
    with selectors.DefaultSelector() as selector:
        for connection in [kind(port) for _ in range(IN_FLIGHT)]:
            selector.register(connection.answers, selectors.EVENT_READ, connection)
            connection.send(body % next(ids))

        def step() -> int:
            answered = 0
            for key, _ in selector.select():
                if reply := key.data.answer():
                    check(reply)
                    key.data.send(body % next(ids))
                    answered += 1
            return answered

        return sustained(process_id, step)
