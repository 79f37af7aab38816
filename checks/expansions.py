"""Checks that the real documents' expansions give no warning: expansions.py [NAME_PART...]"""

import shutil
import sys
import time
from pathlib import Path

from support import ROOT, documents_under, expect, run


def package(name: str, source: str, build: str = "") -> Path:
    """A package that depends on this checkout, outside its workspace."""
    folder = ROOT / "target/packages" / name
    (folder / "src").mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "Cargo.lock", folder)
    manifest = f"""package = {{ name = "{name}", edition = "2024" }}
workspace = {{}}
dependencies.oas-mcp-runtime = {{ path = "{ROOT}/oas-mcp-runtime", default-features = false, features = ["macros"] }}
build-dependencies.oas-mcp-build.path = "{ROOT}/build-helper"
profile.dev.debug = false
"""
    (folder / "Cargo.toml").write_text(manifest)
    (folder / "src/lib.rs").write_text(source)
    if build:
        (folder / "build.rs").write_text(build)
    return folder


def main(parts: list[str]) -> None:
    documents = [path for path in documents_under("real/") if not parts or any(part in str(path) for part in parts)]
    expect(documents, "no document has such a name")
    for document in documents:
        source = f"""//! Generated.
#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code)]
oas_mcp_runtime::include_openapi!("{document}", allow = destructive, root = "{document.parent.parent}");
"""
        began = time.monotonic()
        done = run("cargo", "check", "--target-dir", ROOT / "target", cwd=package("expansion", source))
        expect("warning" not in done.stderr, done.stderr)
        print(f"expansion of {document.name}: no warning, {time.monotonic() - began:.1f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
