"""What Kubernetes and the hosts know about the load.

A `Level` can move `cpu`, `throttled`, `memory` and `disk`, which are shares of a limit or a total,
`cpu_limit`, which is in cores, and `retransmits` a second.
"""

from dataclasses import replace

import numpy as np

from ...chance import Floats
from ...load.accumulation import disk_in_use
from ...truth import Change
from .recorder import Recorder, Target

_PERIODS_A_SECOND = 10
_RETRANSMITS_AT_FULL_LOSS = 300


def record(recorder: Recorder) -> None:
    for index, pod in enumerate(recorder.fleet.pods):
        component = recorder.system.components[pod.role]
        if not component.has_metrics:
            continue
        own, life = recorder.targets[index], recorder.lives[index]
        up = np.zeros(recorder.ticks, np.int8)
        up[own.scraped] = 1
        recorder.gauge(replace(own, scraped=life.scraped), "up", up)
        if component.is_app:
            recorder.gauge(own, "app_build_info", 1, version=pod.version, language=component.technology)
        if component.kind == "service":
            _record_threads(recorder, index)
        kubelet = replace(life, labels={"job": "kubelet", **life.labels})
        state = replace(life, labels={"job": "kube-state-metrics", **life.labels}, offset_ms=412)
        _record_cpu(recorder, index, kubelet, state)
        _record_memory(recorder, index, kubelet, state)
        _record_restarts(recorder, pod.name, state)
    _record_volumes(recorder)
    _record_hosts(recorder)
    _record_autoscalers(recorder)
    _record_jobs(recorder)


def _record_threads(recorder: Recorder, index: int) -> None:
    target, threads = recorder.targets[index], recorder.of_pod("threads", index)
    busy = recorder.of_pod("in_flight", index) * (recorder.period.tick * 1e6)
    recorder.counter(target, "app_thread_busy_seconds_total", _since_birth(recorder.lives[index], busy), 1e6)
    recorder.gauge(target, "app_threads_max", threads)


def _record_cpu(recorder: Recorder, index: int, kubelet: Target, state: Target) -> None:
    pod, tick = recorder.fleet.pods[index], recorder.period.tick
    component = recorder.system.components[pod.role]
    limit = np.round(recorder.level(index, "cpu_limit", recorder.of_pod("cpu_limit", index)), 3)
    wanted = recorder.of_pod("cores", index) * (1 + 0.05 * recorder.wobble(pod.name, "busy"))
    share = recorder.level(index, "cpu", wanted / component.capacity.cpu_limit, 0.04)
    cores = np.minimum(share * component.capacity.cpu_limit, limit * 0.99)
    recorder.counter(
        kubelet, "container_cpu_usage_seconds_total", _since_birth(kubelet, cores * (tick * 1e3)), 1e3
    )
    recorder.gauge(state, "kube_pod_container_resource_limits", limit, resource="cpu", unit="core")
    if component.is_app:
        # Bursts use up a period's quota now and then at any load. A runtime is sized for its usual limit,
        # and queues work beyond that itself, so most periods are throttled only under a lower one.
        square = np.square(np.minimum(recorder.of_pod("utilisation", index), 1.02))
        bursts = recorder.wobble(pod.name, "bursts")
        cut = np.maximum(1 - limit / component.capacity.cpu_limit, 0)
        throttled = square * 0.08 * (1.3 + bursts) + np.square(np.square(square)) * (0.03 + 0.75 * cut)
        throttled = np.minimum(recorder.level(index, "throttled", throttled, 0.08), 1)
        for name, part in (("periods", np.ones(recorder.ticks)), ("throttled_periods", throttled)):
            steps = _since_birth(kubelet, part * (tick * _PERIODS_A_SECOND))
            recorder.counter(kubelet, f"container_cpu_cfs_{name}_total", steps)


