"""Courses that a fault can take in which the first plausible reading is wrong.

`creeping`: it begins mildly, an hour or half a day before the step that everyone notices.
`unannounced`: the change behind it has no annotation, and shows only in logs and metrics.
`staged`: a configuration revision does nothing for hours, until a sound deploy restarts the pods.

In each, a harmless change comes just before the obvious step, and the data clears it.
"""

from dataclasses import replace

from ..effects import When
from ..faults import registry
from ..stage import Stage
from .changes import Course
from .period import MINUTE

_UNANNOUNCED = Course("unannounced")
# Failures are counted one by one, so they need a larger share than a delay does to be plain.
_SLOWLY, _RARELY = Course("creeping", mild=0.12), Course("creeping", mild=0.25)

COURSES = {
    "bad-credentials": (_UNANNOUNCED, Course("staged", setting="upstream.secret_ref")),
    "bad-deploy": (_UNANNOUNCED,),
    "bad-pod": (_RARELY,),
    "bad-zone": (_SLOWLY,),
    "cache-stampede": (Course("creeping", mild=0.35),),
    "consumer-lag": (_UNANNOUNCED,),
    "cpu-throttling": (_UNANNOUNCED,),
    "cron-contention": (_UNANNOUNCED,),
    "feature-flag": (_UNANNOUNCED, _RARELY),
    "n-plus-one": (_UNANNOUNCED, _SLOWLY),
    "noisy-tenant": (_RARELY,),
    "pool-exhaustion": (_UNANNOUNCED, Course("staged", setting="db.pool")),
    "retry-storm": (_UNANNOUNCED, Course("staged", setting="client.policy")),
    "slow-canary": (_UNANNOUNCED,),
    "slow-query": (_SLOWLY,),
    "third-party-throttling": (_RARELY,),
}
# A delay can go unnoticed for half a day, as failures would not.
_SMOULDERING = ("bad-zone", "cache-stampede", "n-plus-one", "noisy-tenant", "slow-query")


def inject(stage: Stage, name: str, *, misleads: bool, smoulders: bool) -> None:
    """A fault that `misleads` takes one of its courses, if it has any."""
    stage.fault_name, courses = name, COURSES.get(name, ()) if misleads else ()
    if courses and smoulders and name in _SMOULDERING:
        courses = tuple(replace(course, smoulders=True) for course in courses if course.name == "creeping")
    course = stage.course = stage.dice.pick(courses or (Course(),))
    with stage.event("fault", name):
        registry()[name](stage)
        trigger = stage.needed_kinds()
    stage.course = Course()
    if course.name:
        with stage.event("decoy", "coincidence"):
            if course.name == "staged":
                _add_restarting_deploy(stage)
            else:
                _add_coincidence(stage, "deploy" in trigger)


def _undone_at(stage: Stage, step: int) -> int:
    return step + stage.dice.integer(22 * MINUTE, 35 * MINUTE)


def _add_restarting_deploy(stage: Stage) -> None:
    """Rolling it back restarts the pods on the same configuration, and so mends nothing."""
    fault = stage.faults[-1]
    step = fault.start - stage.period.start
    # The first new pod takes requests from the fault's start, and each suffers from its first.
    when = When(step - 31, _undone_at(stage, step))
    version = stage.deploy(fault.role, when, incidental=True)
    stage.decoy("coincidence", fault.role, when, change="deploy", value=version)


def _add_coincidence(stage: Stage, follows_a_deploy: bool) -> None:
    """Either it is undone while the fault goes on, or it is a canary whose peers suffer as much."""
    fault, dice, system = stage.faults[-1], stage.dice, stage.system
    callers = [role for role in system.graph.callers_of.get(fault.role, ()) if role in stage.claimed]
    named = [role for role in callers if stage.names[role] in fault.details.values()]
    suffering = [role for role in stage.find.services() if stage.names[role] in fault.path]
    own = [fault.role] if fault.role in system.apps else []
    role = stage.victim(own or named or callers or suffering or stage.find.services())
    step = (fault.worsened or fault.start) - stage.period.start
    when = When(step - dice.integer(4 * MINUTE, 7 * MINUTE), _undone_at(stage, step))
    # A deploy would replace a bad pod, and could not be told from a harmful deploy.
    if follows_a_deploy or fault.mechanism == "bad-instance":
        change, value = "config-change", stage.configure(role, when, incidental=True)
    else:
        canary = dice.chance(0.5)
        when = When(when.start) if canary else when
        change, value = "deploy", stage.deploy(role, when, incidental=True, canary=canary)
    stage.decoy("coincidence", role, when, change=change, value=value)
