"""A scheduled job overruns inside one transaction, and requests queue behind its locks."""

from ..effects import Level, Say, Slow, When, Where
from ..site import HISTORY, JOBS
from ..stage import MINUTE, Stage
from ..topology import APPS, dependencies_of


def inject(stage: Stage) -> None:
    database = stage.victim(list(JOBS.values()))
    job = next(name for name, used in JOBS.items() if used == database)
    stage.claimed |= {role for role in APPS if database in dependencies_of(role)}
    when = stage.window(ramp=MINUTE, recovers=0.4)
    stage.run_job(job, when)
    length = (when.end or HISTORY) - when.start
    seconds = stage.dice.between(0.9, 1.3)
    stage.add(
        Slow(Where(database), when, seconds, 0.55),
        Level(Where(database), when, "lock_waiters", stage.dice.integer(6, 14)),
        Level(Where(database), When(when.start, when.end, length), "oldest_transaction", length),
        Say(
            Where(database),
            when,
            "info",
            "process $pid still waiting for AccessShareLock after 1000.$n ms",
            3,
        ),
    )
    stage.report(
        when,
        component=(database, job),
        mechanism="lock-contention",
        trigger="scheduled-job",
        symptom="latency",
        hit=[Where(database)],
        job=job,
        added_seconds=seconds,
    )
