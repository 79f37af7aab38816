"""Run time: start-up, calls and memory, with every server taking its turn in each round."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import yaml
from load import Connection, Figures, SplitConnection, listing, over_http, over_stdio
from packages import GITHUB, PETSTORE, WORK, by_macro, package, write
from support import ROOT, Json, Stdio, expect, free_port, listening, nginx, run, status_kib

ROUNDS, STARTS, QUICK_STARTS = 5, 15, 40
RELEASE, PEERS = ROOT / "target/release", WORK / "peers"
EMPTY_CACHE = WORK / "empty-cache"
PET = {"id": 7, "name": "Biscuit", "photoUrls": [f"https://img.example/pets/7/{n}.jpg" for n in range(28)]}
CHANNELS = (("pipes", False), ("sockets", True))
Samples = Iterator[tuple[str, float]]


@dataclass
class Server:
    name: str
    petstore: list[object]
    github: list[object]
    # With {port} for its port.
    http: list[object]
    tool: str = "getPetById"
    github_http: list[object] = field(default_factory=list)
    connection: type[Connection] = Connection
    # GitHub behind the search tools.
    searched: list[object] = field(default_factory=list)
    # Whether it starts within a few milliseconds.
    is_quick: bool = False
    # Whether each start finds the cache of compiled tables empty.
    is_cold: bool = False

    def spawn(self, command: list[object], sockets: bool) -> Stdio:
        if not self.is_cold:
            return Stdio(command, sockets=sockets)
        shutil.rmtree(EMPTY_CACHE, ignore_errors=True)
        return Stdio(command, {"OAS_MCP_CACHE_DIR": str(EMPTY_CACHE)}, sockets)


def build() -> None:
    # Rust types that no code uses change nothing in a binary, and GitHub's would only slow its build.
    programs = {"src/bin/petstore.rs": by_macro(PETSTORE), "src/bin/github.rs": by_macro(GITHUB, "types = false")}
    release = ["cargo", "build", "--release", "--target-dir", ROOT / "target"]
    run(*release, cwd=package("served", programs))
    with_http = {path.replace(".rs", "-http.rs"): text for path, text in programs.items()}
    run(*release, cwd=package("served-http", with_http, ', features = ["http"]'))
    for name in ("floor", "oas-mcp-cli"):
        run(*release, "-p", name, cwd=ROOT)
    write(WORK / "petstore.json", json.dumps(yaml.safe_load(PETSTORE.read_text()), default=str))


def quick_servers(url: str) -> list[Server]:
    """Ours as a compiled program and as the command, the floor, and oas2mcp if its binary is named."""
    address, listed = ["--base-url", url], ["--expose", "tools"]
    http = ["--transport", "http", "--bind", "127.0.0.1:{port}"]
    command: list[object] = [RELEASE / "oas-mcp", "serve", "--allow", "destructive", *address]
    servers = [
        Server(
            "oas-mcp",
            [RELEASE / "petstore", *address],
            [RELEASE / "github", *address, *listed],
            [RELEASE / "petstore-http", *address, *http],
            github_http=[RELEASE / "github-http", *address, *listed, *http],
            searched=[RELEASE / "github", *address],
            is_quick=True,
        ),
        *(
            Server(
                name,
                [*command, PETSTORE],
                [*command, GITHUB, *listed],
                [] if is_cold else [*command, PETSTORE, *http],
                searched=[*command, GITHUB],
                is_quick=True,
                is_cold=is_cold,
            )
            for name, is_cold in (("oas-mcp serve", False), ("oas-mcp serve, first start", True))
        ),
        Server("floor", [RELEASE / "floor-stdio", url], [], [RELEASE / "floor-http", url, "{port}"], is_quick=True),
    ]
    if binary := os.environ.get("OAS2MCP"):
        peer: list[object] = [binary, *address, "--log-filter", "warn", "--openapi-file"]
        servers.append(Server("oas2mcp", [*peer, PETSTORE], [*peer, GITHUB], [], is_quick=True))
    return servers


def slow_servers(url: str) -> list[Server]:
    petstore = WORK / "petstore.json"
    python: list[object] = [PEERS / "venv/bin/python", ROOT / "bench/fastmcp_peer.py"]
    node: list[object] = [
        "node",
        PEERS / "node_modules/@ivotoby/openapi-mcp-server/bin/mcp-server.js",
        "--api-base-url",
        url,
        "--openapi-spec",
    ]
    rust: list[object] = [PEERS / "bin/rmcp-openapi-server", "--base-url", url]
    return [
        Server("FastMCP", [*python, petstore, url], [*python, GITHUB, url], [*python, petstore, url, "{port}"]),
        Server(
            "ivo",
            [*node, petstore],
            [*node, GITHUB],
            [*node, petstore, "--transport", "http", "--host", "127.0.0.1", "--port", "{port}"],
            "get-pet-by-id",
            connection=SplitConnection,
        ),
        # It has no stdio transport.
        Server(
            "rmcp-openapi",
            [],
            [],
            [*rust, petstore, "--port", "{port}"],
            github_http=[*rust, GITHUB, "--port", "{port}"],
        ),
    ]


def start(server: Server, command: list[object], sockets: bool, tools: int = 0) -> tuple[float, float]:
    """Milliseconds to the end of the tool list, and peak MiB. What is quick is tried several times."""
    samples: list[tuple[float, float]] = []
    while len(samples) < STARTS and sum(elapsed for elapsed, _ in samples) < 1000:
        child = server.spawn(command, sockets)
        elapsed, listed = listing(child)
        expect(listed >= tools, f"{command} lists {listed} tools")
        samples.append((elapsed, peak(child.process.pid)))
        child.close()
    return sorted(samples)[len(samples) // 2]


def quick_starts(servers: list[Server]) -> Iterator[tuple[str, str, float]]:
    """These differ by less than the machine's load makes them vary, so they take turns start by start."""
    for _, (channel, sockets), server in product(range(QUICK_STARTS), CHANNELS, servers):
        if server.is_quick:
            child = server.spawn(server.petstore, sockets)
            yield server.name, f"start petstore {channel}", listing(child)[0]
            child.close()


