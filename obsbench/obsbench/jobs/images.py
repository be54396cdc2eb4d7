"""Gets the images ready, and finds out what is in them."""

import subprocess
from collections.abc import Iterable, Mapping

from rich.console import Console

from obsbench.jobs.settings import JobError
from obsbench_environment.docker.engine import Engine
from obsbench_environment.docker.images import Image, Images, plan_images
from obsbench_environment.stack.parts import real_parts, version_in


def ready_images(
    stack: str, build_arguments: Mapping[str, str], registry: str | None, console: Console
) -> Images:
    images, engine = plan_images(real_parts(stack), build_arguments, registry), Engine()
    for image in images.all():
        if not engine.has(image):
            console.print(f"Building {image.tag}")
            with console.status("") as status:
                engine.build(image, lambda step: status.update(step[:100]))
        if registry:
            console.print(f"Pushing {image.tag}")
            engine.push(image)
    return images


def versions_in(image: Image, programs: Iterable[str]) -> dict[str, str]:
    """Of those programs, the ones that the image has."""
    script = "".join(
        f"if command -v {name} >/dev/null; then echo @@{name}; {name} --version 2>&1; fi\n"
        for name in programs
    )
    output = Engine().run(image, ["sh", "-c", script])[1] if script else ""
    return {section.split()[0]: version_in(section) for section in output.split("@@")[1:]}


def check_compose() -> None:
    Engine().require_isolated_networks()
    try:
        subprocess.run(["docker", "compose", "version"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        raise JobError(
            "Harbor needs `docker compose` (version 2 or later): install Docker's Compose plugin"
        ) from None
