"""Builds images, runs one-off containers, and clears away what trials left."""

import io
import re
import tarfile
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import docker
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.utils import version_lt

from obsbench_environment.docker.images import Image
from obsbench_environment.stack.process import StackError

COMPOSE_PROJECT = "com.docker.compose.project"
COMPOSE_SERVICE = "com.docker.compose.service"
OLDEST_API = "1.41"
TIMEOUT_SECONDS = 1800


class Engine:
    def __init__(self) -> None:
        try:
            self._client = docker.from_env(timeout=TIMEOUT_SECONDS)
        except DockerException as error:
            raise StackError(
                f"no Docker engine answers. Install and start Docker, or set DOCKER_HOST: {error}"
            ) from None

    def require_isolated_networks(self) -> None:
        """An older engine ignores the option that keeps the host off a network."""
        if version_lt(self._client.api.api_version, OLDEST_API):
            raise StackError("Docker Engine 20.10 or later is needed, to keep an agent away from the host")

    def stop_agents_over(self, most_bytes: int, projects: Iterable[str]) -> None:
        """Kills the agent's container of each of these projects once it has written more than that."""
        api, prefixes = self._client.api, _prefixes(projects)
        for one in api.containers(filters={"label": f"{COMPOSE_SERVICE}=main"}):
            if one["Labels"][COMPOSE_PROJECT].startswith(prefixes):
                with suppress(APIError):  # it has ended meanwhile
                    measured = api.containers(size=True, filters={"id": one["Id"]})
                    if any(found.get("SizeRw", 0) > most_bytes for found in measured):
                        api.kill(one["Id"])

    def has(self, image: Image) -> bool:
        try:
            self._client.images.get(image.tag)
        except ImageNotFound:
            return False
        return True

    def build(self, image: Image, on_step: Callable[[str], object]) -> None:
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, content in sorted(image.context.items()):
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(content), 0o755
                tar.addfile(member, io.BytesIO(content))
        archive.seek(0)
        events = self._client.api.build(
            fileobj=archive, custom_context=True, tag=image.tag, forcerm=True, decode=True
        )
        _follow(events, on_step, f"building {image.tag} failed. To use a mirror's images, see --build-arg")

    def push(self, image: Image) -> None:
        events = self._client.api.push(image.tag, stream=True, decode=True)
        _follow(events, lambda step: None, f"pushing {image.tag} failed")

    def run(self, image: Image, command: Sequence[str], **options: Any) -> tuple[int, str]:
        """Without a network. Returns the exit code and the output."""
        container = self._client.containers.create(image.tag, list(command), network_mode="none", **options)
        try:
            container.start()
            return container.wait()["StatusCode"], container.logs().decode(errors="replace")
        finally:
            container.remove(force=True, v=True)

    def remove_projects(self, names: Iterable[str]) -> None:
        """Removes all that Compose made for projects whose names start with one of these."""
        prefixes = _prefixes(names)
        api, filters = self._client.api, {"label": COMPOSE_PROJECT}

        def remove_ours(found: Iterable[Any], remove: Callable[[Any], object]) -> None:
            for one in found:
                if one["Labels"][COMPOSE_PROJECT].startswith(prefixes):
                    with suppress(NotFound):
                        remove(one)

        remove_ours(
            api.containers(all=True, filters=filters),
            lambda one: api.remove_container(one["Id"], v=True, force=True),
        )
        remove_ours(api.networks(filters=filters), lambda one: api.remove_network(one["Id"]))
        remove_ours(api.volumes(filters=filters)["Volumes"] or (), lambda one: api.remove_volume(one["Name"]))


def _prefixes(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(re.sub(r"[^a-z0-9_-]", "-", name.lower()) for name in names)


def _follow(events: Iterable[Any], on_step: Callable[[str], object], failure: str) -> None:
    recent: deque[str] = deque(maxlen=15)
    for event in events:
        if "error" in event:
            raise StackError(f"{failure}.\n{''.join(recent)}{event['error']}")
        recent.append(event.get("stream", ""))
        if recent[-1].startswith("Step "):
            on_step(recent[-1].strip())
