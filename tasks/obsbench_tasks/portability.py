"""Which tasks can run in the container images, which hold obsbench and no plugin."""

from collections.abc import Iterable, Iterator, Mapping

from obsbench_environment.world.faults import registry
from obsbench_environment.world.timeline.scenarios import scenarios
from obsbench_language.errors import TaskError
from obsbench_tasks.format import Task
from obsbench_verifiers.checks import KINDS


def require_no_plugins(tasks: Iterable[Task]) -> None:
    for task in tasks:
        if needed := list(_plugins_of(task)):
            raise TaskError(
                f"{task.id} needs {' and '.join(needed)}, and the container images hold no plugins. "
                "Run it with `obsbench run --env local`, or leave it out."
            )


def _plugins_of(task: Task) -> Iterator[str]:
    kinds = [kind for check in task.checks for kind in check]
    histories = (one for check in task.checks for one in check.get("alert_rule", {}).get("histories", ()))
    named = [*task.scenarios, *(str(one.get("scenario")) for one in histories if isinstance(one, Mapping))]
    known = scenarios()
    faults = [fault for name in named if name in known for choice in known[name].faults for fault in choice]
    for noun, plugins, names in (("check", KINDS, kinds), ("fault", registry(), faults)):
        for name in dict.fromkeys(names):
            if name in plugins and not plugins.is_built_in(name):
                yield f"the {noun} {name!r} of {plugins.offer(name).distribution}"
