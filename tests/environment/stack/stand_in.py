"""Stands in for the grafana program: the same variables and routes, over our embedded Grafana.
It exercises the code that starts it, not the server itself."""

import os
import signal
from dataclasses import replace
from pathlib import Path

import yaml

from obsbench_environment.grafana import Grafana
from obsbench_environment.server import listen, serving
from obsbench_environment.stack.real.remote import RealServer
from obsbench_environment.wire import Response

# Nothing may rely on a server's own clock.
NOW = 2_000_000_000


def grafana():
    assert (
        os.environ["GF_ANALYTICS_REPORTING_ENABLED"]
        == os.environ["GF_UNIFIED_ALERTING_EXECUTE_ALERTS"]
        == "false"
    )
    provisioned = Path(os.environ["GF_PATHS_PROVISIONING"], "datasources", "stores.yaml")
    sources = yaml.safe_load(provisioned.read_text())["datasources"] if provisioned.exists() else []
    app = Grafana({one["uid"]: RealServer(None, int(one["url"].rpartition(":")[2])) for one in sources}, NOW)

    def answer(request):
        credential = request.headers.get("authorization", "")
        if request.path.startswith("/api/serviceaccounts") and credential.startswith("Basic"):
            return Response.of_json({"id": 2, "key": "glsa_token"})
        if request.path != "/api/health" and credential != "Bearer glsa_token":
            return Response.of_json({"message": "Unauthorized"}, 401)
        return app(
            replace(
                request,
                headers={k: v for k, v in request.headers.items() if k not in ("host", "content-length")},
            )
        )

    return answer


if __name__ == "__main__":
    with serving(grafana(), listen(int(os.environ["GF_SERVER_HTTP_PORT"]))):
        signal.pause()
