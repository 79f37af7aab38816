"""Each subcommand, the console, search and paging, on documents of several sizes and both syntaxes."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from load import Figures, listing
from support import CORPUS, ROOT, Exchange, Stdio, api, expect, fetch, run

COMMAND = ROOT / "target/release/oas-mcp"
ROUNDS, PAGES, PAGE_SIZE = 3, 50, 50
DOCUMENTS = ["petstore.yaml", "jira.json", "kubernetes.json", "stripe.yaml"]
# No request is sent to it.
ADDRESS = ["--base-url", "http://127.0.0.1:9"]
PAGED = """openapi: 3.1.0
paths:
  /items:
    get:
      operationId: list
      parameters: [{name: page, in: query, schema: {type: integer}}]
      responses: {200: {description: Items, content: {application/json: {schema: {type: array}}}}}
"""


def milliseconds(work: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
    samples = []
    for _ in range(ROUNDS):
        prepare()
        began = time.perf_counter()
        work()
        samples.append((time.perf_counter() - began) * 1e3)
    return statistics.median(samples)


def open_console(source: list[object]) -> None:
    """Starts the console, and gets the list that its page begins with."""
    words = [str(word) for word in (COMMAND, "console", *source, *ADDRESS, "--port", 0)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        address = process.stdout.readline().split()[-1] if process.stdout else ""
        status, _ = fetch(address.replace("/?", "/tools?"))
        process.kill()
    expect(status == 200, f"the console answered {status}")


def list_tools(source: list[object], cache: Path) -> None:
    with closing(Stdio([COMMAND, "serve", *source, *ADDRESS], {"OAS_MCP_CACHE_DIR": str(cache)})) as server:
        listing(server)


def subcommands(document: Path, folder: Path) -> Figures:
    source: list[object] = [document, "--allow", "destructive"]
    policy, package, cache = folder / "oas-mcp.toml", folder / "package", folder / "cache"

    def command(*words: object) -> Callable[[], object]:
        return lambda: run(COMMAND, *words, cwd=folder)

    def delete(path: Path) -> Callable[[], object]:
        return lambda: shutil.rmtree(path, ignore_errors=True)

    search = ["call", *source, "search_tools", '{"query": "list the users"}', "--expose", "search"]
    return {
        "`serve`, until it lists its tools (first start)": milliseconds(
            lambda: list_tools(source, cache), delete(cache)
        ),
        "`serve`, until it lists its tools": milliseconds(lambda: list_tools(source, cache)),
        "`list`": milliseconds(command("list", *source)),
        "`call` of `search_tools`": milliseconds(command(*search)),
        "`console`, until it lists the tools": milliseconds(lambda: open_console(source)),
        "`config`": milliseconds(command("config", *source, *ADDRESS, "--client", "cursor")),
        "`check`": milliseconds(command("check", *source)),
        "`init`": milliseconds(command("init", *source), lambda: policy.unlink(missing_ok=True)),
        "`refresh`": milliseconds(command("refresh")),
        "`generate`": milliseconds(command("generate", *source, "--out", package), delete(package)),
    }


def paging(folder: Path) -> Figures:
    """One call for all the items of many pages, and a call for each of those pages."""

    def answer(exchange: Exchange) -> None:
        page = int(parse_qs(urlsplit(exchange.path).query).get("page", ["1"])[0])
        exchange.reply(200, json.dumps([{"id": page * PAGE_SIZE + item} for item in range(PAGE_SIZE)]).encode())

    document = folder / "paged.yaml"
    document.write_text(PAGED)
    with api(answer) as url, closing(Stdio([COMMAND, "serve", document, "--base-url", url])) as server:

        def gather() -> None:
            result = server.call("list", {"_max_items": PAGES * PAGE_SIZE})
            expect(len(json.loads(result["content"][0]["text"])) == PAGES * PAGE_SIZE, result["content"][1:])

        def by_hand() -> None:
            for page in range(1, PAGES + 1):
                server.call("list", {"page": page})

        return {"gathered": milliseconds(gather), "by hand": milliseconds(by_hand)}


def measure() -> tuple[dict[str, Figures], Figures]:
    """Each document's figures, and those of paging."""
    run("cargo", "build", "--release", "-p", "oas-mcp-cli", cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder:
        figures = {name: subcommands(CORPUS / "real" / name, Path(folder)) for name in DOCUMENTS}
        return figures, paging(Path(folder))
