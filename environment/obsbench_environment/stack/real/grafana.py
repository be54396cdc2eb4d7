"""Real Grafana. Its database takes seconds to create, so trials start from a saved one."""

import json
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from obsbench_environment.grafana import DATASOURCES
from obsbench_environment.grafana.alerting.ruler import provisioning_form
from obsbench_environment.grafana.bodies import Fields
from obsbench_environment.grafana.instance import FEATURE_TOGGLES
from obsbench_environment.grafana.recording import with_recording
from obsbench_environment.server import serving
from obsbench_environment.stack.parts import find_program
from obsbench_environment.stack.process import StackError, free_port
from obsbench_environment.stack.real.cache import Notes
from obsbench_environment.stack.real.remote import RealServer, started
from obsbench_environment.wire import Handler, Request

_QUERY = re.compile(r"/api/(ds/query|datasources/|v1/eval)|/apis/query")

SETTINGS = {
    "SERVER_HTTP_ADDR": "127.0.0.1",
    "LOG_MODE": "console",
    "LOG_LEVEL": "warn",
    # Rules are graded by replay. Evaluating them here could only make Grafana call a contact point.
    "UNIFIED_ALERTING_EXECUTE_ALERTS": "false",
    "FEATURE_TOGGLES_ENABLE": ",".join(FEATURE_TOGGLES),
    # So that they can be saved. They are run on the way to Prometheus, when their metric is read.
    "RECORDING_RULES_ENABLED": "true",
    "RECORDING_RULES_DEFAULT_DATASOURCE_UID": "prometheus",
    # Everything below would reach the internet.
    "ANALYTICS_ENABLED": "false",
    "ANALYTICS_REPORTING_ENABLED": "false",
    "ANALYTICS_CHECK_FOR_UPDATES": "false",
    "ANALYTICS_CHECK_FOR_PLUGIN_UPDATES": "false",
    "NEWS_NEWS_FEED_ENABLED": "false",
    "PLUGINS_PLUGIN_ADMIN_ENABLED": "false",
    "PLUGINS_PREINSTALL_DISABLED": "true",
    "PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED": "true",
    "SECURITY_DISABLE_GRAVATAR": "true",
    "SNAPSHOTS_EXTERNAL_ENABLED": "false",
}


def load(folder: Path) -> Notes:
    """Only the gateway holds the token, so no other process on the machine can change Grafana."""
    password = secrets.token_urlsafe()
    with _run(folder, {"SECURITY_ADMIN_PASSWORD": password}) as server:
        server.http.auth = ("admin", password)
        account = server.ask(
            Request.with_json("POST", "/api/serviceaccounts", {"name": "agent", "role": "Admin"})
        )
        path = f"/api/serviceaccounts/{account['id']}/tokens"
        return {"token": server.ask(Request.with_json("POST", path, {"name": "gateway"}))["key"]}


@contextmanager
def start(folder: Path, notes: Notes, store_urls: Mapping[str, str]) -> Iterator[RealServer]:
    stores: dict[str, Handler] = {}
    with (
        serving(lambda request: stores["prometheus"](request)) as recorded,
        _with_datasources(folder, notes, {**store_urls, "prometheus": recorded}) as server,
    ):
        doors = {uid: RealServer(server.process, urlsplit(url).port or 0) for uid, url in store_urls.items()}
        stores |= with_recording(doors, _RecordingRules(server))
        try:
            yield server
        finally:
            for door in doors.values():
                door.http.close()


class _RecordingRules:
    """Asks Grafana again only after a request that may have changed a rule."""

    def __init__(self, server: RealServer) -> None:
        self._server = server
        self._writes = self._read_after = 0
        self._rules: list[dict[str, Any]] = []
        server.http.hooks["response"].append(self._note)

    def _note(self, reply: requests.Response, **options: object) -> None:
        self._writes += reply.request.method != "GET" and not _QUERY.match(reply.request.path_url)

    def __call__(self) -> list[dict[str, Any]]:
        if (writes := self._writes) != self._read_after:
            folders = self._server.ask(Request.get("/api/ruler/grafana/api/v1/rules"))
            rules = (rule for groups in folders.values() for group in groups for rule in group["rules"])
            self._rules = [
                provisioning_form(Fields(rule), None) | {"interval": rule["grafana_alert"]["intervalSeconds"]}
                for rule in rules
                if rule["grafana_alert"].get("record")
            ]
            self._read_after = writes
        return self._rules


@contextmanager
def _with_datasources(folder: Path, notes: Notes, store_urls: Mapping[str, str]) -> Iterator[RealServer]:
    kept = ("uid", "name", "type", "access", "isDefault", "jsonData")
    sources = [
        {**{key: one[key] for key in kept}, "url": store_urls[one["uid"]], "editable": False}
        for one in DATASOURCES
    ]
    (folder / "provisioning" / "datasources").mkdir(parents=True)
    (folder / "provisioning" / "datasources" / "stores.yaml").write_text(
        json.dumps({"apiVersion": 1, "datasources": sources})
    )
    with _run(folder, {}) as server:
        server.http.headers["authorization"] = f"Bearer {notes['token']}"
        server.process.wait_until(
            lambda: all(server(Request.get(f"/api/datasources/uid/{uid}")).ok for uid in store_urls), 60
        )
        yield server


def _run(folder: Path, more: Mapping[str, str]) -> AbstractContextManager[RealServer]:
    port, program = free_port(), find_program("grafana")
    # A download keeps its assets beside bin/; Grafana's packages and image keep them here.
    homes = (Path(program).resolve().parent.parent, Path("/usr/share/grafana"))
    home = next((one for one in homes if (one / "conf" / "defaults.ini").exists()), None)
    if home is None:
        raise StackError(f"Grafana's conf/defaults.ini is in neither {homes[0]} nor {homes[1]}")
    paths = {
        f"PATHS_{name.upper()}": str(folder / name) for name in ("data", "logs", "plugins", "provisioning")
    }
    settings = {**SETTINGS, **paths, **more, "SERVER_HTTP_PORT": str(port)}
    env = {f"GF_{name}": value for name, value in settings.items()}
    return started([program, "server", f"--homepath={home}"], env, folder, port, "/api/health")
