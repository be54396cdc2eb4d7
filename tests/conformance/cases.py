"""Requests with the answers that the real stores gave on `snapshot/`, a small and awkward data set.

Each store has a file, STORE.jsonl.gz, and each of its lines is a case.
"""

import gzip
import json
from dataclasses import replace
from pathlib import Path

from obsbench_environment.wire import Request, Response
from tests.conformance.answers import mismatch

FOLDER = Path(__file__).parent
SNAPSHOT = FOLDER / "snapshot"


def read_cases(store):
    with gzip.open(FOLDER / f"{store}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def write_cases(store, cases):
    """The same cases give the same bytes."""
    text = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    (FOLDER / f"{store}.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def add_cases(store, new):
    """A request that is there already gets the new answer."""
    write_cases(store, {str(request_of(case)): case for case in [*read_cases(store), *new]}.values())


def case_of(request, reply):
    try:
        body = reply.json()
    except ValueError:
        body = reply.text
    if isinstance(body, dict) and isinstance(body.get("data"), dict):
        body["data"].pop("stats", None)
    params = {name: request.param_list(name) for name, _ in request.params}
    return {
        "path": request.path,
        "params": {name: values if len(values) > 1 else values[0] for name, values in params.items()},
        "headers": dict(request.headers),
        "status": reply.status,
        "body": body,
    }


def request_of(case):
    headers = {name.lower(): value for name, value in case["headers"].items()}
    return replace(Request.get(case["path"], case["params"]), headers=headers)


def reply_of(case):
    render = Response.of_text if isinstance(case["body"], str) else Response.of_json
    return render(case["body"], case["status"])


def mismatches(store, handler):
    """One line for each case that the handler answers differently."""
    asked = [(case, request_of(case)) for case in read_cases(store)]
    assert asked, f"no recorded cases for {store}"
    problems = [(case, mismatch(store, request, reply_of(case), handler(request))) for case, request in asked]
    return [f"{case['path']} {case['params']}: {problem}" for case, problem in problems if problem]
