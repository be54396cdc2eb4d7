"""Helpers for tests that run jobs."""

import json
import re

from tests.scripted_model import call, is_test_message, say, tool_results
from tests.support import PACK, obsbench


def run_args(job, *args, task="request-count", k=1):
    return [
        "run",
        "--tasks-from",
        PACK,
        *(["--task", task] if task else []),
        "-k",
        k,
        "--job-dir",
        job,
        *args,
    ]


def run(job, *args, env=None, **options):
    return obsbench(*run_args(job, *args, **options), env=env)


def model_args(url, harness="mcp"):
    return ["--model", "scripted", "--api-base", url, "--harness", harness]


def read_all(job, pattern):
    return [json.loads(path.read_text()) for path in sorted(job.glob(pattern))]


def ledger(job):
    return [json.loads(line) for line in (job / "ledger.jsonl").read_text().splitlines()]


def solver(harness):
    """A model that answers `request-count` through the harness's own tools."""

    def script(request):
        if is_test_message(request):
            return say("OK")
        service = re.search(r"did (\S+) serve", str(request["messages"]))[1]
        query = f'round(sum(increase(http_requests_total{{service="{service}"}}[1h])))'
        if results := tool_results(request):
            pattern = r'"(\d+)"\]' if harness == "mcp" else r"(\d+)"
            return say(f'Done.\n```json\n{{"requests": {re.search(pattern, results[-1])[1]}}}\n```')
        if harness == "mcp":
            arguments = {
                "datasourceUid": "prometheus",
                "expr": query,
                "queryType": "instant",
                "endTime": "now",
            }
            return call("query_prometheus", arguments)
        if harness == "cli":
            return call("bash", {"command": f"promtool query instant $PROMETHEUS_URL '{query}'"})
        url = "$GRAFANA_URL/api/datasources/proxy/uid/prometheus/api/v1/query"
        command = f"curl -s {url} -d time=$(date +%s) --data-urlencode 'query={query}' | jq -r .data.result[0].value[1]"
        return call("bash", {"command": command})

    return script
