"""10,000 calls, 64 at a time, against an API that fails in every way. It needs Linux."""

import json
import os
import random
import socket
import struct
import tempfile
import time
from collections import Counter
from pathlib import Path

from support import BINARY, Exchange, Stdio, api, expect, status_kib

CALLS, AT_ONCE = 10_000, 64
DOCUMENT = "openapi: 3.1.0\npaths: {'/{n}': {get: {operationId: read}, post: {operationId: write}}}"
writes: list[str] = []
dice = random.Random(4)


def misbehave(exchange: Exchange) -> None:
    if exchange.command == "POST":
        writes.append(exchange.path)
    roll = dice.random()
    if roll < 0.05:
        exchange.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        exchange.connection.close()
    elif roll < 0.06:
        time.sleep(2)
    elif roll < 0.11:
        exchange.reply(200, b'{"cut', missing=20)
    elif roll < 0.21:
        return exchange.reply(429 if roll < 0.16 else 503)
    else:
        return exchange.reply(200, json.dumps(exchange.path).encode())
    exchange.close_connection = True


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, api(misbehave) as url:
        Path(folder, "api.yaml").write_text(DOCUMENT)
        server = Stdio(
            [BINARY, "serve", Path(folder, "api.yaml"), "--allow", "write", "--base-url", url, "--timeout", 1.5]
        )
        waiting: set[int] = set()
        failed, samples = 0, []
        for answered in range(1, CALLS + 1):
            while len(waiting) < min(AT_ONCE, CALLS - answered + 1):
                number = server.last_id + 1
                waiting.add(
                    server.send("tools/call", {"name": ("read", "write")[number % 2], "arguments": {"n": number}})
                )
            reply = json.loads(server.output.readline())
            expect(reply["id"] in waiting, f"a second answer: {reply}")
            waiting.remove(reply["id"])
            failed += reply["result"]["isError"]
            expect(reply["result"]["isError"] or reply["result"]["content"][0]["text"] == f'"/{reply["id"]}"', reply)
            if answered % 2000 == 0:
                samples.append(
                    (status_kib(server.process.pid, "VmRSS"), len(os.listdir(f"/proc/{server.process.pid}/fd")))
                )
        server.input.close()
        expect(server.output.read() == b"" and server.process.wait() == 0, "more answers than calls, or a bad exit")

    expect(
        max(Counter(writes).values()) == 1 and len(writes) > CALLS * 0.45,
        "a write was sent twice, or too few were sent",
    )
    expect(0 < failed < CALLS * 0.2, f"{failed} calls failed")
    expect(samples[-1][0] < samples[0][0] * 1.15 and max(files for _, files in samples) < 2 * AT_ONCE, samples)
    print(f"stress: {CALLS} calls answered once, {failed} as errors; no write twice; (KiB, open files) {samples}")


if __name__ == "__main__":
    main()
