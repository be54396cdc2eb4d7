"""A Tempo that answers with the real one's recorded replies."""

from functools import cache

from obsbench_environment.wire import Response
from tests.conformance.cases import read_cases

WINDOW = (1773136800, 1773144000)
TRACE_ID = "17d55a7255c06d71627ce31c23f17009"


@cache
def cases():
    return [case for case in read_cases("tempo") if not case["headers"]]


def tempo(request):
    for case in cases():
        if (case["path"], case["params"].get("q", "")) == (request.path, request.param("q")):
            return Response.of_json(case["body"], case["status"])
    return Response.of_text(f"nothing recorded for {request.path} {request.param('q')}", 400)
