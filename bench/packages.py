"""Packages as users would write them, outside the workspace."""

import re
import shutil
from pathlib import Path

from support import CORPUS, ROOT

WORK = ROOT / "target/bench"
PETSTORE, GITHUB = CORPUS / "real/petstore.yaml", CORPUS / "real/github.json"
OXIDE = CORPUS / "real/oxide-nexus.json"
MAIN = "fn main() -> std::process::ExitCode { oas_mcp_runtime::main(api::server()) }\n"


def by_macro(document: Path, options: str = "") -> str:
    return f'mod api {{ oas_mcp_runtime::include_openapi!("{document}", allow = destructive, {options}); }}\n{MAIN}'


def write(path: Path, text: str) -> None:
    """Leaves an unchanged file alone, so that Cargo does too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def package(name: str, files: dict[str, str], runtime: str = "", more: str = "") -> Path:
    folder = WORK / name
    manifest = f"""package = {{ name = "{name}", edition = "2024" }}
workspace = {{}}
profile.release = {{ codegen-units = 1, lto = "thin", strip = true }}
[dependencies]
oas-mcp-runtime = {{ path = "{ROOT}/oas-mcp-runtime"{runtime} }}
{more}"""
    for path, text in (files | {"Cargo.toml": manifest}).items():
        write(folder / path, text)
    shutil.copy(ROOT / "Cargo.lock", folder)
    return folder


def without_runtime(folder: Path) -> Path:
    """Takes oas-mcp out of a package, which leaves what it is compared with."""
    write(folder / "Cargo.toml", re.sub("oas-mcp-runtime.*", "", (folder / "Cargo.toml").read_text()))
    return folder
