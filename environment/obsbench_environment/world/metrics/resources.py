"""What Kubernetes knows about each pod. The gauges that effects move are shares of a limit or a total:

`cpu`, `throttled`, `memory` and `disk`; `cpu_limit` is in cores, and `retransmits` a second.
"""

from dataclasses import replace

import numpy as np

from ..chance import Dice, Floats
from ..effects import Restart
from ..site import JOBS, NAMESPACE, TICK, TICKS
from ..topology import APPS, ROLES
from .recorder import SCRAPE_TIMES, Recorder, Target

_PERIODS_PER_TICK = TICK * 10


def record(recorder: Recorder) -> None:
    for index, pod in enumerate(recorder.stage.pods):
        role = ROLES[pod.role]
        if "metrics" in role.lacks:
            continue
        own, life = recorder.targets[index], recorder.lives[index]
        up = np.zeros(TICKS)
        up[own.scraped] = 1
        recorder.gauge(replace(own, scraped=life.scraped), "up", up)
        if pod.role in APPS:
            recorder.gauge(own, "app_build_info", 1, version=pod.version, language=role.system)
        kubelet = replace(life, labels={"job": "kubelet", **life.labels})
        state = replace(life, labels={"job": "kube-state-metrics", **life.labels}, offset_ms=412)
        usual = Dice("usage", recorder.site.seed, pod.role)
        _record_cpu(recorder, index, kubelet, state, usual.between(0.2, 0.42))
        _record_memory(recorder, index, kubelet, state, usual.between(0.3, 0.62))
        _record_restarts(recorder, pod.name, state)
        if role.kind in ("database", "queue"):
            _record_disk(recorder, index, usual.between(0.35, 0.74), usual.between(0.002, 0.02))
    _record_nodes(recorder)
    _record_jobs(recorder)


def _record_cpu(recorder: Recorder, index: int, kubelet: Target, state: Target, share: float) -> None:
    role = recorder.stage.pods[index].role
    usual_limit = recorder.site.cpu_limit[role]
    limit = np.round(recorder.level(index, "cpu_limit", usual_limit), 3)
    usual = share * (0.3 + 0.7 * recorder.simulation.rhythm + 0.09 * recorder.wobble(index, "busy"))
    cores = np.minimum(recorder.level(index, "cpu", usual, 0.04) * usual_limit, limit * 0.99)
    recorder.counter(
        kubelet, "container_cpu_usage_seconds_total", _since_birth(kubelet, cores * TICK * 1e3), 1e3
    )
    recorder.gauge(state, "kube_pod_container_resource_limits", limit, resource="cpu", unit="core")
    if role in APPS:
        near_limit = usual * usual * 0.08 * (1.3 + recorder.wobble(index, "bursts"))
        throttled = np.minimum(recorder.level(index, "throttled", near_limit, 0.08), 1)
        for name, part in (("periods", np.ones(TICKS)), ("throttled_periods", throttled)):
            steps = _since_birth(kubelet, part * _PERIODS_PER_TICK)
            recorder.counter(kubelet, f"container_cpu_cfs_{name}_total", steps)


def _record_memory(recorder: Recorder, index: int, kubelet: Target, state: Target, share: float) -> None:
    pod = recorder.stage.pods[index]
    limit = recorder.site.memory_limit[pod.role]
    usual = share * (0.94 + 0.06 * recorder.simulation.rhythm + 0.025 * recorder.wobble(index, "heap"))
    for started in (pod.born, *kubelet.resets):
        if started:
            warming = usual[started : started + 20]
            warming *= 0.6 + 0.02 * np.arange(len(warming))
    used = np.minimum(recorder.level(index, "memory", usual, 0.008), 0.998) * limit
    recorder.gauge(kubelet, "container_memory_working_set_bytes", used // 4096 * 4096)
    recorder.gauge(state, "kube_pod_container_resource_limits", limit, resource="memory", unit="byte")


def _record_restarts(recorder: Recorder, pod: str, state: Target) -> None:
    restarts = sorted(
        (r.time // TICK + 1, r.reason) for r in recorder.stage.effects_of(Restart) if r.pod == pod
    )
    count = np.searchsorted([tick for tick, _ in restarts], np.arange(TICKS), side="right")
    recorder.gauge(state, "kube_pod_container_status_restarts_total", count)
    for reason in sorted({reason for _, reason in restarts}):
        applies = np.array([False, *(why == reason for _, why in restarts)])[count]
        shown = replace(state, scraped=state.scraped[applies[state.scraped]])
        recorder.gauge(shown, "kube_pod_container_status_last_terminated_reason", 1, reason=reason)


def _record_disk(recorder: Recorder, index: int, share: float, growth: float) -> None:
    pod = recorder.stage.pods[index]
    size = recorder.site.disk_size[pod.role]
    usual = share + growth * np.arange(TICKS) / TICKS + 0.0004 * recorder.wobble(index, "disk")
    volume = recorder.shared_target(
        "kubelet", namespace=NAMESPACE, node=pod.node, persistentvolumeclaim=f"data-{pod.name}"
    )
    recorder.gauge(
        volume, "kubelet_volume_stats_used_bytes", recorder.level(index, "disk", usual) * size // 4096 * 4096
    )
    recorder.gauge(volume, "kubelet_volume_stats_capacity_bytes", size)


def _record_nodes(recorder: Recorder) -> None:
    pods = recorder.stage.pods
    hosted = {pod.node: index for index, pod in enumerate(pods) if "metrics" not in ROLES[pod.role].lacks}
    for node, index in sorted(hosted.items()):
        target = recorder.shared_target("node-exporter", node=node, zone=pods[index].zone)
        rate = recorder.level(index, "retransmits", 0.4 + 0.3 * recorder.wobble(node, "tcp"), 0.25)
        recorder.counter(target, "node_netstat_Tcp_RetransSegs", np.rint(rate * TICK))


def _record_jobs(recorder: Recorder) -> None:
    state = recorder.shared_target("kube-state-metrics", namespace=NAMESPACE)
    times = SCRAPE_TIMES + recorder.site.start
    for job in JOBS:
        active = np.zeros(TICKS)
        for run in recorder.stage.changes:
            if run.value == job:
                active += (times >= run.time) & (times < (run.end or np.inf))
        recorder.gauge(state, "kube_cronjob_status_active", active, cronjob=job)


def _since_birth(target: Target, steps: Floats) -> Floats:
    return np.asarray(np.rint(steps) * (np.arange(TICKS) > (target.scraped[0] or -1)))
