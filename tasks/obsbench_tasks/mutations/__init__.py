"""Ways to spoil what a solution saved. Each module here has a `mutations` for one kind of object."""

import importlib
import pkgutil

from obsbench_tasks.mutations.base import Mutation, Solved


def mutations_of(solved: Solved) -> list[Mutation]:
    kinds = sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name != "base")
    return [one for kind in kinds for one in importlib.import_module(f"{__name__}.{kind}").mutations(solved)]
