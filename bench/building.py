"""Build time, in Cargo's default profile: what each edit costs, and what the smallest program does."""

import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import yaml
from load import Figures
from packages import GITHUB, MAIN, PETSTORE, WORK, by_macro, package, write
from support import CORPUS, ROOT, run

TARGET = ["--target-dir", str(ROOT / "target")]
# In a small process of its own, since a child's peak memory starts at its parent's.
TIMER = """import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
BUILDER = f'[build-dependencies]\noas-mcp-build.path = "{ROOT}/build-helper"'
LIBRARIES = """serde = { version = "1", features = ["derive"] }
serde_json = "1"
serde_yaml = { package = "yaml_serde", version = "0.10" }
"""
WITHOUT_MACRO = """mod api {
    static TABLE: oas_mcp_runtime::Table = oas_mcp_runtime::Table::EMPTY;
    pub fn server() -> oas_mcp_runtime::ServerBuilder { oas_mcp_runtime::ServerBuilder::new(&TABLE) }
}
"""
BARE_PARSE = """fn main() {
    let (path, began) = (std::env::args().nth(1).unwrap(), std::time::Instant::now());
    let text = std::fs::read_to_string(&path).unwrap();
    if path.ends_with(".json") {
        serde_json::from_str::<serde_json::Value>(&text).unwrap();
    } else {
        serde_yaml::from_str::<serde_yaml::Value>(&text).unwrap();
    }
    print!("{}", began.elapsed().as_secs_f64());
}
"""
STAND_INS = """#[allow(unused)]
mod rt {
    pub use std::{boxed::Box, convert::Into};
    pub type Dictionary<T> = std::collections::BTreeMap<String, T>;
    pub use std::{option::Option::{self, None}, string::String, vec::Vec};
    pub use serde_json::Value;
    pub type Object = serde_json::Map<String, Value>;
    pub type Nullable<T> = Option<T>;
    pub type File = Vec<u8>;
}
fn main() {}
"""


def edit(folder: Path, rounds: int) -> tuple[float, float]:
    """Seconds and peak MiB for `cargo check` after a line is added at the top. The first run warms it up."""
    source, samples = folder / "src/main.rs", []
    for _ in range(rounds + 1):
        source.write_text("// A new line.\n" + source.read_text())
        seconds, kib = run(sys.executable, "-S", "-c", TIMER, "cargo", "check", *TARGET, cwd=folder).stdout.split()
        samples.append((float(seconds), int(kib) / 1024))
    return sorted(samples[1:])[rounds // 2]


def edited(name: str, source: str, rounds: int = 3) -> tuple[float, float]:
    return edit(package(name, {"src/main.rs": source}, more=LIBRARIES), rounds)


def by_builder(name: str, document: Path, types: bool) -> Path:
    builder = (
        f'oas_mcp_build::Builder::new("{document}").allow(oas_mcp_build::Risk::Destructive).types({str(types).lower()})'
    )
    files = {
        "build.rs": f'fn main() {{ {builder}.write("{WORK}/{name}.rs").unwrap() }}',
        "src/main.rs": f'mod api {{ include!("{WORK}/{name}.rs"); }}\n{MAIN}',
    }
    return package(name, files, more=LIBRARIES + BUILDER)


def with_serde() -> str:
    """GitHub's generated structs alone, with serde's derives in place of our conversions."""
    run("cargo", "check", *TARGET, cwd=by_builder("typed", GITHUB, True))
    code = (WORK / "typed.rs").read_text()
    code = code[code.index("\n}\n", code.index("pub fn server")) + 3 :]
    code = re.sub(
        r"^(#\[allow\([^)]*\)\]\n)?( *)impl [\w:]+(Wire|Arguments)\s+for .*?^\2}\n", "", code, flags=re.M | re.S
    )
    code = code.replace("::oas_mcp_runtime::__private", "crate::rt")
    return (
        code.replace("#[derive(Debug, Clone", "#[derive(serde::Serialize, serde::Deserialize, Debug, Clone") + STAND_INS
    )


def repeated(copies: int) -> Path:
    """Discord's document, with its paths and schemas under that many names."""
    text = (CORPUS / "real/discord.json").read_text()
    whole = json.loads(text) | {"paths": {}}
    for n in range(copies):
        copy = json.loads(
            text.replace("/schemas/", f"/schemas/C{n}").replace('"operationId": "', f'"operationId": "c{n}')
        )
        whole["paths"] |= {f"/c{n}{path}": item for path, item in copy["paths"].items()}
        schemas = {f"C{n}{name}": schema for name, schema in copy["components"]["schemas"].items()}
        whole["components"] = copy["components"] | {"schemas": (whole["components"]["schemas"] if n else {}) | schemas}
    write(WORK / f"repeated-{copies}.json", json.dumps(whole))
    return WORK / f"repeated-{copies}.json"


def smallest() -> Figures:
    """A stdio server of Petstore with no TLS, built from nothing."""
    folder = package(
        "smallest", {"src/main.rs": by_macro(PETSTORE)}, ', default-features = false, features = ["macros", "cli"]'
    )
    crates = set(
        run("cargo", "tree", "--prefix", "none", "--edges", "normal,build", cwd=folder)
        .stdout.replace(" (*)", "")
        .splitlines()
    )
    with tempfile.TemporaryDirectory() as target:
        began = time.perf_counter()
        run("cargo", "build", "--target-dir", target, cwd=folder)
        clean = time.perf_counter() - began
    run("cargo", "build", "--release", *TARGET, cwd=folder)
    return {"clean": clean, "crates": len(crates) - 1, "size": (ROOT / "target/release/smallest").stat().st_size / 1e6}


def measure() -> Figures:
    as_yaml, issues = WORK / "github.yaml", 'include = ["tag:issues"]'
    write(as_yaml, yaml.dump(json.loads(GITHUB.read_text()), Dumper=yaml.CSafeDumper, sort_keys=False))
    figures = {}
    figures["none"], figures["none memory"] = edited("none", WITHOUT_MACRO + MAIN, 9)
    figures["petstore"] = edited("pets", by_macro(PETSTORE), 9)[0]
    # Only the libraries, so that it needs no build of the runtime.
    parser = package("parse", {"src/main.rs": BARE_PARSE}, more=LIBRARIES)
    write(parser / "Cargo.toml", re.sub("oas-mcp-runtime.*", "", (parser / "Cargo.toml").read_text()))
    run("cargo", "build", *TARGET, cwd=parser)
    for syntax, document in (("json", GITHUB), ("yaml", as_yaml)):
        figures[f"issues {syntax}"] = edited(f"issues-{syntax}", by_macro(document, issues), 5)[0]
        figures[f"parse {syntax}"] = statistics.median(
            float(run(ROOT / "target/debug/parse", document).stdout) for _ in range(5)
        )
    figures["all"] = edited("all", by_macro(GITHUB))[0]
    figures["serde"] = edited("derives", with_serde(), 1)[0]
    for name, document in (("petstore", PETSTORE), ("github", GITHUB)):
        figures[f"builder {name}"] = edit(by_builder(f"built-{name}", document, False), 9)[0]
    for copies in (1, 10):
        figures[f"{copies}x"], figures[f"{copies}x memory"] = edited(f"times-{copies}", by_macro(repeated(copies)), 1)
    return figures | smallest()
