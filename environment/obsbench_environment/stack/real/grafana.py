"""Real Grafana. Its database takes seconds to create, so trials start from a saved one."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from obsbench_environment.grafana import DATASOURCES
from obsbench_environment.stack.parts import find_program
from obsbench_environment.stack.process import StackError, free_port
from obsbench_environment.stack.real.cache import Notes
from obsbench_environment.stack.real.remote import RealServer, started
from obsbench_environment.wire import Request

SETTINGS = {
    "SERVER_HTTP_ADDR": "127.0.0.1",
    "LOG_MODE": "console",
    "LOG_LEVEL": "warn",
    # Rules are graded by replay. Evaluating them here could only make Grafana call a contact point.
    "UNIFIED_ALERTING_EXECUTE_ALERTS": "false",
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
