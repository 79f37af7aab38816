"""Creates, reads, pages through, uploads to and deletes records in a real Gitea, through its own document."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support import BINARY, Json, Stdio, expect, free_port, listening, run

SETTINGS = """[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
""" + "".join(f"[{section}]\nENABLED = false\n" for section in ("cron.update_checker", "actions", "mirror"))


@contextmanager
def gitea() -> Iterator[tuple[str, str]]:
    """Yields its URL and an administrator's token."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        Path(folder, "custom/conf").mkdir(parents=True)
        Path(folder, "custom/conf/app.ini").write_text(SETTINGS.format(port=port))
        # Gitea refuses to run as root, and another user may be unable to reach the program where it is.
        command = ["env", f"HOME={folder}", shutil.copy(shutil.which("gitea") or "gitea", folder), "-w", folder]
        if os.geteuid() == 0:
            run("chown", "-R", "nobody", folder)
            command = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "env", "USER=nobody", *command]
        user = [*command, "admin", "user"]
        run(*command, "migrate", cwd=folder)
        account = [
            "--username",
            "t",
            "--random-password",
            "--email",
            "t@example.invalid",
            "--must-change-password=false",
        ]
        run(*user, "create", "--admin", *account, cwd=folder)
        token = run(*user, "generate-access-token", "-u", "t", "--scopes", "all", "--raw", cwd=folder).stdout.split()[
            -1
        ]
        with listening(port, *command, "web", stdout=subprocess.DEVNULL, cwd=folder):
            yield f"http://127.0.0.1:{port}", token


def records(url: str, token: str) -> None:
    options = ["--allow", "destructive", "--base-url", f"{url}/api/v1", "--bearer-env", "TOKEN", "--expose", "tools"]
    server = Stdio([BINARY, "serve", f"{url}/swagger.v1.json", *options], {"TOKEN": token})
    repo = {"owner": "t", "repo": "notes"}

    def call(tool: str, arguments: Json) -> list[str]:
        result = server.call(tool, arguments)
        expect(not result["isError"], result)
        return [block["text"] for block in result["content"]]

    call("createCurrentUserRepo", {"body": {"name": "notes"}})
    for number in range(1, 6):
        call("issueCreateIssue", repo | {"body": {"title": f"Née & {number}"}})
    pages = [call("issueListIssues", repo | {"page": page, "limit": 2}) for page in (1, 2, 3)]
    titles = sorted(issue["title"] for body, _ in pages for issue in json.loads(body))
    expect(titles == [f"Née & {number}" for number in range(1, 6)], titles)
    expect('rel="next"' in pages[0][1] and "x-total-count: 5" in pages[0][1] and 'rel="next"' not in pages[2][1], pages)

    issue = repo | {"index": 1}
    call("issueEditIssue", issue | {"body": {"state": "closed"}})
    call("issueCreateIssueAttachment", issue | {"body": {"attachment": {"text": "twelve bytes", "filename": "a.txt"}}})
    stored = json.loads(call("issueGetIssue", issue)[0])
    expect(
        (stored["state"], stored["assets"][0]["name"], stored["assets"][0]["size"]) == ("closed", "a.txt", 12), stored
    )
    for delete, read, arguments in (("issueDelete", "issueGetIssue", issue), ("repoDelete", "repoGet", repo)):
        call(delete, arguments)
        expect("HTTP 404" in server.call(read, arguments)["content"][0]["text"], f"{delete} left its record")
    server.close()
    print("gitea: records are created, paged, edited, uploaded to and deleted")


if __name__ == "__main__":
    with gitea() as (address, secret):
        records(address, secret)
