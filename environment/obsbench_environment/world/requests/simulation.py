"""Runs every request through the call graph, a whole history of one call at a time."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..chance import Column, Dice, Floats, Ints, Words, below, hashed, lognormal, luck, scramble, uniform
from ..effects import ALWAYS, Block, CallEffect, ExtraCalls, Fail, Miss, RetryPolicy, Skip, Slow, Wait
from ..load import laws
from ..load.load import Load
from ..system import Dependency, Failure, Operation
from ..timeline.events import Applied
from ..timeline.period import FOREVER
from ..timeline.pods import ANY_POD, PodFilter
from . import arrivals
from .arrivals import Roots, words_of
from .attempts import INHERITED, OK, TIMEOUT, Attempts, Batch, Messages, Requests, number
from .conditions import Conditions, Delay

_WORK_BEFORE_CALLS = 0.6
_WAIT_MEDIAN = np.float32(1 / laws.moments(laws.WAIT_SPREAD)[0])


@dataclass(slots=True)
class _Running:
    """A batch while it is worked out. `cell` is each row's place in its component's `Conditions`."""

    op: Operation
    key: str
    attempt: int
    caller: "_Running | None"
    calls: Attempts
    words: Words
    cell: Column
    first_row: int = 0


def simulate(load: Load) -> Requests:
    return _Simulation(load).run()


class _Simulation:
    def __init__(self, load: Load) -> None:
        self._load, self._system, self._period = load, load.system, load.period
        self._failures = {OK: 0, TIMEOUT: 1}
        self._batches: dict[str, list[_Running]] = {key: [] for key in load.system.operations}
        self._conditions = {role: Conditions(load, role) for role in load.system.components}
        self._effects: dict[str, list[Applied[Any]]] = defaultdict(list)
        for applied in load.timeline.applied(CallEffect):
            self._effects[applied.where.target].append(applied)

    def run(self) -> Requests:
        streams = list(arrivals.arrivals(self._load))
        self._roots, first = Roots.joined([roots for _, _, roots in streams]), 0
        for op, times, _ in streams:
            self._enter(op, first, times)
            first += len(times)
        del streams
        messages = self._serve_workers()
        requests = self._joined(messages)
        calls, length = requests.calls, self._period.length
        # A trace that is still open at `now` has not reached Tempo.
        late = np.flatnonzero(calls.start > length - 120)
        ends = np.maximum(calls.served_at(late), calls.answered_at(late))
        requests.roots.sampled[calls.root[late[ends >= length - 0.001]]] = False
        return requests

    def _serve_workers(self) -> Messages:
        system, graph = self._system, self._system.graph
        first_offsets = Dice("offsets", system.seed).state.randint(
            400_000, 900_000, system.partitions, np.int64
        )
        sent = [batch.calls for batch in self._batches[graph.publish.key]] if graph.publish else []
        if not sent:
            nothing = np.zeros(0, np.int64)
            return Messages(
                nothing, np.zeros(0), nothing, first_offsets, {op.role: np.zeros(0) for op in graph.consumers}
            )
        times = np.concatenate([calls.start + calls.seen for calls in sent])
        row = np.flatnonzero(np.concatenate([calls.result for calls in sent]) == 0)
        row = row[np.argsort(times[row], kind="stable")]
        origin = np.concatenate([calls.root for calls in sent])[row]
        partition = number(self._roots, origin, "user", self._load) % system.partitions
        offset = np.zeros(len(row), np.int32)
        for one, first in enumerate(first_offsets):
            offset[partition == one] = first + np.arange(np.count_nonzero(partition == one))
        messages = Messages(row, times[row], partition, first_offsets, {})
        for consumer, op in enumerate(graph.consumers):
            self._consume(op, consumer, messages, origin, offset)
        return messages

    def _consume(
        self, op: Operation, consumer: int, messages: Messages, origin: Column, offset: Column
    ) -> None:
        roots = self._roots
        identity = scramble(roots.identity[origin], hashed(op.key))
        ready = messages.published + 0.02 + 0.4 * uniform(luck(words_of(identity), "poll"))
        taken, tried_at, tried = arrivals.deliveries(self._load, consumer, ready, messages.partition)
        messages.taken[op.role] = taken
        done = np.flatnonzero(taken < self._period.length)
        message = np.concatenate([done, tried])
        source, identity = origin[message], identity[message]
        identity[len(done) :] = scramble(identity[len(done) :] + np.arange(len(tried), dtype=np.uint64), 1)
        sampled = roots.sampled[source]
        sampled[len(done) :] = np.arange(len(tried)) % arrivals.SAMPLE_EVERY == 0
        about = (message.astype(np.int32), messages.partition[message].astype(np.int32), offset[message])
        added = Roots(
            identity, roots.request[source], roots.serial[source], roots.tenant[source], sampled, *about
        )
        self._roots = Roots.joined([roots, added])
        self._enter(op, len(roots.identity), np.concatenate([taken[done], tried_at]))

    def _enter(self, op: Operation, first_root: int, times: Floats) -> None:
        if len(times):
            roots = np.arange(first_root, first_root + len(times), dtype=np.int32)
            words = words_of(self._roots.identity[first_root : first_root + len(times)])
            self._attempt(op, None, np.full(len(times), -1, np.int32), roots, words, times, np.inf, 0, op.key)

    def _attempt(
        self,
        op: Operation,
        caller: _Running | None,
        parent: Column,
        root: Column,
        words: Words,
        start: Floats,
        timeout: float | Column,
        attempt: int,
        key: str,
    ) -> Attempts:
        count, conditions = len(root), self._conditions[op.role]
        cell = self._cells(op, conditions, root, words, start, key)
        own = lognormal(luck(words, key + " work"), op.spread)
        own *= conditions.own_seconds(op).take(cell, mode="wrap")
        wait = np.zeros(count, np.float32)
        if caller:
            wait = (uniform(luck(words, key + " wait")) + np.float32(0.5)) * np.float32(laws.NETWORK_SECONDS)
        calls = Attempts(
            root=root,
            parent=parent,
            pod=conditions.pods.take(cell, mode="wrap"),
            start=start,
            wait=wait,
            took=own,
            seen=own,
            outcome=np.zeros(count, np.uint16),
            result=np.zeros(count, np.uint16),
            reached=np.ones(count, np.bool_),
            missed=self._misses(op, words, cell, key),
            fatal=np.zeros(count, np.bool_),
        )
        batch = _Running(op, key, attempt, caller, calls, words, cell)
        self._batches[op.key].append(batch)
        extra = self._apply_effects(batch)
        self._apply_load(batch, conditions)
        if op.calls or extra:
            self._call_dependencies(batch, extra)
        self._finish(calls, timeout, caller is not None)
        batch.words = batch.cell = np.zeros(0, np.uint32)
        return calls

    def _cells(
        self, op: Operation, conditions: Conditions, root: Column, words: Words, start: Floats, key: str
    ) -> Column:
        period, component = self._period, self._system.components[op.role]
        cell = (start * (1 / period.tick)).astype(np.intp)
        np.minimum(cell, period.ticks - 1, out=cell)
        if component.kind == "worker":
            cell += self._roots.partition[root] % conditions.slots * period.ticks
        elif conditions.slots > 1:
            cell += conditions.slots_for(luck(words, key + " pod"), cell)
        return cell

    def _misses(self, op: Operation, words: Words, tick: Column, key: str) -> Column:
        if not op.miss:
            return np.zeros(len(words), np.bool_)
        ratio = self._load.given["miss"][self._load.network.op_row[op.key]]
        if len(ratio) > 1:
            ratio = ratio.take(tick // (self._period.step // self._period.tick))
        return np.asarray(uniform(luck(words, key + " miss")) < ratio)

    def _finish(self, calls: Attempts, timeout: float | Column, is_called: bool) -> None:
        if calls.reached.all():
            calls.result = calls.outcome.copy()
        else:
            calls.took *= calls.reached
            calls.outcome *= calls.reached
            np.copyto(calls.result, calls.outcome, where=calls.reached)
        calls.seen = calls.wait + calls.took
        if is_called:
            calls.seen += np.float32(laws.NETWORK_SECONDS / 2)
            if len(late := np.flatnonzero(calls.seen > timeout)):
                calls.result[late] = self._failures[TIMEOUT]
                np.minimum(calls.seen, timeout, out=calls.seen)

    def _apply_load(self, batch: _Running, conditions: Conditions) -> None:
        calls, caller = batch.calls, batch.caller
        for delay in conditions.delays:
            self._delay(batch, delay, batch.cell)
        if caller and self._system.components[batch.op.role].is_pooled:
            pool = self._conditions[caller.op.role].pool(batch.op.role)
            if pool:
                self._delay(batch, pool, caller.cell.take(calls.parent))
        for refusal in conditions.refusals:
            if batch.op.writes or not refusal.only_writes:
                draws = uniform(luck(batch.words, f"{batch.key} {refusal.failure.kind}"))
                rows = np.flatnonzero(draws < refusal.share.take(batch.cell))
                if refusal.unreached_after is None:
                    calls.outcome[rows] = self._failure_id(refusal.failure)
                else:
                    self._block(calls, rows, refusal.failure, refusal.unreached_after)

    def _delay(self, batch: _Running, delay: Delay, cell: Column) -> None:
        calls, key = batch.calls, f"{batch.key} {delay.name}"
        rows = np.flatnonzero(uniform(luck(batch.words, key)) < delay.share.take(cell))
        size = lognormal(luck(batch.words[rows], key + " size"), laws.WAIT_SPREAD) * _WAIT_MEDIAN
        seconds = delay.seconds.take(cell[rows]) * size
        if delay.gives_up is None:
            calls.took[rows] += seconds
        elif batch.caller:
            calls.wait[rows] += seconds
            self._block(calls, rows[seconds > delay.patience], delay.gives_up, delay.patience)
        else:
            # Nobody but the server itself times a user's request, so its wait for a thread shows there.
            calls.took[rows] += np.minimum(seconds, delay.patience)
            calls.outcome[rows[seconds > delay.patience]] = self._failure_id(delay.gives_up)

    def _block(self, calls: Attempts, rows: Ints, failure: Failure, seconds: float) -> None:
        calls.result[rows] = self._failure_id(failure)
        calls.reached[rows] = False
        if seconds:
            calls.wait[rows] = seconds

    def _apply_effects(self, batch: _Running) -> list[tuple[Dependency, Ints, str]]:
        """Gives the calls that effects add, each with the rows that make it and its key."""
        calls, extra = batch.calls, []
        for applied in self._effects_on(batch.op, batch.caller):
            effect = applied.effect
            if isinstance(effect, RetryPolicy | Skip | Miss):
                continue
            key, share = f"{batch.key} {applied.key}", effect.share * applied.exposed
            draws = luck(batch.words, key)
            rows = np.flatnonzero(draws < below(share))
            if not len(rows):
                continue
            rows, strength = self._narrowed(applied, batch, rows)
            if isinstance(effect, Slow | Wait):
                size = lognormal(luck(batch.words[rows], key + " size"), laws.DELAY_SPREAD)
                (calls.took if isinstance(effect, Slow) else calls.wait)[rows] += (
                    effect.seconds * strength * size
                )
                continue
            if isinstance(strength, np.ndarray):
                rows = rows[uniform(draws[rows]) < share * strength]
            if isinstance(effect, Fail):
                calls.outcome[rows] = self._failure_id(effect.failure)
            elif isinstance(effect, Block):
                self._block(calls, rows, effect.failure, effect.seconds)
            elif isinstance(effect, ExtraCalls):
                times = effect.times * (0.6 + 0.8 * uniform(luck(batch.words[rows], key + " times"))) - 0.5
                counts = range(int(effect.times * 1.4) + 1)
                extra += [(Dependency(effect.op), rows[times > n], f"{applied.key} {n}") for n in counts]
        return extra

    def _effects_on(self, op: Operation, caller: _Running | None) -> list[Applied[Any]]:
        effects = self._effects[op.role] + self._effects[op.key]
        return [one for one in effects if one.where.caller in ("", caller.op.role if caller else "")]

    def _narrowed(self, applied: Applied[Any], batch: _Running, rows: Ints) -> tuple[Ints, Floats | float]:
        """The rows that are exposed, and the effect's strength on each."""
        where, calls, roots, system = applied.where, batch.calls, self._roots, self._system
        constant = applied.effect.when == ALWAYS and applied.start <= 0 and applied.end == FOREVER
        if not constant:
            rows = rows[calls.start[rows] >= applied.start]
        if applied.pods != ANY_POD:
            rows = rows[self._among(batch.op.role, applied.pods)[calls.pod[rows]]]
        if applied.calling_pods != ANY_POD and batch.caller:
            calling = self._among(batch.caller.op.role, applied.calling_pods)
            rows = rows[calling[batch.caller.calls.pod[calls.parent[rows]]]]
        if applied.tenants is not None:
            rows = rows[self._of_tenants(applied.tenants, calls.root[rows])]
        if where.partition is not None:
            rows = rows[roots.partition[calls.root[rows]] == where.partition]
        if where.client:
            theirs = np.array([client == where.client for client in system.vocabulary.clients])
            rows = rows[theirs[number(roots, calls.root[rows], "client", self._load)]]
        return rows, 1.0 if constant else applied.strength(calls.start[rows])

    def _of_tenants(self, tenants: tuple[str, ...], roots: Column) -> Column:
        return np.array([tenant in tenants for tenant in self._system.tenants]).take(
            self._roots.tenant[roots]
        )

    def _among(self, role: str, wanted: PodFilter) -> Column:
        chosen = np.zeros(len(self._load.fleet.pods), np.bool_)
        chosen[self._load.fleet.matching(role, wanted)] = True
        return chosen

    def _call_dependencies(self, batch: _Running, extra: list[tuple[Dependency, Ints, str]]) -> None:
        calls = batch.calls
        after = calls.took * np.float32(1 - _WORK_BEFORE_CALLS)
        began = calls.start + calls.wait
        clock = began + (calls.took - after)
        missed = np.zeros(len(clock), np.bool_)
        for position, call in enumerate(batch.op.calls):
            going = calls.reached & (calls.outcome == 0)
            rows = np.flatnonzero(going & missed if call.on_miss else going)
            self._call(batch, call, rows, clock, missed, f"{batch.key}>{position}")
        for call, rows, key in extra:
            going = calls.reached[rows] & (calls.outcome[rows] == 0)
            self._call(batch, call, rows[going], clock, missed, f"{batch.key}>{key}")
        calls.took = (clock - began).astype(np.float32) + after

    def _call(
        self, batch: _Running, call: Dependency, rows: Ints, clock: Floats, missed: Column, key: str
    ) -> None:
        """Makes one call with its retries, moving `clock` on and failing the callers that it fails."""
        caller, target = batch.calls, self._system.operations[call.op]
        effects = self._effects_on(target, batch)
        for skip in (one for one in effects if isinstance(one.effect, Skip)):
            share = skip.effect.share * skip.exposed * self._on_callers(skip, batch, rows, clock[rows])
            rows = rows[uniform(luck(batch.words[rows], f"{key} {skip.key}")) >= share]
        attempt = 0
        while len(rows):
            start = clock.take(rows)
            timeout: float | Column = call.timeout
            retries: int | Column = call.retries
            for policy in (one for one in effects if isinstance(one.effect, RetryPolicy)):
                applies = self._on_callers(policy, batch, rows, start) > 0
                timeout = np.where(applies, policy.effect.timeout, timeout).astype(np.float32)
                retries = np.where(applies, policy.effect.retries, retries)
            about = (rows.astype(np.int32), caller.root.take(rows), batch.words.take(rows))
            made = self._attempt(target, batch, *about, start, timeout, attempt, f"{key}.{attempt}")
            clock[rows] = start + (made.seen + np.float32(0.00005))
            if target.miss:
                missed[rows] = made.missed | (made.result > 0)
            failed = np.flatnonzero(made.result > 0)
            if not len(failed):
                return
            failures, result = list(self._failures), made.result[failed]
            again = np.array([failure.is_retried for failure in failures])[result]
            again &= (retries[failed] if isinstance(retries, np.ndarray) else retries) > attempt
            if not call.optional:
                made.fatal[failed[~again]] = True
                for one in set(result[~again].tolist()):
                    inherited = Failure(
                        self._passed_on(failures[one].status, batch.op, target), INHERITED, ""
                    )
                    caller.outcome[rows[failed[~again & (result == one)]]] = self._failure_id(inherited)
            rows = rows[failed[again]]
            clock[rows] += laws.BACKOFF_SECONDS
            attempt += 1

    def _on_callers(self, applied: Applied[Any], batch: _Running, rows: Ints, times: Floats) -> Floats:
        """An effect's strength on the calls that these rows are about to make."""
        strength = applied.strength(times)
        if applied.calling_pods != ANY_POD:
            strength *= self._among(batch.op.role, applied.calling_pods)[batch.calls.pod[rows]]
        if applied.tenants is not None:
            strength *= self._of_tenants(applied.tenants, batch.calls.root[rows])
        return strength

    def _passed_on(self, status: int, caller: Operation, target: Operation) -> int:
        """The status that a caller answers with when a call fails it. A user's own mistake passes through."""
        refused = status == 401 and not self._system.components[target.role].authenticates
        if status < 500 and status != 429 and not refused:
            return status
        return 504 if status == 504 else 502 if caller.role == self._system.entry else 500

    def _failure_id(self, failure: Failure) -> int:
        return self._failures.setdefault(failure, len(self._failures))

    def _joined(self, messages: Messages) -> Requests:
        index = {key: number for number, key in enumerate(self._system.operations)}
        rows, batches, count = {}, [], 0
        for role in self._system.components:
            for op in self._system.graph.ops_of[role]:
                first = count
                for one in self._batches[op.key]:
                    one.first_row, count = count, count + len(one.calls.root)
                    caller = index[one.caller.op.key] if one.caller else -1
                    batches.append(
                        Batch(
                            index[op.key], caller, one.attempt, hashed(one.key), slice(one.first_row, count)
                        )
                    )
                rows[op.key] = slice(first, count)
        running = [one for key in rows for one in self._batches[key]]
        for one in running:
            if one.caller:
                one.calls.parent += one.caller.first_row
        if publish := self._system.graph.publish:
            messages.row[:] += rows[publish.key].start
        calls = Attempts.joined([one.calls for one in running])
        return Requests(self._load, self._roots, calls, rows, batches, list(self._failures), messages)
