"""A seeded simulation of a microservice system, and the telemetry that it emits.

Importing this package loads neither numpy nor pyarrow; building a world does.
"""

from typing import TYPE_CHECKING

from .truth import MECHANISMS, TRIGGERS, Truth

if TYPE_CHECKING:
    from .world import World

__all__ = ["MECHANISMS", "TRIGGERS", "Truth", "World", "build_world", "scenario_names"]


def build_world(scenario: str, seed: int, draw: int = 0, scale: int = 1) -> "World":
    """The seed decides `now` and every name; the scenario and the draw decide what happens."""
    from .world import World

    return World(scenario, seed, draw, scale)


def scenario_names() -> list[str]:
    from .scenarios import scenarios

    return list(scenarios())


def __getattr__(name: str) -> "type[World]":
    if name != "World":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .world import World

    return World
