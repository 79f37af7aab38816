"""Runs the named parts, and prints their figures as Markdown. It also draws target/bench/chart.svg."""

import json
import sys

import building
import clean
import commands
import scripting
import serving
from load import IN_FLIGHT, Figures
from packages import WORK

CHANNELS = ["pipes", "sockets"]
ROWS = {
    **{f"start petstore {channel}": f"Spawn to tool list, Petstore, {channel}, ms" for channel in CHANNELS},
    **{
        f"start listed {channel}": f"Spawn to tool list, 1,234 GitHub tools, {channel}, ms"
        for channel in [*CHANNELS, "http"]
    },
    **{f"start searched {channel}": f"Spawn to tool list, GitHub searched, {channel}, ms" for channel in CHANNELS},
    **{f"cpu {channel}": f"CPU per call, {channel}, µs" for channel in [*CHANNELS, "http"]},
    **{f"rate {channel}": f"Calls per second, {channel}" for channel in [*CHANNELS, "http"]},
    "memory petstore": "Peak memory after the calls, Petstore, MiB",
    "memory listed": "Peak memory, 1,234 GitHub tools listed, MiB",
}
# Their bars would be so long that no others could be compared.
OFF_THE_CHART = {"FastMCP", "ivo", "rmcp-openapi"}
# Each row's name, our figure and the peer's.
BESIDE_OAS2MCP = [
    ("Spawn to tool list, Petstore", "start petstore pipes", "start petstore pipes"),
    ("The same, all of GitHub listed", "start listed pipes", "start listed pipes"),
    ("The same, GitHub searched (the peer lists)", "start searched pipes", "start listed pipes"),
    ("CPU per call", "cpu pipes", "cpu pipes"),
    ("Peak memory, GitHub listed", "memory listed", "memory listed"),
]


def shown(value: float | None) -> str:
    return "–" if value is None else f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def compare(name: str, ours: float, other: float, unit: str) -> None:
    row(name, f"{shown(ours)} {unit}", f"{shown(other)} {unit}", f"{shown(ours / other)}×")


def report_serving(figures: dict[str, Figures]) -> None:
    header("Measure", *figures)
    for key, name in ROWS.items():
        row(name, *(shown(own.get(key)) for own in figures.values()))
    ours = figures["oas-mcp"]

    if peer := figures.get("oas2mcp"):
        ways = ["oas-mcp", "oas-mcp serve", "oas-mcp serve, first start"]
        header("Times better than oas2mcp, over pipes", *ways)
        for name, key, peers_key in BESIDE_OAS2MCP:
            row(name, *(shown(peer[peers_key] / figures[way][key]) for way in ways))

    header("A large reply", "Time, ms", "Added memory, MB")
    for how, words in (("cut", "of which the model gets the first part"), ("picked", "filtered with `_pick`")):
        for size in (5, 50):
            row(f"{size} MB, {words}", shown(ours[f"{how} {size} time"]), shown(ours[f"{how} {size} memory"] * size))
    print(f"\nThe first search over GitHub builds the index, and takes {shown(ours['index'])} ms.", end=" ")
    print(f"The slowest of 40 later ones takes {shown(ours['search'])} ms.")
    print(f"After them and 10,000 calls, peak memory is {shown(ours['memory github'])} MiB.")
    (WORK / "chart.svg").write_text(chart(figures))


def report_building(took: Figures) -> None:
    header("`cargo check` after an edit", "Ours", "Against", "Ratio")
    none, base = took["none"], took["none memory"]
    compare("Petstore: the crate without the macro", took["petstore"], none, "s")
    for syntax in ("json", "yaml"):
        name = f"GitHub's issues as {syntax.upper()}, the macro's share: a bare parse"
        compare(name, took[f"issues {syntax}"] - none, took[f"parse {syntax}"], "s")
    compare("All of GitHub with types: the same structs with serde's derives", took["all"], took["serde"], "s")
    compare("All of Oxide with types: progenitor", took["oxide"], took["progenitor"], "s")
    compare("All of GitHub by `build.rs`, no types: Petstore", took["builder github"], took["builder petstore"], "s")
    compare("Ten times a document, the macro's share of time", took["10x"] - none, took["1x"] - none, "s")
    name = "Ten times a document, the macro's share of memory"
    compare(name, took["10x memory"] - base, took["1x memory"] - base, "MiB")


def report_scripting(took: Figures) -> None:
    header("Scripts", "Ours", "Against", "Ratio")
    for at_once in (1, IN_FLIGHT):
        name = f"CPU per inner call, {at_once} at a time: a direct call"
        compare(name, took[f"inner {at_once}"], took[f"direct {at_once}"], "µs")
    compare("A script of 50 calls: FastMCP's code mode", took["ours"], took["FastMCP"], "ms")
    print(f"\nThe round trip of an empty script takes {shown(took['empty'])} ms.")


def report_commands(documents: dict[str, Figures], paging: Figures) -> None:
    header("Milliseconds", *documents)
    for name in next(iter(documents.values())):
        row(name, *(shown(own[name]) for own in documents.values()))
    print(f"\n{commands.PAGES} pages take {shown(paging['gathered'])} ms in one call,", end=" ")
    print(f"and {shown(paging['by hand'])} ms in a call each.")


def report_clean_builds(builds: dict[str, Figures]) -> None:
    header("A clean debug build", "Crates", "CPU, s")
    for name, own in builds.items():
        row(name, f"{own['crates']:.0f}", shown(own["cpu"]))


def chart(figures: dict[str, Figures]) -> str:
    """A panel of bars for each of three measures, on linear scales."""
    parts, top = [], 8
    for key in ("start petstore pipes", "start listed pipes", "cpu pipes"):
        values = {name: own[key] for name, own in figures.items() if key in own and name not in OFF_THE_CHART}
        parts.append(f'<text x="12" y="{top + 20}" font-weight="bold">{ROWS[key]}</text>')
        for line, (name, value) in enumerate(values.items()):
            y, width = top + 30 + 22 * line, max(2, 390 * value / max(values.values()))
            parts.append(f'<text x="180" y="{y + 13}" text-anchor="end">{name}</text>')
            colour = "#2457c5" if name.startswith("oas-mcp") else "#a5adba"
            parts.append(f'<rect x="188" y="{y}" width="{width:.0f}" height="16" fill="{colour}"/>')
            parts.append(f'<text x="{194 + width:.0f}" y="{y + 13}">{shown(value)}</text>')
        top += 40 + 22 * len(values)
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 {top}" width="640"'
    opening += ' font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect width="640" height="{top}" fill="#fff"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    for part in sys.argv[1:]:
        if part in ("serving", "peers"):
            served = serving.measure(with_slow_peers=part == "peers")
            (WORK / "serving.json").write_text(json.dumps(served))
            report_serving(served)
        elif part == "scripting":
            report_scripting(scripting.measure())
        elif part == "commands":
            report_commands(*commands.measure())
        elif part == "clean":
            report_clean_builds(clean.measure())
        else:
            report_building(building.measure())
