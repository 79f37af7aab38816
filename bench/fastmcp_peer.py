"""FastMCP as its documentation sets it up: fastmcp_peer.py DOCUMENT.json API_URL [PORT]"""

import json
import sys
from pathlib import Path

import httpx2  # type: ignore[import-not-found, unused-ignore]
from fastmcp import FastMCP  # type: ignore[import-not-found, unused-ignore]

document, url, *port = sys.argv[1:]
server = FastMCP.from_openapi(json.loads(Path(document).read_text()), client=httpx2.AsyncClient(base_url=url))
server.run(show_banner=False, **({"transport": "http", "port": int(port[0]), "log_level": "error"} if port else {}))
