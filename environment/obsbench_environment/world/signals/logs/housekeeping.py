"""The lines that no request causes: chatter, starts and stops, Kubernetes events and jobs."""

import numpy as np

from ...chance import Dice
from ...effects import Say
from ...timeline.events import Applied
from ...truth import Change
from .formats import FORMATS, Entry
from .writer import Writer


def write(writer: Writer) -> None:
    for say in writer.timeline.applied(Say):
        _write_said(writer, say)
    _write_lifecycles(writer)
    _write_jobs(writer)


def _write_said(writer: Writer, applied: Applied[Say]) -> None:
    say, role = applied.effect, applied.where.target
    dice = Dice("say", applied.key, *writer.timeline.key)
    pods = np.array(writer.fleet.matching(role, applied.pods), np.int32)
    if not len(pods):
        return
    lives = np.array(
        [(pod.born, pod.gone, pod.slot) for pod in (writer.fleet.pods[index] for index in pods.tolist())]
    )
    pods, lives = pods[order := np.argsort(lives[:, 2], kind="stable")], lives[order]
    if say.per_minute:
        # One line somewhere in each interval: ragged, yet never absent for long.
        interval, start = 60 / say.per_minute / writer.system.scale, max(say.when.start, 0)
        luck = dice.state.random_sample((int((writer.load.period.length - start) / interval) + 1, 3)).T
        times = start + (np.arange(luck.shape[1]) + luck[0]) * interval
        wanted = luck[1] < applied.strength(times) * applied.exposed
        times, turn = times[wanted], luck[2, wanted]
        running = (lives[:, :1] <= times) & (times < lives[:, 1:2])
        nth = (turn * running.sum(axis=0)).astype(np.int64)
        speaker, spoken = pods[np.argmax(running.cumsum(axis=0) > nth, axis=0)], running.any(axis=0)
    else:
        times = say.when.start + 0.2 + 3 * dice.state.random_sample(lives[:, 2].max() + 1)[lives[:, 2]]
        speaker, spoken = pods, (lives[:, 0] <= times) & (times < lives[:, 1])
    writer.log(role, Entry(say.level, say.message), speaker[spoken], times[spoken])


def _write_lifecycles(writer: Writer) -> None:
    system, period, pods = writer.system, writer.load.period, writer.fleet.pods
    events = writer.stream({"service_name": "kubernetes-events"})

    def event(time: float, pod: str, level: str, reason: str, message: str) -> None:
        fields = {
            "type": "Normal" if level == "info" else "Warning",
            "reason": reason,
            "object": f"pod/{pod}",
        }
        writer.write(
            FORMATS["logfmt"](Entry(level, message, fields)), level, np.array([events]), np.array([time])
        )

    def started(time: float, index: int) -> None:
        pod = pods[index]
        image = f"registry.{system.domain}/{system.names[pod.role]}:{pod.version}"
        event(time, pod.name, "info", "Started", f"Started container with image {image}")
        entry = Entry("info", "starting", {"version": pod.version})
        writer.log(pod.role, entry, np.array([index]), np.array([time + 1.318]))

    for index, pod in enumerate(pods):
        if pod.born > 0:
            started(pod.born - 14.6 + pod.slot % 7, index)
        if pod.gone < period.length:
            time = pod.gone + period.tick + 1.27
            event(time, pod.name, "info", "Killing", f"Stopping container {system.names[pod.role]}")
            writer.log(pod.role, Entry("info", "received SIGTERM"), np.array([index]), np.array([time + 0.2]))
    numbers = {pod.name: index for index, pod in enumerate(pods)}
    for restart in (one for one in writer.load.restarts if one.pod in numbers):
        code = 137 if restart.reason == "OOMKilled" else 1
        event(restart.time + 0.41, restart.pod, "warn", restart.reason, f"Container exited with code {code}")
        started((restart.time // period.tick + 2) * period.tick - 9.3, numbers[restart.pod])


def _write_jobs(writer: Writer) -> None:
    period = writer.load.period
    streams: dict[str, int] = {}
    for run in (change for change in writer.timeline.records(Change) if change.kind == "scheduled-job"):
        if run.value not in streams:
            streams[run.value] = writer.stream({"service_name": run.value})
        start, end = run.time - period.start, (run.end or period.now + 1) - period.start
        for message, times in (
            ("job started", np.array([start])),
            ("batch done", np.arange(start + 47, end, 53)),
            ("job finished", np.array([end])),
        ):
            fields = {"database": run.component} | ({"rows": "$n"} if message == "batch done" else {})
            line = FORMATS["logfmt"](Entry("info", message, fields))
            writer.write(line, "info", np.full(len(times), streams[run.value]), times + 0.734)
