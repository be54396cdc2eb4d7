"""Ways to spoil what a solution saved. Each module has a `mutations` for one kind of object."""

from obsbench_tasks.mutations import alerting, dashboards, objects
from obsbench_tasks.mutations.base import Mutation, Mutator, Solved

MUTATORS: tuple[Mutator, ...] = (alerting.mutations, dashboards.mutations, objects.mutations)


def mutations_of(solved: Solved) -> list[Mutation]:
    return [one for mutator in MUTATORS for one in mutator(solved)]
