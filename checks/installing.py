"""As a new user, outside the checkout: from the six packages, and from a git URL of the last commit."""

import json
import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

from support import CORPUS, HERE, ROOT, Exchange, Json, api, expect, run

CRATES = ["oas-mcp-table", "oas-mcp-schema", "oas-mcp-build", "oas-mcp-macros", "oas-mcp-runtime", "oas-mcp-cli"]
PETSTORE, GITHUB = CORPUS / "real/petstore.yaml", CORPUS / "real/github.json"
README = (ROOT / "README.md").read_text()
MAIN = README.split("```rust,no_run\n")[1].split("```")[0]
PETS = {"getPetById": {"petId": 7}, "addPet": {"body": {"name": "Rex", "photoUrls": []}}, "deletePet": {"petId": 7}}
PET_REQUESTS = ["GET /pet/7 ", 'POST /pet {"name":"Rex","photoUrls":[]}', "DELETE /pet/7 "]
requests: list[str] = []


def answer(exchange: Exchange) -> None:
    requests.append(f"{exchange.command} {exchange.path} {exchange.body.decode()}")
    exchange.reply(200)


def serves(command: list[object], calls: Json = PETS, wanted: list[str] = PET_REQUESTS, tools: int = 19) -> None:
    requests.clear()
    with api(answer) as url:
        listed = int(run("node", HERE / "call_pets.mjs", json.dumps(calls), *command, "--base-url", url).stdout)
    expect((listed, requests) == (tools, wanted), f"{command}: {listed} tools, and {requests}")


def built(folder: Path, *settings: str) -> Path:
    done = run("cargo", "build", *settings, cwd=folder)
    expect("warning:" not in re.sub(r"warning: [Pp]atch.*", "", done.stderr), done.stderr)
    return ROOT / "target/debug" / folder.name


def new_crate(folder: Path, place: str, files: dict[str, str], *settings: str) -> Path:
    """The README's lines in a new package, with `place` for where the crates are."""
    run("cargo", "new", "--vcs", "none", folder)
    dependency = re.sub('path = .*?" ', place, README.split("[dependencies]\n")[1].split("```")[0])
    with (folder / "Cargo.toml").open("a") as manifest:
        manifest.write(
            dependency + (f"[build-dependencies]\noas-mcp-build = {{ {place} }}" if "build.rs" in files else "")
        )
    for name, text in ({"src/main.rs": MAIN.replace("= write", "= destructive")} | files).items():
        (folder / name).write_text(text)
    shutil.copy(PETSTORE, folder / "openapi.yaml")
    # So that the dependencies which are built already can serve.
    shutil.copy(ROOT / "Cargo.lock", folder)
    return built(folder, *settings)


def installed(root: Path, *source: object) -> Path:
    # `cargo install` would take what an earlier run built from another commit for fresh.
    run("cargo", "clean", *(f"--package={name}" for name in CRATES), cwd=ROOT)
    run("cargo", "install", "--debug", "--root", root, *source, cwd=root.parent)
    serves([root / "bin/oas-mcp", "serve", PETSTORE, "--allow", "destructive"])
    return root / "bin/oas-mcp"


def from_packages(folder: Path) -> None:
    packed = run(
        "cargo", "package", "--no-verify", "--allow-dirty", *(f"--package={name}" for name in CRATES), cwd=ROOT
    )
    archives = [max((ROOT / "target/package").glob(f"{name}-[0-9]*.crate"), key=os.path.getmtime) for name in CRATES]
    for archive in archives:
        with tarfile.open(archive) as content:
            content.extractall(folder, filter="data")
        expect(all((folder / archive.stem / name).exists() for name in ("LICENSE", "README.md")), packed.stderr)
    patches = [
        f'--config=patch.crates-io.{name}.path="{folder / archive.stem}"'
        for name, archive in zip(CRATES[:-1], archives, strict=False)
    ]
    installed(folder / "packaged", "--locked", "--path", folder / archives[-1].stem, *patches)
    serves([new_crate(folder / "from-packages", 'version = "0.2" ', {}, *patches)])
    print("packages: six are made; the command installs from them, and a new crate builds on them")


def from_git(folder: Path) -> None:
    run("git", "clone", "--quiet", "--bare", ROOT, folder / "oas-mcp.git")
    url = (folder / "oas-mcp.git").as_uri()
    command, place = installed(folder / "cloned", "--locked", "--git", url, "oas-mcp-cli"), f'git = "{url}" '
    serves([new_crate(folder / "by-macro", place, {})])
    builder = 'oas_mcp_build::Builder::new("openapi.yaml").allow(oas_mcp_build::Risk::Destructive).write("api.rs")'
    included = re.sub("oas_mcp_runtime::include_openapi.*", 'include!(concat!(env!("OUT_DIR"), "/api.rs"));', MAIN)
    files = {"build.rs": f"fn main() -> Result<(), oas_mcp_build::Error> {{ {builder} }}", "src/main.rs": included}
    serves([new_crate(folder / "by-build-script", place, files)])
    issues = MAIN.replace('"openapi.yaml", allow = write', f'"{GITHUB}", include = ["tag:issues"]')
    calls = {"issues_list_for_repo": {"owner": "a b", "repo": "c", "labels": "x,y", "per_page": 5}}
    tools = len(json.loads(run(command, "list", GITHUB, "--include", "tag:issues", "--json").stdout)["tools"])
    program = new_crate(folder / "issues", place, {"src/main.rs": issues})
    serves([program], calls, ["GET /repos/a%20b/c/issues?labels=x%2Cy&per_page=5 "], tools)
    run(command, "generate", PETSTORE, "--allow", "destructive", "--out", folder / "generated")
    serves([built(folder / "generated")])
    print("git: the command installs; the macro, build.rs, GitHub's issues and a generated package each serve")


if __name__ == "__main__":
    os.environ |= {"CARGO_TARGET_DIR": str(ROOT / "target"), "CARGO_PROFILE_DEV_DEBUG": "false"}
    with tempfile.TemporaryDirectory() as temporary:
        from_packages(Path(temporary))
        from_git(Path(temporary))
