"""The sampled requests as Tempo stored them: a client span and a server span for each call."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from obsbench_environment.arrays import array_of
from obsbench_environment.telemetry.columns import (
    AttributeColumns,
    AttributeValue,
    Scope,
    SpanEvents,
    SpanLinks,
    Traces,
)
from obsbench_environment.telemetry.text import coded

from ..chance import Column, Ints, scramble
from ..effects import ClockSkew
from ..requests.attempts import INHERITED, Requests, number
from ..system import Component, Operation, System
from ..timeline.pods import Pod, PodFilter
from .fields import Clock, Fields
from .grouping import groups
from .logs.writer import CLUSTER
from .protocols import grpc_code, span_name
from .templates import Composer
from .wording import as_caller_sees, stack_trace

# A client is one above a server, and a producer one below a consumer.
_SERVER, _CONSUMER = 2, 5
_ERROR = 2
_SCOPES = {
    "go": Scope("go.opentelemetry.io/contrib/instrumentation", "0.37.0"),
    "java": Scope("io.opentelemetry.javaagent", "1.21.0"),
    "python": Scope("opentelemetry.instrumentation", "0.36b0"),
    "nodejs": Scope("@opentelemetry/auto-instrumentations-node", "0.36.0"),
}


def build_traces(requests: Requests) -> Traces:
    return _Spans(requests).traces()


def _is_http(component: Component) -> bool:
    return component.kind in ("service", "third-party") and not component.is_grpc


def _is_store(component: Component) -> bool:
    return component.kind in ("database", "cache")


def _is_messaging(component: Component) -> bool:
    return component.kind in ("queue", "worker")


def _client_ids(call_ids: Column) -> Column:
    """A call has a span on each side, and the server's has the call's own id."""
    return scramble(call_ids, 1)


class _Spans:
    """Span i is the client's or the server's side of the call `row[i]`."""

    def __init__(self, requests: Requests) -> None:
        self.requests, self.calls, self.system = requests, requests.calls, requests.load.system
        self.operations = [(op, self.system.components[op.role]) for op in self.system.operations.values()]
        calls, sampled, epoch_ns = self.calls, requests.sampled, requests.load.period.start * 10**9
        traced = np.array([one.is_app and "traces" not in one.lacks for _, one in self.operations])
        parent, op, root, began = (
            column.take(sampled) for column in (calls.parent, requests.op, calls.root, calls.start)
        )
        clients, servers = (
            np.flatnonzero(parent >= 0),
            np.flatnonzero(traced.take(op) & calls.reached.take(sampled)),
        )
        # Each span's place in `sampled`.
        place = np.concatenate([clients, servers])
        arrived = began[servers] + calls.wait.take(sampled[servers])
        start = np.concatenate([began[clients], arrived])
        end = np.concatenate(
            [began[clients] + calls.seen.take(sampled[clients]), arrived + calls.took.take(sampled[servers])]
        )
        start_us = (start * 1e6).astype(np.int64)
        # Traces go in order of their start, and so do the spans of each.
        tops = servers[parent[servers] < 0]
        tops = tops[np.argsort(began[tops], kind="stable")]
        self.roots = root[tops]
        rank = np.zeros(len(requests.roots.request), np.int64)
        rank[self.roots] = np.arange(len(self.roots))
        trace = rank.take(root.take(place))
        since_start = start_us - (began[tops] * 1e6).astype(np.int64).take(trace)
        order = np.argsort(trace << 36 | since_start, kind="stable")
        place, self.client = place.take(order), order < len(clients)
        self.offsets = np.concatenate([[0], np.cumsum(np.bincount(trace))])
        self.start_ns = start_us.take(order) * 1000 + epoch_ns
        self.end_ns = (end.take(order) * 1e6).astype(np.int64) * 1000 + epoch_ns
        self.row, self.root, self.parent = sampled.take(place), root.take(place), parent.take(place)
        self.op = op.take(place).astype(np.intp)
        batch = requests.batch_of(sampled)
        self.attempt = np.array([one.attempt for one in requests.batches]).take(batch.take(place))
        ids = requests.call_ids(sampled)
        callers = ids.take(np.searchsorted(sampled, np.maximum(parent, 0)), mode="clip")
        self.span_id = np.where(self.client, _client_ids(ids).take(place), ids.take(place))
        self.parent_id = np.where(self.client, callers.take(place), _client_ids(ids).take(place))
        self.parent_id[self.parent < 0] = 0
        self.pod = calls.pod.take(np.where(self.client, self.parent, self.row))
        for skew in requests.load.timeline.effects_of(ClockSkew):
            skewed = np.isin(
                self.pod, requests.load.fleet.matching(skew.where.target, PodFilter.of(skew.where))
            )
            for times in (self.start_ns, self.end_ns):
                times[skewed] += round(skew.seconds * 1e6) * 1000
        self.failure = np.where(
            self.client, calls.result.take(self.row), calls.outcome.take(self.row)
        ).astype(np.intp)
        self.http_status = requests.statuses.astype(np.int64).take(self.failure)
        # As OpenTelemetry has it, a 4xx is an error to the client but not to the server.
        self.failed = np.flatnonzero(self.http_status >= 500 - 100 * self.client)

    def traces(self) -> Traces:
        requests, system, client = self.requests, self.system, self.client
        used = np.bincount(self.pod) > 0
        resource = (np.cumsum(used, dtype=np.int32) - 1).take(self.pod)
        pods = [requests.load.fleet.pods[index] for index in np.flatnonzero(used).tolist()]
        scopes = [list(_SCOPES).index(system.components[pod.role].technology) for pod in pods]
        status = np.zeros(len(client), np.int8)
        status[self.failed] = _ERROR
        kind = np.where(self._where(_is_messaging), np.int8(_CONSUMER) - client, np.int8(_SERVER) + client)
        error_type, status_message, events = self._errors()
        return Traces(
            trace_ids=requests.trace_ids(self.roots),
            offsets=self.offsets,
            span_id=self.span_id,
            parent_id=self.parent_id,
            name=self._by_op(lambda op, _: span_name(system, op)),
            kind=kind,
            start_ns=self.start_ns,
            end_ns=self.end_ns,
            status=status,
            status_message=status_message,
            attributes=[*self._attributes(), ("error.type", error_type)],
            resource=resource,
            resources=[_resource(system, pod) for pod in pods],
            scope=np.array(scopes, np.int32).take(resource),
            scopes=list(_SCOPES.values()),
            events=events,
            links=self._links(),
        )

    def _where(self, test: Callable[[Component], bool]) -> Column:
        return np.asarray(np.array([test(one) for _, one in self.operations]).take(self.op, mode="wrap"))

    def _by_op(
        self, text: Callable[[Operation, Component], str | None], side: bool | None = None
    ) -> pa.Array:
        """With a `side`, only for client spans or only for server spans."""
        texts, nothing = [text(*one) for one in self.operations], [None] * len(self.operations)
        if side is None:
            return coded(texts, self.op)
        return coded([*nothing, *texts] if side else [*texts, *nothing], self.op + self.client * len(texts))

    def _labelled(self, prefix: str, what: str, only: Column) -> pa.Array:
        numbers, index = np.unique(
            number(self.requests.roots, self.root[only], what, self.requests.load), return_inverse=True
        )
        codes = np.zeros(len(only), np.int32)
        codes[only] = index
        labels = pc.binary_replace_slice(array_of(numbers).cast(pa.string()), 0, 0, prefix)
        return pa.DictionaryArray.from_arrays(array_of(codes, only), labels, safe=False)

    def _attributes(self) -> AttributeColumns:
        calls, roots, system, client = self.calls, self.requests.roots, self.system, self.client
        answered = ~client | (calls.reached.take(self.row) & (self.failure != 1))
        grpc_numbers = np.array([grpc_code(code)[1] for code in self.requests.statuses.tolist()])
        top, consuming = self.parent < 0, self._where(lambda one: one.kind == "worker")
        tenant = np.where(client, len(system.tenants), roots.tenant.take(self.root))
        # An integer, since Tempo may not match a float attribute against the `> 500` that people write.
        wait_ms = np.rint(calls.wait.take(self.row) * 1000).astype(np.int64)
        reads = np.array([op.miss > 0 for op, _ in self.operations]).take(self.op) & (self.failure == 0)
        words, tagged = system.vocabulary, ~client & self._where(lambda one: one.tags_transaction)
        return [
            ("http.request.method", self._by_op(lambda op, one: op.method if _is_http(one) else None)),
            ("http.route", self._by_op(lambda op, one: op.route if _is_http(one) else None, side=False)),
            ("http.response.status_code", array_of(self.http_status, self._where(_is_http) & answered)),
            ("rpc.system", self._by_op(lambda op, one: "grpc" if one.is_grpc else None)),
            ("rpc.service", self._by_op(lambda op, one: op.method if one.is_grpc else None)),
            ("rpc.method", self._by_op(lambda op, one: op.route if one.is_grpc else None)),
            (
                "rpc.grpc.status_code",
                array_of(grpc_numbers.take(self.failure), self._where(lambda one: one.is_grpc)),
            ),
            ("db.system", self._by_op(lambda op, one: one.technology if _is_store(one) else None)),
            ("db.operation", self._by_op(lambda op, one: op.method if _is_store(one) else None)),
            ("db.statement", self._by_op(lambda op, one: op.statement or None)),
            ("db.pool.wait_ms", array_of(wait_ms, self._where(lambda one: one.is_pooled))),
            ("cache.hit", array_of(~calls.missed.take(self.row), reads)),
            ("messaging.system", self._by_op(lambda op, one: "kafka" if _is_messaging(one) else None)),
            (
                "messaging.destination.name",
                self._by_op(lambda op, one: system.topic if _is_messaging(one) else None),
            ),
            (
                "messaging.kafka.partition",
                array_of(roots.partition.take(self.root).astype(np.int64), consuming),
            ),
            ("messaging.kafka.offset", array_of(roots.offset.take(self.root).astype(np.int64), consuming)),
            ("peer.service", self._by_op(lambda op, one: one.name, side=True)),
            ("server.address", self._by_op(lambda op, one: system.address(op.role), side=True)),
            ("retry.attempt", array_of(self.attempt, client & (self.attempt > 0))),
            ("tenant.id", coded([*system.tenants, None], tenant)),
            ("user.id", self._labelled("u", "user", top & ~consuming)),
            (f"{words.transaction}.id", self._labelled(words.transaction_prefix, "order", tagged)),
        ]

    def _errors(self) -> tuple[pa.Array, pa.Array, SpanEvents]:
        """Each span's error type and status message, and the exceptions that services raised themselves."""
        calls, requests, failed = self.calls, self.requests, self.failed
        client, reached = self.client[failed], calls.reached[self.row[failed]]
        owner = np.where(client, requests.op[self.parent[failed]], self.op[failed])
        alike = groups(owner, self.op[failed], self.failure[failed], reached, client)
        rows = self.row[failed[np.concatenate([np.zeros(0, np.intp), *alike])]]
        millis = (calls.served_at(rows) * 1e6).astype(np.int64) // 1000
        fields = Fields(requests, Clock(requests.load.period), millis, rows)
        kinds: list[str | None] = [None]
        kind, message = np.zeros((2, len(self.row)), np.intp)
        raised = np.zeros(len(self.row), np.bool_)
        messages, stacks, count = Composer(), Composer(), 0
        messages.add("", fields, slice(0, 1))
        stacks.add("", fields, slice(0, 1))
        for group in alike:
            first, spans = group[0], failed[group]
            own, called = self.operations[owner[first]][1], self.operations[self.op[spans[0]]][1]
            failure, stack = requests.failures[self.failure[spans[0]]], ""
            if client[first]:
                name, text = as_caller_sees(failure, own, called, reached[first])
            elif failure.kind == INHERITED:
                name, text = str(failure.status), ""
            else:
                name, text, stack = failure.kind, failure.message, stack_trace(self.system, own, failure)
            echoes = client[first] and reached[first] and called.is_app and self.failure[spans[0]] != 1
            raised[spans] = bool(text) and not echoes
            messages.add(text, fields, slice(count, count + len(spans)))
            stacks.add(stack or f"{name}: {text}", fields, slice(count, count + len(spans)))
            kinds.append(name)
            kind[spans], message[spans] = len(kinds) - 1, count + 1 + np.arange(len(spans))
            count += len(spans)
        texts, spans = messages.texts(), np.flatnonzero(raised)
        attributes = [
            ("exception.type", coded(kinds, kind[spans])),
            ("exception.message", texts.take(array_of(message[spans]))),
            ("exception.stacktrace", stacks.texts(message[spans])),
        ]
        names = coded(["exception"], np.zeros(len(spans), np.int64))
        events = SpanEvents(spans.astype(np.int32), self.end_ns[spans] - 1000, names, attributes)
        return coded(kinds, kind), coded(texts.to_pylist(), message), events

    def _links(self) -> SpanLinks:
        """From a delivery to the span that published its message."""
        requests, tops = self.requests, self.offsets[:-1]
        message = requests.roots.producer[self.root[tops]]
        rows: Ints = requests.messages.row[message[message >= 0]]
        trace_ids, span_ids = requests.trace_ids(self.calls.root[rows]), _client_ids(requests.call_ids(rows))
        return SpanLinks(tops[message >= 0].astype(np.int32), trace_ids, span_ids)


def _resource(system: System, pod: Pod) -> dict[str, AttributeValue]:
    return {
        "service.name": system.names[pod.role],
        "service.version": pod.version,
        "deployment.environment": "production",
        "k8s.cluster.name": CLUSTER,
        "k8s.namespace.name": system.namespace,
        "k8s.pod.name": pod.name,
        "k8s.node.name": pod.node,
        "cloud.region": system.region,
        "cloud.availability_zone": pod.zone,
        "telemetry.sdk.language": system.components[pod.role].technology,
    }
