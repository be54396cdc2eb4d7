"""One pod runs out of file descriptors, keeps passing its probes, and fails most requests."""

from ..effects import Fail, Failure, Where
from ..stage import Stage

_GO = Failure(500, "io_error", "open /tmp/spool: too many open files")
_ERRORS = {
    **dict.fromkeys(("catalog", "checkout", "inventory", "orders"), _GO),
    "cart": Failure(500, "SystemError", "EMFILE: too many open files", "openSpool"),
    "search": Failure(500, "OSError", "[Errno 24] Too many open files", "load_stopwords"),
}


def inject(stage: Stage) -> None:
    role = stage.victim(list(_ERRORS))
    when = stage.window(recovers=0)
    pod = stage.dice.pick(stage.pods_at(role, when.start))
    share = stage.dice.between(0.8, 0.95)
    stage.add(Fail(Where(role, pod=pod.name), when, _ERRORS[role], share))
    stage.report(
        when,
        component=(role, pod.name),
        mechanism="bad-instance",
        trigger="none",
        symptom="errors",
        hit=[Where(role)],
        pod=pod.name,
        zone=pod.zone,
        error_type=_ERRORS[role].kind,
        message=_ERRORS[role].message,
        share=share,
    )