def _record_memory(recorder: Recorder, index: int, kubelet: Target, state: Target) -> None:
    pod, limit = recorder.fleet.pods[index], recorder.of_pod("memory_limit", index)
    share, steady = recorder.of_pod("memory_used", index), recorder.of_pod("memory", index) / limit
    heap = steady * (0.06 * (recorder.rhythm - 1) + 0.025 * recorder.wobble(pod.name, "heap"))
    for started in (max(pod.born, 0) // recorder.period.tick, *kubelet.resets):
        if started:
            warming = heap[started : started + 600 // recorder.period.tick]
            warming -= steady[started] * 0.4 * (1 - np.arange(len(warming)) * (recorder.period.tick / 600))
    used = np.minimum(recorder.level(index, "memory", share + heap, 0.008), 0.998) * limit
    recorder.gauge(kubelet, "container_memory_working_set_bytes", _in_pages(used))
    recorder.gauge(state, "kube_pod_container_resource_limits", limit, resource="memory", unit="byte")


def _record_restarts(recorder: Recorder, pod: str, state: Target) -> None:
    restarts = sorted(
        (r.time // recorder.period.tick + 1, r.reason) for r in recorder.load.restarts if r.pod == pod
    )
    if not restarts:
        recorder.gauge(state, "kube_pod_container_status_restarts_total", 0)
        return
    count = np.searchsorted([tick for tick, _ in restarts], np.arange(recorder.ticks), side="right")
    recorder.gauge(state, "kube_pod_container_status_restarts_total", count)
    for reason in sorted({reason for _, reason in restarts}):
        applies = np.array([False, *(why == reason for _, why in restarts)])[count]
        shown = replace(state, scraped=state.scraped[applies[state.scraped]])
        recorder.gauge(shown, "kube_pod_container_status_last_terminated_reason", 1, reason=reason)


def _record_volumes(recorder: Recorder) -> None:
    load, system = recorder.load, recorder.system
    shares = disk_in_use(load.network, load.given, load.period, recorder.times)
    for slot, share in zip(load.network.volumes, shares, strict=True):
        component = system.components[load.network.slots[slot][0]]
        (index,) = recorder.fleet.of[component.role]
        pod, size = recorder.fleet.pods[index], component.capacity.disk_size
        claim = {"namespace": system.namespace, "node": pod.node, "persistentvolumeclaim": f"data-{pod.name}"}
        volume = recorder.shared_target("kubelet", **claim)
        used = recorder.level(
            index, "disk", share + 0.0004 * recorder.wobble(pod.name, "disk") * (share < 0.999)
        )
        recorder.gauge(volume, "kubelet_volume_stats_used_bytes", _in_pages(used * size))
        recorder.gauge(volume, "kubelet_volume_stats_capacity_bytes", size)
        device = recorder.shared_target("storage", device=component.device)
        recorder.gauge(device, "storage_volume_info", 1, persistentvolumeclaim=claim["persistentvolumeclaim"])
    for name, busy in zip(system.devices, load.tables["device_busy"], strict=True):
        share = np.minimum(recorder.by_tick(busy) * (1 + 0.05 * recorder.wobble(name, "io")), 1)
        steps = np.rint(share * (load.period.tick * 1e3))
        recorder.counter(
            recorder.shared_target("storage", device=name), "storage_io_time_seconds_total", steps, 1e3
        )


def _record_hosts(recorder: Recorder) -> None:
    system, tables, tick = recorder.system, recorder.load.tables, recorder.period.tick
    pods = enumerate(recorder.fleet.pods)
    hosted = {pod.node: index for index, pod in pods if system.components[pod.role].has_metrics}
    for row, host in enumerate(system.hosts):
        if host.name not in hosted:
            continue
        target, index = (
            recorder.shared_target("node-exporter", node=host.name, zone=host.zone),
            hosted[host.name],
        )
        loss = recorder.by_tick(tables["packet_loss"][recorder.load.network.slot_host == row].max(axis=0))
        wobble = recorder.wobble(host.name, "tcp")
        rate = 0.4 + 0.3 * wobble + loss * _RETRANSMITS_AT_FULL_LOSS * (1 + 0.25 * wobble)
        rate = recorder.level(index, "retransmits", rate, 0.25)
        recorder.counter(target, "node_netstat_Tcp_RetransSegs", np.rint(rate * tick))
        sent = np.minimum(recorder.by_tick(tables["link_bytes"][row]) * (1 + 0.05 * wobble), host.link)
        recorder.counter(target, "node_network_transmit_bytes_total", np.rint(sent * tick))
        recorder.gauge(target, "node_network_speed_bytes", host.link)
        busy = np.rint(recorder.by_tick(tables["host_cores"][row]) * (tick * 1e3))
        for mode, steps in (("user", busy), ("idle", host.cores * tick * 1e3 - busy)):
            recorder.counter(target, "node_cpu_seconds_total", steps, 1e3, mode=mode)


def _record_autoscalers(recorder: Recorder) -> None:
    state = recorder.shared_target("kube-state-metrics", namespace=recorder.system.namespace)
    for role, component in recorder.system.components.items():
        if component.capacity.autoscaler:
            running = recorder.by_tick(np.count_nonzero(recorder.load.of_role("serving", role), axis=0))
            for name, values in (
                ("status_current_replicas", running),
                ("spec_min_replicas", component.capacity.replicas),
                ("spec_max_replicas", component.capacity.autoscaler.most),
            ):
                recorder.gauge(
                    state,
                    f"kube_horizontalpodautoscaler_{name}",
                    values,
                    horizontalpodautoscaler=component.name,
                )


def _record_jobs(recorder: Recorder) -> None:
    state = recorder.shared_target("kube-state-metrics", namespace=recorder.system.namespace)
    times, active = (
        recorder.times + recorder.period.start,
        {job: np.zeros(recorder.ticks) for job in recorder.system.jobs},
    )
    for run in recorder.load.timeline.records(Change):
        if run.kind == "scheduled-job":
            active[run.value][slice(*np.searchsorted(times, [run.time, run.end or np.inf]))] += 1
    for job, running in active.items():
        recorder.gauge(state, "kube_cronjob_status_active", running, cronjob=job)


def _in_pages(used: Floats) -> Floats:
    return np.floor(used / 4096) * 4096


def _since_birth(target: Target, steps: Floats) -> Floats:
    whole = np.rint(steps).astype(np.float32)
    if target.scraped[0]:
        whole[: target.scraped[0] + 1] = 0
    return np.asarray(whole)
