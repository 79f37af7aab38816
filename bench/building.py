"""Build time, in Cargo's default profile: what each edit costs."""

import json
import re
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import yaml
from load import Figures
from packages import GITHUB, MAIN, OXIDE, PETSTORE, WORK, by_macro, package, without_runtime, write
from support import CORPUS, ROOT, run

# Seconds and peak MiB.
Sample = tuple[float, float]
Probe = Callable[[], Sample]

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
PROGENITOR = """progenitor = "=0.16.1"
base64 = "0.23"
chrono = { version = "0.4", features = ["serde"] }
futures = "0.3"
rand = "0.10"
regress = "0.12"
reqwest = { version = "0.13", default-features = false, features = ["json", "query", "stream"] }
uuid = { version = "1", features = ["serde"] }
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
    pub use std::{boxed::Box, convert::{From, Into}, default::Default};
    pub type Dictionary<T> = std::collections::BTreeMap<String, T>;
    pub use std::{option::Option::{self, None, Some}, string::String, vec::Vec};
    pub use serde_json::Value;
    pub type Object = serde_json::Map<String, Value>;
    pub type Nullable<T> = Option<T>;
    pub type File = Vec<u8>;
}
fn main() {}
"""


def edit(folder: Path) -> Sample:
    """`cargo check` after a line is added at the top."""
    source = folder / "src/main.rs"
    source.write_text("// A new line.\n" + source.read_text())
    seconds, kib = run(sys.executable, "-S", "-c", TIMER, "cargo", "check", *TARGET, cwd=folder).stdout.split()
    return float(seconds), int(kib) / 1024


def edited(name: str, source: str) -> Probe:
    return partial(edit, package(name, {"src/main.rs": source}, more=LIBRARIES))


def parsed(document: Path) -> Probe:
    # Only the libraries, so that it needs no build of the runtime.
    parser = without_runtime(package("parse", {"src/main.rs": BARE_PARSE}, more=LIBRARIES))
    run("cargo", "build", *TARGET, cwd=parser)
    return lambda: (float(run(ROOT / "target/debug/parse", document).stdout), 0)


def in_turns(rounds: int, probes: dict[str, Probe]) -> Figures:
    """Each probe's medians, after a round that warms them up."""
    samples = [{name: probe() for name, probe in probes.items()} for _ in range(rounds + 1)][1:]
    return {
        name + suffix: statistics.median(sample[name][part] for sample in samples)
        for name in probes
        for part, suffix in enumerate(("", " memory"))
    }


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
    conversions = r"^( *)impl [\w:]+(Wire|Arguments|Body|Paged)\s+for .*?^\1}\n"
    code = re.sub(conversions + r"|__rt::forward_\w+!\(.*?\);", "", code, flags=re.M | re.S)
    code = code.replace("::oas_mcp_runtime::__private", "crate::rt")
    # The structs' `PartialEq` has gone with our conversions, so what holds a struct cannot derive it.
    code = code.replace("#[derive(Debug, Clone, PartialEq)]", "#[derive(Debug, Clone)]")
    return (
        code.replace("#[derive(Debug, Clone", "#[derive(serde::Serialize, serde::Deserialize, Debug, Clone") + STAND_INS
    )


def by_progenitor() -> Probe:
    """Its default interface, which has the least code."""
    source = f'mod api {{ progenitor::generate_api!("{OXIDE}"); }}\nfn main() {{}}\n'
    return partial(edit, package("by-progenitor", {"src/main.rs": source}, more=LIBRARIES + PROGENITOR))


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


def measure() -> Figures:
    as_yaml, issues = WORK / "github.yaml", 'include = ["tag:issues"]'
    write(as_yaml, yaml.dump(json.loads(GITHUB.read_text()), Dumper=yaml.CSafeDumper, sort_keys=False))
    quick = {"none": edited("none", WITHOUT_MACRO + MAIN), "petstore": edited("pets", by_macro(PETSTORE))}
    for syntax, document in (("json", GITHUB), ("yaml", as_yaml)):
        quick[f"issues {syntax}"] = edited(f"issues-{syntax}", by_macro(document, issues))
        quick[f"parse {syntax}"] = parsed(document)
    for name, document in (("petstore", PETSTORE), ("github", GITHUB)):
        quick[f"builder {name}"] = partial(edit, by_builder(f"built-{name}", document, False))
    copied = {f"{copies}x": edited(f"times-{copies}", by_macro(repeated(copies))) for copies in (1, 10)}
    whole = {"all": edited("all", by_macro(GITHUB)), "serde": edited("derives", with_serde())}
    oxide = {"oxide": edited("oxide", by_macro(OXIDE)), "progenitor": by_progenitor()}
    return in_turns(7, quick) | in_turns(1, copied) | in_turns(3, oxide) | in_turns(1, whole)
