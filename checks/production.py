"""A shared server among real parts: an authorization server, nginx before two replicas, and Prometheus."""

import json
import subprocess
import tempfile
import threading
import time
from base64 import b64encode
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import IO
from urllib.parse import quote, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from support import (
    BINARY,
    HERE,
    Exchange,
    Json,
    api,
    eventually,
    expect,
    fetch,
    free_port,
    http_call,
    listening,
    nginx,
    run,
)

DOCUMENT = "openapi: 3.1.0\npaths: {'/{user}/{n}': {get: {operationId: read}, post: {operationId: write}}}"
POLICY = """version = 1
document = "api.yaml"
allow = "write"
access = [{ scope = "read" }, { scope = "write", allow = "write" }]
run.exchange_audience = "urn:the-api"
"""
CLIENTS = 64
QUIET = subprocess.DEVNULL
Process = AbstractContextManager[subprocess.Popen[bytes]]
requests: list[tuple[str, str, Json]] = []


def answer(exchange: Exchange) -> None:
    token = exchange.headers["authorization"].removeprefix("Bearer ")
    requests.append((exchange.command, exchange.path, jwt.decode(token, options={"verify_signature": False})))
    time.sleep(0.02)
    exchange.reply(503 if "/busy/" in exchange.path else 200, json.dumps(exchange.path).encode())


class Site:
    """One issuer, one public address and one API."""

    def __init__(self, folder: Path, base_url: str) -> None:
        self.folder, self.base_url = folder, base_url
        self.issuer_port, self.port = free_port(), free_port()
        self.issuer, self.url = f"http://127.0.0.1:{self.issuer_port}", f"http://127.0.0.1:{self.port}/mcp"
        (folder / "api.yaml").write_text(DOCUMENT)
        (folder / "policy.toml").write_text(POLICY)

    def run_issuer(self, key_id: str) -> Process:
        self.key, self.key_id = rsa.generate_private_key(65537, 2048), key_id
        jwk = jwt.algorithms.RSAAlgorithm.to_jwk(self.key, as_dict=True) | {
            "kid": key_id,
        }
        del jwk["key_ops"]
        return listening(
            self.issuer_port, "node", HERE / "issuer.mjs", self.issuer_port, json.dumps(jwk), stdout=QUIET, stderr=QUIET
        )

    def run_server(self, port: int, *more: str, log: IO[str] | int = QUIET) -> Process:
        options = ["--transport", "http", "--bind", f"127.0.0.1:{port}", "--base-url", self.base_url, *more]
        options += ["--oauth-issuer", self.issuer, "--oauth-audience", self.url]
        variables = {"OAS_MCP_EXCHANGE_CLIENT": "server:secret-of-server"}
        return listening(port, BINARY, "serve", self.folder / "policy.toml", *options, env=variables, stderr=log)

    def token(self, user: str, resource: str = "") -> str:
        form = urlencode({"grant_type": "client_credentials", "scope": "read write", "resource": resource or self.url})
        basic = b64encode(f"{user}:secret-of-{user}".encode()).decode()
        headers = {"authorization": f"Basic {basic}", "content-type": "application/x-www-form-urlencoded"}
        return str(json.loads(fetch(f"{self.issuer}/token", form.encode(), headers)[1])["access_token"])

    def status(self, token: str) -> int:
        return http_call(self.url, token, "read", {"user": "user0", "n": 1})[0]


def tokens(site: Site) -> None:
    with site.run_server(site.port):
        with site.run_issuer("first"):
            got = json.loads(run("node", HERE / "sign_in.mjs", site.url).stdout)
            expect(got == [["read"], '"/user0/0"', '"/user0/0"'], got)
            old, before = site.token("user0"), len(requests)
            claims, header = jwt.decode(old, options={"verify_signature": False}), {"kid": site.key_id}
            bad = {
                "expired": jwt.encode(claims | {"exp": int(time.time()) - 1}, site.key, "RS256", header),
                "unsigned": jwt.encode(claims, "", "none", header),
                "another key": jwt.encode(claims, rsa.generate_private_key(65537, 2048), "RS256", header),
                "another issuer": jwt.encode(claims | {"iss": "https://other.example"}, site.key, "RS256", header),
                "another audience": site.token("user0", "https://other.example/mcp"),
            }
            statuses = {name: site.status(token) for name, token in bad.items()}
            expect(set(statuses.values()) == {401} and len(requests) == before, statuses)
            expect(site.status(jwt.encode(claims, site.key, "RS256", header)) == 200, "an honest copy is refused too")
        with site.run_issuer("second"):
            new = site.token("user0")
            expect((site.status(new), site.status(old)) == (200, 401), "the key's rotation was not followed")
    with site.run_server(site.port):
        before = len(requests)
        expect(site.status(new) == 503 and len(requests) == before, "somebody got in while the issuer was down")
    print(f"oauth: the TypeScript client signs in and steps up; {len(bad)} bad tokens are refused; keys rotate")


