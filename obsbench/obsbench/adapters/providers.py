"""Whether one of Harbor's providers can keep an agent where it belongs, asked before a run begins."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from harbor.environments.factory import EnvironmentFactory
from harbor.models.environment_type import EnvironmentType
from harbor.models.task.config import EnvironmentConfig, NetworkMode, NetworkPolicy
from harbor.models.trial.paths import TrialPaths
from pydantic import TypeAdapter

from obsbench.jobs.settings import JobError

WHAT_WORKS = (
    "These tasks need Compose together with a network allowlist. Harbor has that for modal and docker, but "
    "not for daytona, gke, ec2 or novita."
)


def require_own_namespaces(env: str, options: Mapping[str, str]) -> None:
    """Harbor does not declare this: it is in how each provider overrides a Compose file."""
    on_gvisor = env == "modal" and not TypeAdapter(bool).validate_python(
        options.get("modal_vm_runtime", True)
    )
    if env == "beam" or on_gvisor:
        remedy = "Leave modal_vm_runtime on." if on_gvisor else WHAT_WORKS
        raise JobError(
            f"--env {env} would put the agent in the stack's network namespace, where it reaches the stores "
            f"past the gateway. {remedy}"
        )


def require_capabilities(env: str, options: Mapping[str, str], allowlist: bool) -> None:
    """A provider declares them only once it has seen a task, so it is shown one like ours."""
    policy = NetworkPolicy(network_mode=NetworkMode.ALLOWLIST, allowed_hosts=["stack"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "docker-compose.yaml").write_text("services: {main: {}, stack: {image: stack}}")
        try:
            declared = EnvironmentFactory.create_environment(
                EnvironmentType(env),
                folder,
                "obsbench",
                "obsbench-check",
                TrialPaths(folder / "trial"),
                EnvironmentConfig(docker_image="agent"),
                None,
                network_policy=NetworkPolicy(),
                phase_network_policies=[policy if allowlist else NetworkPolicy()],
                **options,
            ).capabilities
        except (ImportError, OSError, RuntimeError, ValueError) as error:
            raise JobError(f"--env {env} cannot run these tasks: {error} {WHAT_WORKS}") from None
    if not declared.docker_compose:
        raise JobError(f"--env {env} cannot run Docker Compose, which these tasks need. {WHAT_WORKS}")
    if allowlist and not declared.dynamic_network_policy:
        raise JobError(f"--env {env} cannot turn an allowlist on once the containers are up. {WHAT_WORKS}")