def peak(process_id: int) -> float:
    return status_kib(process_id, "VmHWM") / 1024


def side_by_side(server: Server) -> Samples:
    call = {"name": server.tool, "arguments": {"petId": 7}}
    for channel, sockets in CHANNELS if server.petstore else ():
        if not server.is_quick:
            yield f"start petstore {channel}", start(server, server.petstore, sockets)[0]
        if server.github:
            elapsed, memory = start(server, server.github, sockets, 1200)
            yield from ((f"start listed {channel}", elapsed), ("memory listed", memory))
        if server.searched:
            yield f"start searched {channel}", start(server, server.searched, sockets)[0]
        child = server.spawn(server.petstore, sockets)
        listing(child)
        yield from (
            (f"{name} {channel}", value)
            for name, value in over_stdio(child, call, 10_000 * (server.name == "floor")).items()
        )
        yield "memory petstore", peak(child.process.pid)
        child.close()
    if server.http:
        with serving(server.http) as (process_id, port):
            figures = over_http(process_id, port, call, server.connection)
            yield from ((f"{name} http", value) for name, value in figures.items())
    if server.github_http:
        began = time.perf_counter()
        with serving(server.github_http) as (process_id, port):
            reply = Connection(port).ask({"id": 1, "method": "tools/list"})
            yield from (("start listed http", (time.perf_counter() - began) * 1e3), ("memory listed", peak(process_id)))
            expect(reply.count(b'"inputSchema"') >= 1200, f"{server.name} lists too few tools")


@contextmanager
def serving(command: list[object]) -> Iterator[tuple[int, int]]:
    port = free_port()
    words = [str(word).replace("{port}", str(port)) for word in command]
    with listening(port, *words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        yield process.pid, port


def ours_alone(url: str) -> Samples:
    child = Stdio([RELEASE / "github", "--base-url", url])
    listing(child)
    yield "index", timed(child, "search_tools", {"query": "get a repository"})
    queries = [line.split("\t")[0] for line in (ROOT / "checks/queries/github.tsv").read_text().splitlines()]
    yield "search", max(min(timed(child, "search_tools", {"query": query}) for _ in range(3)) for query in queries)
    inner = {"name": "repos_get", "arguments": {"owner": "a", "repo": "b"}}
    over_stdio(child, {"name": "call_read_tool", "arguments": inner}, 10_000)
    yield "memory github", peak(child.process.pid)
    child.close()
    for _, size in product(range(3), (5, 50)):
        for how, arguments in (("cut", {}), ("picked", {"_pick": ["id"]})):
            child = Stdio([RELEASE / "petstore", "--base-url", url])
            child.call("getPetById", {"petId": 7})
            before = peak(child.process.pid)
            yield f"{how} {size} time", timed(child, "getPetById", {"petId": size * 1000} | arguments)
            yield f"{how} {size} memory", (peak(child.process.pid) - before) * 2**20 / (size * 1e6)
            child.close()


def timed(server: Stdio, tool: str, arguments: Json) -> float:
    began = time.perf_counter()
    result = server.call(tool, arguments)
    expect(not result["isError"], result)
    return (time.perf_counter() - began) * 1e3


def measure(with_slow_peers: bool) -> dict[str, Figures]:
    """Each server's medians."""
    build()
    os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    port, pet = free_port(), json.dumps(PET, separators=(",", ":"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        for size in (5, 50):
            write(Path(folder, f"pet/{size * 1000}"), "[" + ",".join([pet] * (size * 10**6 // (len(pet) + 1))) + "]")
        places = f"location ~ 000$ {{ root {folder}; }} location / {{ return 200 '{pet}'; }}"
        site = f"server {{ listen 127.0.0.1:{port}; {places} }}"
        with nginx(Path(folder), port, f"keepalive_requests 1000000000; default_type application/json; {site}"):
            url = f"http://127.0.0.1:{port}"
            servers = quick_servers(url) + (slow_servers(url) if with_slow_peers else [])
            for _ in range(ROUNDS):
                for name, figures in [
                    *((server.name, side_by_side(server)) for server in servers),
                    ("oas-mcp", ours_alone(url)),
                ]:
                    for key, value in figures:
                        samples[name][key].append(value)
                for name, key, value in quick_starts(servers):
                    samples[name][key].append(value)
    return {
        name: {key: statistics.median(values) for key, values in figures.items()} for name, figures in samples.items()
    }
