import math
from dataclasses import replace
from typing import Any

from typer import Exit

from obsbench_environment.stack.embedded import world_stores
from obsbench_environment.stack.parts import real_parts
from obsbench_environment.stack.stack import Stack
from obsbench_environment.wire import Response
from scripts.benchmarks.mixes import LANGUAGES, PROXY, mix


def agreement(stack: str = "real") -> None:
    """Send the query mixes to the embedded and the real stores, and exit 1 if any answers differ."""
    stores, asked, differing = world_stores("healthy", 1, 0), 0, 0
    with Stack(stores) as embedded, Stack(stores, stack=stack) as real:
        for store in LANGUAGES.keys() & real_parts(stack):
            for line, request in mix(store, stores.telemetry.now):
                request = replace(request, path=f"{PROXY}/{store}{request.path}")
                ours, theirs = _values(embedded(request)), _values(real(request))
                asked += 1
                if ours.keys() != theirs.keys() or not all(_same(ours[key], theirs[key]) for key in ours):
                    differing += 1
                    print(f"{store} differs on: {line}")
    print(f"{asked - differing} of {asked} answers agree")
    raise Exit(bool(differing))


def _same(ours: float, theirs: float) -> bool:
    return math.isclose(ours, theirs, rel_tol=1e-6, abs_tol=1e-9) or (math.isnan(ours) and math.isnan(theirs))


def _values(reply: Response) -> dict[Any, float]:
    """Each point or line under a key of its own. Which traces a limited search returns is left out."""
    if not reply.ok:
        return {"status": reply.status}
    body = reply.json()
    if "data" not in body:
        return {"traces": len(body.get("traces", ()))} | {
            (str(sorted(series.get("labels", ()), key=str)), point["timestampMs"]): point["value"]
            for series in body.get("series", ())
            for point in series.get("samples", ())
            if point.get("value")
        }
    result = body["data"]["result"]
    if body["data"]["resultType"] == "streams":
        return {tuple(entry[:2]): 1 for stream in result for entry in stream["values"]}
    return {
        (str(sorted(series["metric"].items())), float(time)): float(value)
        for series in result
        for time, value in series.get("values") or [series["value"]]
    }
