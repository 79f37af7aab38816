"""What oas-mcp adds to a clean debug build."""

import resource
import tempfile
from pathlib import Path

from load import Figures
from packages import PETSTORE, by_macro, package, without_runtime
from support import ROOT, run

TOKIO = 'tokio = { version = "1", features = ["macros", "rt-multi-thread"] }\n'
BARE = 'reqwest = "0.13"\nrmcp = { version = "3", default-features = false, features = ["server", "transport-io"] }\n'
AXUM = 'axum = "0.8"\n' + TOKIO


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(folder: Path) -> Figures:
    tree = run("cargo", "tree", "--prefix", "none", "--edges", "normal,build", cwd=folder).stdout
    run("cargo", "fetch", cwd=folder)
    with tempfile.TemporaryDirectory() as target:
        before = cpu_of_children()
        run("cargo", "build", "--target-dir", target, cwd=folder)
        return {"crates": len(set(tree.replace(" (*)", "").splitlines())) - 1, "cpu": cpu_of_children() - before}


def measure() -> dict[str, Figures]:
    floor = ROOT / "bench/floor/src"
    bare = {"src/lib.rs": (floor / "lib.rs").read_text(), "src/main.rs": (floor / "stdio.rs").read_text()}
    empty, embedded = {"src/main.rs": "fn main() {}\n"}, ', default-features = false, features = ["macros", "http"]'
    packages = {
        "A bare program of rmcp and reqwest": without_runtime(package("floor", bare, more=BARE + TOKIO)),
        "The README's program, with default features": package("default", {"src/main.rs": by_macro(PETSTORE)}),
        "An empty axum app": without_runtime(package("axum-alone", empty, more=AXUM)),
        "The same, with the features `macros` and `http`": package("axum-with", empty, embedded, AXUM),
    }
    return {name: build(folder) for name, folder in packages.items()}
