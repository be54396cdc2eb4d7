"""The services that the starting dashboards and alert rules are about."""

from dataclasses import dataclass

from ..system import Component, System
from ..system.parts import Vocabulary
from ..timeline.candidates import Candidates


@dataclass(frozen=True, slots=True)
class Landmarks:
    entry: Component
    key: Component
    payer: Component
    # A service that times its requests in milliseconds.
    lookup: Component
    consumer: Component
    words: Vocabulary
    namespace: str
    scrape_seconds: int

    @classmethod
    def of(cls, system: System, scrape_seconds: int) -> "Landmarks":
        find, components = Candidates(system), system.components
        lookup = find.in_milliseconds()[0]
        roles = (
            system.entry,
            find.key_operation().role,
            find.payment().role,
            lookup,
            system.roles("worker")[0],
        )
        entry, key, payer, timed, consumer = (components[role] for role in roles)
        return cls(entry, key, payer, timed, consumer, system.vocabulary, system.namespace, scrape_seconds)
