"""The part of the Hugging Face Hub's API that huggingface-hub uses to commit, on loopback."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "stand-in-token"
LARGE_FILES = (".gz", ".parquet")


@dataclass
class Repo:
    files: dict = field(default_factory=dict)
    commits: list = field(default_factory=list)
    # Each one's title, and the files as they would be after merging it.
    pull_requests: list = field(default_factory=list)
    sdk: str | None = None


class Hub:
    def __init__(self):
        self.url, self.repos, self.blobs, self.requests = "", {}, {}, []

    def answer(self, method, target, headers, body):
        self.requests.append((target, headers["user-agent"]))
        path, _, query = target.partition("?")
        if method == "PUT":
            self.blobs[hashlib.sha256(body).hexdigest()] = body
            return 200, {}
        if headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {"error": "Invalid credentials in Authorization header"}
        if path == "/api/validate-yaml":
            return 200, {}
        if path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['type']}s/{asked['organization']}/{asked['name']}"
            status = 409 if name in self.repos else 200
            self.repos.setdefault(name, Repo(sdk=asked.get("sdk")))
            return status, {"url": f"{self.url}/{name}"}
        if path.endswith(".git/info/lfs/objects/batch"):
            upload = {"actions": {"upload": {"href": f"{self.url}/blob"}}}
            objects = json.loads(body)["objects"]
            return 200, {"objects": [one | ({} if one["oid"] in self.blobs else upload) for one in objects]}
        name, action = re.fullmatch(r"/api/(\w+/[^/]+/[^/]+)/(\w+)/main", path).groups()
        if (repo := self.repos.get(name)) is None:
            return 404, {"error": "Repository not found"}
        if action == "revision":
            return 200, {"id": name.partition("/")[2], "sha": "0" * 40}
        if action == "tree":
            return 200, [
                {"type": "file", "path": file, "size": len(content), "oid": _oid(file, content)}
                for file, content in repo.files.items()
            ]
        if action == "preupload":
            return 200, {"files": [_upload_mode(repo, one["path"]) for one in json.loads(body)["files"]]}
        return self._commit(
            name, repo, [json.loads(line) for line in body.splitlines()], "create_pr=1" in query
        )

    def _commit(self, name, repo, lines, as_pull_request):
        files, title = dict(repo.files), lines[0]["value"]["summary"]
        for line in lines[1:]:
            value = line["value"]
            if line["key"] == "deletedFile":
                del files[value["path"]]
            else:
                large = line["key"] == "lfsFile"
                files[value["path"]] = (
                    self.blobs[value["oid"]] if large else base64.b64decode(value["content"])
                )
        if as_pull_request:
            repo.pull_requests.append((title, files))
        else:
            repo.files = files
            repo.commits.append(title)
        return 200, {
            "commitUrl": f"{self.url}/{name}/commit/{'1' * 40}",
            "commitOid": "1" * 40,
            "pullRequestUrl": f"{self.url}/{name}/discussions/{len(repo.pull_requests)}",
        }


def _oid(path, content):
    if path.endswith(LARGE_FILES):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def _upload_mode(repo, path):
    return {
        "path": path,
        "uploadMode": "lfs" if path.endswith(LARGE_FILES) else "regular",
        "shouldIgnore": False,
        "oid": _oid(path, repo.files[path]) if path in repo.files else None,
    }


@contextmanager
def hub_stand_in(monkeypatch):
    """Points the client at the stand-in, and at LFS for large files, since it has no Xet storage."""
    from huggingface_hub import constants

    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers["content-length"] or 0))
            status, reply = hub.answer(self.command, self.path, self.headers, body)
            data = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = answer

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        hub.url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", "/nonexistent/token")
        try:
            yield hub
        finally:
            server.shutdown()
