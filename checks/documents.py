"""The real documents, the format's own samples, and the overlay sets."""

import json
import re
import resource
import tempfile
from pathlib import Path

import yaml
from support import BINARY, CORPUS, HERE, Json, documents_under, expect, run

# A valid sample may have no operations, or refer to what is not there.
FAIR_REFUSALS = {"no-tools", "dangling-reference", "outside-reference", "unreadable", "bad-path"}


def real() -> None:
    documents = documents_under("real/")
    for document in documents:
        options = [document, "--allow", "destructive", "--root", document.parent.parent]
        operations = run(BINARY, "check", *options).stdout.split()[1]
        for form in ("standard", "plain"):
            serve = [
                BINARY,
                "serve",
                *options,
                "--base-url",
                "http://127.0.0.1:9",
                "--expose",
                "tools",
                "--schemas",
                form,
            ]
            listed = run("node", HERE / "list_tools.mjs", form, *serve).stdout.strip()
            expect(listed == operations, f"{document.name}: the client got {listed} of {operations} tools")
    print(f"real documents: {len(documents)} compile, with every validator built and every list accepted in both forms")


def samples() -> None:
    paths = documents_under("format/valid/") + documents_under("format/invalid/")
    for path in paths:
        done = run(BINARY, "check", path, "--allow", "destructive", check=False)
        codes = set(re.findall(r"^error\[([a-z-]+)", done.stderr, re.MULTILINE))
        expect(done.returncode == (1 if codes else 0), f"{path}\n{done.stderr}")
        expect("invalid" in path.parts or codes <= FAIR_REFUSALS, f"{path} is refused for its form\n{done.stderr}")
    print(f"format samples: {len(paths)} fare as they should")


def with_string_keys(path: Path) -> Json:
    return json.loads(json.dumps(yaml.safe_load(path.read_text())))


def overlays() -> None:
    sets = sorted((CORPUS / "format/overlay/compliant-sets").iterdir())
    for folder in sets:
        done = run(BINARY, "check", folder / "openapi.yaml", "--overlay", folder / "overlay.yaml", "--print")
        expect(
            json.loads(done.stdout) == with_string_keys(folder / "output.yaml"), f"{folder.name} gives another output"
        )
    for overlay in (CORPUS / "format/overlay").glob("*valid/*/*"):
        done = run(BINARY, "check", sets[0] / "openapi.yaml", "--overlay", overlay, check=False)
        expect(done.returncode in (0, 1), f"{overlay}\n{done.stderr}")
    print(f"overlays: {len(sets)} sets give their stated output")


def limits() -> None:
    head = "openapi: 3.1.0\npaths: {/x: {get: {}}}\n"
    oversized = {
        "bytes": head + "#" * (129 << 20),
        "JSON nodes": '{"openapi": "3.1.0", "x": [' + '{"a":"b"},' * 3_000_000 + "0]}",
        "YAML nodes": head + "x: [" + "a," * 5_000_000 + "]",
        "aliases": head + "a: &a [" + "{k: v}," * 2000 + "]\nb: &b [" + "*a," * 60 + "]\nc: [" + "*b," * 60 + "]",
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in oversized.items():
            Path(folder, "api").write_text(text)
            done = run(BINARY, "check", Path(folder, "api"), check=False, preexec_fn=cap_memory)
            expect(done.returncode == 1 and "error[limit]" in done.stderr, f"{name}: {done.stderr[:400]}")
    print(f"limits: {len(oversized)} oversized documents are refused within 1 GiB")


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


if __name__ == "__main__":
    samples()
    overlays()
    limits()
    real()
