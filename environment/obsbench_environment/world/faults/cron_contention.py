"""A scheduled job overruns inside one transaction, and requests queue behind its locks."""

from ..effects import Adjust, Say, Where
from ..stage import Stage
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    system, busy = stage.system, {link.called for link in stage.find.queries()}
    jobs = [job for job, database in system.jobs.items() if database in busy]
    job = stage.choose(jobs, lambda job: [system.jobs[job], *system.graph.callers_of[system.jobs[job]]])
    database, when = system.jobs[job], stage.window(ramp=MINUTE, recovers=0.4)
    stage.run_job(job, when)
    share, seconds = 0.55, stage.dice.between(0.9, 1.3)
    waiting = "process $pid still waiting for AccessShareLock after 1000.$n ms"
    stage.add(
        Adjust(Where(database), when, "lock_share", share),
        Adjust(Where(database), when, "lock_seconds", round(seconds * 2 * (1 - share), 3)),
        Say(Where(database), when, "info", waiting, 3),
    )
    stage.report(
        when,
        component=(database, job),
        mechanism="lock-contention",
        symptom="latency",
        hit=[Where(database)],
        job=job,
        added_seconds=seconds,
    )
