"""An https API under a private authority, and nginx demanding a client certificate. It needs Linux."""

import os
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support import BINARY, HERE, api, expect, free_port, nginx, run

DOCUMENT = """openapi: 3.1.0
info: {title: Guarded, version: "1"}
servers: [{url: /}]
security: [{certificate: []}]
components: {securitySchemes: {certificate: {type: mutualTLS}}}
paths: {/who: {get: {operationId: who}}}
"""
NEW = ["openssl", "req", "-x509", "-nodes", "-days", "1"]
RSA = ["-newkey", "rsa:2048"]
CURVE = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]


def issue(folder: Path, name: str, key: list[str]) -> None:
    """Writes NAME.pem and NAME.key, signed by the folder's authority."""
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    files = ["-CA", "ca.pem", "-CAkey", "ca.key", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    run(*NEW, *key, "-subj", f"/CN={name}", *leaf, *files, cwd=folder)


@contextmanager
def authority() -> Iterator[tuple[Path, ssl.SSLContext]]:
    """Gives a folder with an authority and the API's certificate, and a server's context for that."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        run(*NEW, *RSA, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.pem", cwd=folder)
        issue(folder, "api", RSA)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "api.pem", folder / "api.key")
        yield folder, tls


@contextmanager
def private_api() -> Iterator[tuple[str, dict[str, str]]]:
    """Gives the API's URL, and the variable that names its authority."""
    with authority() as (folder, tls), api(lambda exchange: exchange.reply(200, b'"trusted"'), tls) as url:
        yield url, {"SSL_CERT_FILE": f"{folder}/ca.pem"}


def private_authority() -> None:
    with private_api() as (url, variable):
        call = [BINARY, "call", HERE / "conformance.yaml", "test_simple_text", "--base-url", url]
        refusal = run(*call, check=False).stderr
        expect("TLS handshake failed" in refusal and "--ca-cert" in refusal, refusal)
        expect("trusted" in run(*call, env=os.environ | variable).stdout, "no reply under SSL_CERT_FILE")
        expect("trusted" in run(*call, "--ca-cert", variable["SSL_CERT_FILE"]).stdout, "no reply under --ca-cert")
    print("certificates: a private authority is refused until --ca-cert or SSL_CERT_FILE names it")


def authority_as_server() -> None:
    with authority() as (folder, _):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "ca.pem", folder / "ca.key")
        with api(lambda exchange: exchange.reply(200, b'"trusted"'), tls) as url:
            call = [BINARY, "call", HERE / "conformance.yaml", "test_simple_text", "--base-url", url]
            refusal = run(*call, "--ca-cert", folder / "ca.pem", check=False).stderr
    expect("basicConstraints=CA:FALSE" in refusal, refusal)
    print("certificates: a server whose certificate is marked as an authority's is refused, with the remedy")


def write_clients(folder: Path) -> None:
    issue(folder, "ann", RSA)
    issue(folder, "bob", CURVE)
    # Kubernetes and Docker write keys in the older forms.
    run("openssl", "pkey", "-in", "ann.key", "-traditional", "-out", "ann.old", cwd=folder)
    run("openssl", "pkey", "-in", "bob.key", "-traditional", "-out", "bob.old", cwd=folder)
    run("openssl", "pkey", "-in", "ann.key", "-aes128", "-passout", "pass:word", "-out", "ann.locked", cwd=folder)
    # Without extensions, as most guides have it, openssl 3.0 makes a certificate of version 1.
    run("openssl", "req", "-new", "-key", "ann.key", "-subj", "/CN=cy", "-out", "cy.csr", cwd=folder)
    run("openssl", "x509", "-req", "-in", "cy.csr", "-CA", "ca.pem", "-CAkey", "ca.key", "-out", "cy.pem", cwd=folder)
    both = (folder / "bob.pem").read_text() + (folder / "bob.key").read_text()
    (folder / "notepad.pem").write_text(both, encoding="utf-8-sig", newline="\r\n")


def behind_nginx(folder: Path) -> None:
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    server = f"""server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate {folder}/api.pem; ssl_certificate_key {folder}/api.key;
        ssl_client_certificate {folder}/ca.pem; ssl_verify_client on; default_type text/plain;
        location /who {{ return 200 $ssl_client_s_dn; }}
        location /api.yaml {{ return 200 '{DOCUMENT}'; }}
    }}"""
    call = [BINARY, "call", "api.yaml", "who", "--strict", "--base-url", url, "--ca-cert", "ca.pem"]
    with nginx(folder, port, server):
        for files, wanted in [
            (["ann.pem", "ann.key"], "CN=ann"),
            (["ann.pem", "ann.old"], "CN=ann"),
            (["bob.pem", "bob.old"], "CN=bob"),
            (["cy.pem", "ann.key"], "CN=cy"),
            (["notepad.pem"], "CN=bob"),
            ([], "No required SSL certificate"),
            (["ann.pem", "bob.key"], "does not belong"),
            (["ann.pem", "ann.locked"], "encrypted key"),
            (["ann.pem"], "has no private key"),
            (["ann.key"], "has no certificate"),
            (["gone.pem"], "--client-cert names gone.pem, which cannot be read"),
        ]:
            flags = [f"--client-{kind}={file}" for kind, file in zip(("cert", "key"), files, strict=False)]
            done = run(*call, *flags, cwd=folder, check=False)
            expect(wanted in done.stdout + done.stderr, (files, done.stdout, done.stderr))
            expect((done.returncode == 0) == wanted.startswith("CN="), (files, done.returncode))
        certificates = ["--ca-cert", "ca.pem", "--client-cert", "notepad.pem"]
        run(BINARY, "init", f"{url}/api.yaml", *certificates, cwd=folder)
        done = run(BINARY, "call", "oas-mcp.toml", "who", *certificates, cwd=folder)
        expect("CN=bob" in done.stdout, done.stdout)
    print("certificates: nginx takes a client certificate in each usual form, for the document and for calls")


def refused_in_the_handshake(folder: Path, tls: ssl.SSLContext) -> None:
    tls.load_verify_locations(folder / "ca.pem")
    tls.verify_mode = ssl.CERT_REQUIRED
    with api(lambda exchange: exchange.reply(200), tls) as url:
        call = [BINARY, "call", "api.yaml", "who", "--base-url", url, "--ca-cert", "ca.pem"]
        refusal = run(*call, cwd=folder, check=False).stderr
        expect("Nothing was sent" in refusal and "--client-cert" in refusal, refusal)
    print("certificates: a handshake that fails for want of one names the flag")


if __name__ == "__main__":
    private_authority()
    authority_as_server()
    with authority() as (the_folder, context):
        (the_folder / "api.yaml").write_text(DOCUMENT)
        write_clients(the_folder)
        behind_nginx(the_folder)
        refused_in_the_handshake(the_folder, context)
