"""A query as the plugins receive it, and the datasources that it can be sent to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from obsbench_environment.grafana.bodies import Fields, Json, as_list, as_object, as_text
from obsbench_environment.grafana.datasources import DATASOURCES, store_of
from obsbench_environment.wire import Handler, HttpError, Request, Response

EXPRESSION_UIDS = ("__expr__", "-100")
MAX_QUERIES = 100

type Record = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Query:
    """`source` is the datasource's record, or None for an expression."""

    ref_id: str
    source: Record | None
    model: Fields
    start_ms: int
    end_ms: int

    @property
    def range_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def interval_ms(self) -> int:
        return max(int(min(self.model.number("intervalMs", 1000), 2**42)), 0)

    @property
    def max_data_points(self) -> int:
        return max(int(self.model.number("maxDataPoints", 100)), 0) or 1500


@dataclass(frozen=True, slots=True)
class Sources:
    stores: Mapping[str, Handler]
    records: Sequence[Record] = DATASOURCES

    @classmethod
    def behind(cls, grafana: Handler) -> "Sources":
        """The datasources of any Grafana, reached through its proxy."""

        def door(uid: str) -> Handler:
            prefix = f"/api/datasources/proxy/uid/{uid}"
            return lambda request: grafana(replace(request, path=prefix + request.path))

        records = as_list(ask(grafana, Request.get("/api/datasources")))
        return cls({record["uid"]: door(record["uid"]) for record in records}, records)

    def find(self, uid: str) -> Record | None:
        """None stands for the expression engine."""
        if uid in EXPRESSION_UIDS:
            return None
        for record in self.records:
            if record["uid"] == uid:
                return record
        raise HttpError(404, "Data source not found")

    def store(self, record: Record) -> Handler:
        return store_of(self.stores, record)


def no_plugin(kind: str) -> HttpError:
    """Only a datasource that an agent added can be of another type, and it leads nowhere."""
    return HttpError(502, f"the {kind} data source cannot be reached")


def ask(store: Handler, request: Request) -> Any:
    """The JSON of a store's reply. A refusal is raised with the store's status and words."""
    reply = store(request)
    if not reply.ok:
        raise HttpError(reply.status, refusal_text(reply))
    try:
        return reply.json()
    except orjson.JSONDecodeError:
        raise HttpError(502, f"the data source did not answer with JSON: {reply.text[:200]}") from None


def refusal_text(reply: Response) -> str:
    try:
        body: Json = as_object(reply.json())
    except orjson.JSONDecodeError:
        body = {}
    parts = [as_text(body.get("errorType")), as_text(body.get("error") or body.get("message"))]
    return ": ".join(filter(None, parts)) or reply.text.strip() or f"status {reply.status}"
