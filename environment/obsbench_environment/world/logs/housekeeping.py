"""The lines that no request causes: chatter, starts and stops, Kubernetes events and jobs."""

import numpy as np

from ..chance import Dice
from ..effects import Restart, Say
from ..site import HISTORY, TICK, TICKS
from .formats import FORMATS, Entry
from .writer import Writer


def write(writer: Writer) -> None:
    for say in writer.stage.effects_of(Say):
        _write_said(writer, say)
    _write_lifecycles(writer)
    _write_jobs(writer)


def _write_said(writer: Writer, say: Say) -> None:
    stage = writer.stage
    dice = Dice("say", say.where.target, say.message, say.when.start, *stage.key)
    pods = np.array(stage.pods_in(say.where))
    if say.per_minute:
        # One line somewhere in each interval: ragged, yet never absent for long.
        interval = 60 / say.per_minute / stage.site.scale
        count = int((HISTORY - say.when.start) / interval) + 1
        luck = dice.state.random_sample((3, count))
        times = say.when.start + (np.arange(count) + luck[0]) * interval
        wanted = luck[1] < say.when.strength(times)
        times, turn = times[wanted], luck[2, wanted]
    else:
        times, turn = say.when.start + 0.2 + 3 * dice.state.random_sample(len(pods)), None
    lives = np.array([(stage.pods[pod].born, stage.pods[pod].gone) for pod in pods]) * TICK
    running = (lives[:, 0] <= times[:, None]) & (times[:, None] < lives[:, 1])
    if turn is None:
        speaker, spoken = pods, running.diagonal()
    else:
        nth = (turn * running.sum(axis=1)).astype(np.int64)
        speaker, spoken = pods[np.argmax(running.cumsum(axis=1) > nth[:, None], axis=1)], running.any(axis=1)
    writer.log(say.where.target, Entry(say.level, say.message), speaker[spoken], times[spoken])


def _write_lifecycles(writer: Writer) -> None:
    stage = writer.stage
    events = writer.stream({"service_name": "kubernetes-events"})

    def event(time: float, pod: str, level: str, reason: str, message: str) -> None:
        fields = {
            "type": "Normal" if level == "info" else "Warning",
            "reason": reason,
            "object": f"pod/{pod}",
        }
        line = FORMATS["logfmt"](Entry(level, message, fields))
        writer.write(line, level, np.array([events]), np.array([time]))

    def started(time: float, index: int) -> None:
        pod = stage.pods[index]
        image = f"registry.{stage.site.domain}/{stage.names[pod.role]}:{pod.version}"
        event(time, pod.name, "info", "Started", f"Started container with image {image}")
        entry = Entry("info", "starting", {"version": pod.version})
        writer.log(pod.role, entry, np.array([index]), np.array([time + 1.318]))

    for index, pod in enumerate(stage.pods):
        if pod.born:
            started(pod.born * TICK - 14.6 + index % 7, index)
        if pod.gone < TICKS:
            time = pod.gone * TICK + 31.27
            event(time, pod.name, "info", "Killing", f"Stopping container {stage.names[pod.role]}")
            writer.log(pod.role, Entry("info", "received SIGTERM"), np.array([index]), np.array([time + 0.2]))
        for restart in stage.effects_of(Restart):
            if restart.pod == pod.name:
                code = 137 if restart.reason == "OOMKilled" else 1
                event(
                    restart.time + 0.41,
                    pod.name,
                    "warn",
                    restart.reason,
                    f"Container exited with code {code}",
                )
                started((restart.time // TICK + 2) * TICK - 9.3, index)


def _write_jobs(writer: Writer) -> None:
    stage = writer.stage
    streams: dict[str, int] = {}
    for run in stage.changes:
        if run.kind != "scheduled-job":
            continue
        if run.value not in streams:
            streams[run.value] = writer.stream({"service_name": run.value})
        start, end = run.time - stage.site.start, (run.end or stage.site.now + 1) - stage.site.start
        for message, times in (
            ("job started", np.array([start])),
            ("batch done", np.arange(start + 47, end, 53)),
            ("job finished", np.array([end])),
        ):
            fields = {"database": run.component} | ({"rows": "$n"} if message == "batch done" else {})
            line = FORMATS["logfmt"](Entry("info", message, fields))
            writer.write(line, "info", np.full(len(times), streams[run.value]), times + 0.734)
