"""Scores search on the shared queries and on ours, which are model-labelled too: search.py [--misses]"""

import json
import sys
from pathlib import Path

from support import BINARY, CORPUS, HERE, Stdio, documents_under, expect

LEAST_FIRST, LEAST_TOP_FIVE = 0.70, 0.90


def ranks(queries: Path) -> list[int]:
    """For each query, how many wrong operations come before a right one, up to five."""
    document = next(path for path in documents_under("real/") if path.stem == queries.stem)
    options = ["--allow", "destructive", "--base-url", "http://127.0.0.1:9"]
    server = Stdio([BINARY, "serve", document, *options, *([] if queries.stem == "github" else ["--expose", "search"])])
    listed = len(json.dumps(server.request("tools/list", {}), separators=(",", ":")))
    expect(listed < 4000, f"the tool list of {document.name} has {listed} bytes")
    all_ranks = []
    for query, *right in (line.split("\t") for line in queries.read_text().splitlines()):
        tools = json.loads(server.call("search_tools", {"query": query, "limit": 5})["content"][0]["text"])["tools"]
        found = [f"{tool['method']} {tool['path']}" for tool in tools]
        all_ranks.append(next((rank for rank, operation in enumerate(found) if operation in right), 5))
        if all_ranks[-1] > 0 and "--misses" in sys.argv:
            print(f"  {all_ranks[-1]} {query}: {[tool['name'] for tool in tools[:3]]}")
    server.close()
    return all_ranks


def judge(name: str, found: list[int]) -> bool:
    first, top_five = (sum(rank < limit for rank in found) / len(found) for limit in (1, 5))
    print(f"search, {name}: first {first:.2f}, top five {top_five:.2f}, of {len(found)} queries")
    return first >= LEAST_FIRST and top_five >= LEAST_TOP_FIVE


if __name__ == "__main__":
    shared = judge("shared GitHub queries", ranks(CORPUS.parent / "search/github.tsv"))
    ours = judge("our queries", [rank for path in sorted((HERE / "queries").glob("*.tsv")) for rank in ranks(path)])
    expect(shared and ours, "search is below its targets")
