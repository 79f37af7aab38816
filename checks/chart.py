"""Lints and renders the Helm chart, and runs each rendered command line and environment against the binary."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import yaml
from support import BINARY, ROOT, Exchange, Json, api, expect, fetch, free_port, http_call, listening, run

DOCUMENT = 'openapi: 3.1.0\ninfo: {title: "{{ no: template }}"}\npaths: {/x: {post: {operationId: op}}}\n'
SECRETS = {("mcp", "token"): "caller-token", ("api", "key"): "api-token"}


def answer(exchange: Exchange) -> None:
    is_ours = exchange.headers["authorization"] == "Bearer api-token"
    exchange.reply(200, DOCUMENT.encode() if exchange.command == "GET" else json.dumps(f"ours: {is_ours}").encode())


def helm(verb: str, values: Json, check: bool = True) -> subprocess.CompletedProcess[str]:
    release = ["pets", "--namespace", "tools"] if verb == "template" else ["--strict"]
    return run(
        "helm",
        verb,
        *release,
        ROOT / "chart",
        "--kube-version",
        "1.33.0",
        "-f",
        "-",
        input=json.dumps(values),
        check=check,
    )


def serve(values: Json) -> str:
    """Calls a tool of the rendered server, and returns the checksum on which pods restart."""
    helm("lint", values)
    objects = {each["kind"]: each for each in yaml.safe_load_all(helm("template", values).stdout)}
    expect(set(objects) == {"ConfigMap", "Deployment", "PodDisruptionBudget", "Service"}, set(objects))
    pod = objects["Deployment"]["spec"]["template"]
    (container,) = pod["spec"]["containers"]
    port, metrics = free_port(), free_port()
    with tempfile.TemporaryDirectory() as folder:

        def local(text: str) -> str:
            """The pod's mounts and ports, on this machine."""
            for mount in container["volumeMounts"]:
                text = text.replace(mount["mountPath"], folder)
            return text.replace("0.0.0.0:8000", f"127.0.0.1:{port}").replace("0.0.0.0:9090", f"127.0.0.1:{metrics}")

        def value(variable: Json) -> str:
            secret = variable.get("valueFrom", {}).get("secretKeyRef")
            return SECRETS[secret["name"], secret["key"]] if secret else local(variable["value"])

        for name, text in objects["ConfigMap"]["data"].items():
            Path(folder, name).write_text(text)
        variables = {variable["name"]: value(variable) for variable in container["env"]}
        with listening(port, BINARY, *map(local, container["args"]), env=variables, stderr=subprocess.DEVNULL):
            url, probe = f"http://127.0.0.1:{port}", container["readinessProbe"]["httpGet"]["path"]
            expect(fetch(url + probe, headers={"host": "10.1.2.3:8000"})[0] == 200, "the probe fails")
            for host in ("pets-oas-mcp", "pets-oas-mcp.tools.svc.cluster.local:80", "mcp.example.com"):
                expect("ours: True" in http_call(f"{url}/mcp", "caller-token", "op", {}, host)[1], f"no call as {host}")
            refusals = [
                http_call(f"{url}/mcp", "caller-token", "op", {}, "other.example"),
                http_call(f"{url}/mcp", "no", "op", {}),
            ]
            expect([status for status, _ in refusals] == [403, 401], refusals)
            expect('oas_mcp_calls_total{tool="op"} 3' in fetch(f"http://127.0.0.1:{metrics}/metrics")[1], "no metrics")
    return str(pod["metadata"]["annotations"]["checksum/config"])


def main() -> None:
    with api(answer) as url:
        values = {
            "image": {"repository": "example.com/oas-mcp"},
            "baseUrl": url,
            "publicHosts": ["mcp.example.com"],
            "extraArgs": ["--bearer-env", "KEY"],
            "secretEnv": {"OAS_MCP_TOKEN": {"name": "mcp", "key": "token"}, "KEY": {"name": "api", "key": "key"}},
        }
        policy = 'version = 1\nallow = "write"\n'
        inline = {"document": {"inline": DOCUMENT}, "policy": policy}
        variants: list[Json] = [
            {"document": {"url": f"{url}/openapi.yaml"}, "allow": "write"},
            inline,
            inline | {"policy": policy + "# edited"},
            inline | {"document": {"inline": DOCUMENT + "# edited"}},
            {"policy": policy + f'document = "{url}/openapi.yaml"'},
        ]
        expect(len({serve(values | variant) for variant in variants}) == len(variants), "a change would restart no pod")
    mistakes: list[tuple[Json, str]] = [
        ({}, "give document"),
        (inline | {"secretEnv": {}}, "callers must"),
        (inline | {"transport": "sse"}, "replicas=1"),
    ]
    for mistake, message in mistakes:
        expect(message in helm("template", values | mistake, check=False).stderr, f"{mistake} is rendered")
    for timeout, flags in [({}, []), ({"timeoutSeconds": 90}, ["--timeout=90"])]:
        rendered = helm("template", values | inline | timeout).stdout
        expect(re.findall(r"--timeout=\w+", rendered) == flags, "only a stated timeout may override the policy's")
    documented = (ROOT / "docs/deployment.md").read_text().split("```yaml")[1].split("```")[0]
    expect("--oauth-issuer=https://login.example.com" in helm("template", yaml.safe_load(documented)).stdout, "docs")
    print(f"chart: {len(variants)} renderings lint and serve, and {len(mistakes)} mistakes are refused")


if __name__ == "__main__":
    main()
