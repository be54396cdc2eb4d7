"""The kinds of check, one file each, by the name that a task file uses."""

from collections.abc import Mapping

from obsbench_verifiers.checks.alert_rule import AlertRule
from obsbench_verifiers.checks.base import Check
from obsbench_verifiers.checks.cannot_tell import CannotTell
from obsbench_verifiers.checks.cited import Cited
from obsbench_verifiers.checks.close import Close
from obsbench_verifiers.checks.looked import Looked
from obsbench_verifiers.checks.panel import Panel
from obsbench_verifiers.checks.same import Same
from obsbench_verifiers.checks.state import StateHolds
from obsbench_verifiers.checks.variable import Variable

KINDS: Mapping[str, type[Check]] = {
    "alert_rule": AlertRule,
    "cannot_tell": CannotTell,
    "cited": Cited,
    "close": Close,
    "looked": Looked,
    "panel": Panel,
    "same": Same,
    "state": StateHolds,
    "variable": Variable,
}
