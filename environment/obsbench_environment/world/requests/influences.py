"""What the timeline's effects and the load do to a batch of calls."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..chance import Column, Floats, Ints, Words, below, lognormal, luck, uniform
from ..effects import ALWAYS, Block, CallEffect, ExtraCalls, Fail, Miss, RetryPolicy, Skip, Slow, Wait
from ..load import laws
from ..load.load import Load
from ..system import Dependency, Failure, Operation
from ..timeline.events import Applied
from ..timeline.period import FOREVER
from ..timeline.pods import ANY_POD, PodFilter
from .arrivals import Roots
from .attempts import OK, TIMEOUT, Attempts, number
from .conditions import Conditions, Delay

_WAIT_MEDIAN = np.float32(1 / laws.moments(laws.WAIT_SPREAD)[0])


@dataclass(slots=True)
class Running:
    """A batch while it is worked out. `cell` is each row's place in its component's `Conditions`."""

    op: Operation
    key: str
    attempt: int
    caller: "Running | None"
    calls: Attempts
    words: Words
    cell: Column
    first_row: int = 0


class Influences:
    """`failures` numbers each failure that has occurred."""

    def __init__(self, load: Load, roots: Roots) -> None:
        self._load, self._system, self.roots = load, load.system, roots
        self.failures = {OK: 0, TIMEOUT: 1}
        self.conditions = {role: Conditions(load, role) for role in load.system.components}
        self._effects: dict[str, list[Applied[Any]]] = defaultdict(list)
        for applied in load.timeline.applied(CallEffect):
            self._effects[applied.where.target].append(applied)

    def apply_effects(self, batch: Running) -> list[tuple[Dependency, Ints, str]]:
        """Gives the calls that effects add, each with the rows that make it and its key."""
        calls, extra = batch.calls, []
        for applied in self.effects_on(batch.op, batch.caller):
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
                calls.outcome[rows] = self.failure_id(effect.failure)
            elif isinstance(effect, Block):
                self._block(calls, rows, effect.failure, effect.seconds)
            elif isinstance(effect, ExtraCalls):
                times = effect.times * (0.6 + 0.8 * uniform(luck(batch.words[rows], key + " times"))) - 0.5
                counts = range(int(effect.times * 1.4) + 1)
                extra += [(Dependency(effect.op), rows[times > n], f"{applied.key} {n}") for n in counts]
        return extra

    def effects_on(self, op: Operation, caller: Running | None) -> list[Applied[Any]]:
        effects = self._effects[op.role] + self._effects[op.key]
        return [one for one in effects if one.where.caller in ("", caller.op.role if caller else "")]

    def on_callers(self, applied: Applied[Any], batch: Running, rows: Ints, times: Floats) -> Floats:
        """An effect's strength on the calls that these rows are about to make."""
        strength = applied.strength(times)
        if applied.calling_pods != ANY_POD:
            strength *= self._among(batch.op.role, applied.calling_pods)[batch.calls.pod[rows]]
        if applied.tenants is not None:
            strength *= self._of_tenants(applied.tenants, batch.calls.root[rows])
        return strength

    def apply_load(self, batch: Running, conditions: Conditions) -> None:
        calls, caller = batch.calls, batch.caller
        for delay in conditions.delays:
            self._delay(batch, delay, batch.cell)
        if caller and self._system.components[batch.op.role].is_pooled:
            pool = self.conditions[caller.op.role].pool(batch.op.role)
            if pool:
                self._delay(batch, pool, caller.cell.take(calls.parent))
        for refusal in conditions.refusals:
            if batch.op.writes or not refusal.only_writes:
                draws = uniform(luck(batch.words, f"{batch.key} {refusal.failure.kind}"))
                rows = np.flatnonzero(draws < refusal.share.take(batch.cell))
                if refusal.unreached_after is None:
                    calls.outcome[rows] = self.failure_id(refusal.failure)
                else:
                    self._block(calls, rows, refusal.failure, refusal.unreached_after)

    def failure_id(self, failure: Failure) -> int:
        return self.failures.setdefault(failure, len(self.failures))

    def _delay(self, batch: Running, delay: Delay, cell: Column) -> None:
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
            calls.outcome[rows[seconds > delay.patience]] = self.failure_id(delay.gives_up)

    def _block(self, calls: Attempts, rows: Ints, failure: Failure, seconds: float) -> None:
        calls.result[rows] = self.failure_id(failure)
        calls.reached[rows] = False
        if seconds:
            calls.wait[rows] = seconds

    def _narrowed(self, applied: Applied[Any], batch: Running, rows: Ints) -> tuple[Ints, Floats | float]:
        """The rows that are exposed, and the effect's strength on each."""
        where, calls, roots, system = applied.where, batch.calls, self.roots, self._system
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
        return np.array([tenant in tenants for tenant in self._system.tenants]).take(self.roots.tenant[roots])

    def _among(self, role: str, wanted: PodFilter) -> Column:
        chosen = np.zeros(len(self._load.fleet.pods), np.bool_)
        chosen[self._load.fleet.matching(role, wanted)] = True
        return chosen