def replicas(site: Site) -> None:
    ports, stop = [free_port(), free_port()], threading.Event()
    servers = "".join(f"server 127.0.0.1:{port} fail_timeout=1s;" for port in ports)
    proxy = "location / { proxy_pass http://replicas; proxy_set_header Host $host; }"
    log = site.folder / "restarted.log"

    def client(user: str) -> int:
        token, calls = site.token(user), 0
        while not stop.is_set():
            calls += 1
            status, text = http_call(site.url, token, ("read", "write")[calls % 2], {"user": user, "n": calls})
            expect(status == 200 and f"/{user}/{calls}" in text, f"a call was lost: {status} {text}")
        return calls

    def after_more_calls() -> None:
        goal = len(requests) + 600
        eventually(lambda: len(requests) >= goal or any(each.done() for each in running), "the calls stalled")

    requests.clear()
    with ExitStack() as stack:
        stack.enter_context(
            nginx(
                site.folder,
                site.port,
                f"upstream replicas {{ {servers} }} server {{ listen 127.0.0.1:{site.port}; {proxy} }}",
            )
        )
        first, _ = (stack.enter_context(site.run_server(port)) for port in ports)
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        stack.callback(stop.set)
        running = [pool.submit(client, f"user{n}") for n in range(CLIENTS)]
        after_more_calls()
        first.terminate()
        expect(first.wait() == 0, "the replica did not stop cleanly")
        after_more_calls()
        stack.enter_context(site.run_server(ports[0], "--log", "info", log=stack.enter_context(log.open("w"))))
        eventually(lambda: "outcome" in log.read_text(), "the restarted replica got no call")
        after_more_calls()
        stop.set()
        calls = sum(each.result() for each in running)
    expect(len(requests) == calls == len({path for _, path, _ in requests}), "a request was lost or sent twice")
    wrong = [
        path for _, path, claims in requests if (claims["sub"], claims["aud"]) != (path.split("/")[1], "urn:the-api")
    ]
    expect(not wrong, f"another's token went with {wrong[:3]}")
    print(f"replicas: {calls} calls of {CLIENTS} callers across a restart, each sent once with the right token")


def watched(site: Site) -> None:
    metrics, port, log = free_port(), free_port(), site.folder / "audit.log"
    job = {"job_name": "mcp", "scrape_interval": "1s", "static_configs": [{"targets": [f"127.0.0.1:{metrics}"]}]}
    (site.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    prometheus = [
        "prometheus",
        "--config.file=prometheus.yml",
        f"--web.listen-address=127.0.0.1:{port}",
        "--storage.tsdb.path=data",
    ]
    wanted = {
        'oas_mcp_calls_total{tool="read"}': "9",
        'oas_mcp_calls_total{tool="write"}': "3",
        'oas_mcp_errors_total{kind="api_5xx"}': "2",
        'oas_mcp_errors_total{kind="arguments"}': "1",
        "oas_mcp_retries_total": "4",
        "oas_mcp_call_duration_seconds_count": "12",
        "oas_mcp_calls_in_flight": "0",
    }

    def scraped(series: str) -> list[str]:
        status, text = fetch(f"http://127.0.0.1:{port}/api/v1/query?query={quote(f'sum({series})')}")
        return [row["value"][1] for row in json.loads(text)["data"]["result"]] if status == 200 else []

    options = ["--metrics-bind", f"127.0.0.1:{metrics}", "--log-format", "json"]
    with (
        log.open("w") as output,
        site.run_server(site.port, *options, log=output),
        listening(port, *prometheus, cwd=site.folder, stderr=QUIET),
    ):
        token = site.token("user7")
        for tool, user in (
            [("read", "private")] * 6 + [("read", "busy")] * 2 + [("read", None)] + [("write", "private")] * 3
        ):
            http_call(site.url, token, tool, {"user": user, "n": 1})
        eventually(lambda: all(scraped(series) == [count] for series, count in wanted.items()), "the counts differ")
    lines = [line for line in map(json.loads, log.read_text().splitlines()) if line["message"] == "call"]
    audit = Counter(f"{line['caller']} {line['tool']} {line['outcome']}" for line in lines)
    expect(
        audit == {"user7 read ok": 6, "user7 read api_5xx": 2, "user7 read arguments": 1, "user7 write ok": 3}, audit
    )
    expect("private" not in log.read_text() and token not in log.read_text(), "the log holds an argument or a token")
    print("watched: Prometheus's counts and the audit lines equal the calls")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, api(answer) as upstream:
        the_site = Site(Path(temporary), upstream)
        tokens(the_site)
        with the_site.run_issuer("third"):
            replicas(the_site)
            watched(the_site)
