"""A job's figures."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from obsbench_leaderboard.results import SETTINGS_FILE, Outcome

Z_95 = 1.959964


class ReportError(Exception):
    """The folder cannot be reported on."""


def report(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads((folder / SETTINGS_FILE).read_bytes())
    except (OSError, ValueError) as error:
        raise ReportError(f"{folder} is not an obsbench job: {error}") from None
    k, trials, unscored = settings["k"], defaultdict(list), []
    for path in sorted(folder.glob("*/result.json")):
        try:
            outcome = Outcome.of(json.loads(path.read_bytes()))
        except (ValueError, LookupError, TypeError):
            unscored.append({"trial": path.parent.name, "cause": "its result cannot be read"})
            continue
        trials[outcome.task].append(outcome)
        if outcome.status == "unscored":
            unscored.append({"trial": path.parent.name, "cause": str(outcome.cause)})
    categories = defaultdict(list)
    for name, entry in settings["tasks"].items():
        categories[entry["category"]].append(trials[name])
    return {
        "k": k,
        "official": not settings["unofficial"],
        "unofficial": settings["unofficial"],
        "overall": _figures([trials[name] for name in settings["tasks"]], k),
        "categories": {name: _figures(tasks, k) for name, tasks in sorted(categories.items())},
        "tasks": {
            name: dict(zip(("scored", "passed"), _counts(trials[name]), strict=True))
            for name in settings["tasks"]
        },
        "unscored": unscored,
    }


def _counts(trials: Sequence[Outcome]) -> tuple[int, int]:
    return sum(one.status != "unscored" for one in trials), sum(one.status == "passed" for one in trials)


def _figures(tasks: Sequence[Sequence[Outcome]], k: int) -> dict[str, Any]:
    counts = [_counts(trials) for trials in tasks]
    every = [one for trials in tasks for one in trials]
    figures: dict[str, Any] = {
        "tasks": len(tasks),
        "trials": sum(max(k, n) for n, _ in counts),
        "unscored": sum(max(0, k - n) for n, _ in counts),
    }
    for name in ("pass_hat_k", "pass_at_k"):
        figures[name] = figures[f"{name}_ci"] = None
        if all(n >= k for n, _ in counts):
            rates = [
                math.comb(c, k) / math.comb(n, k)
                if name == "pass_hat_k"
                else 1 - math.comb(n - c, k) / math.comb(n, k)
                for n, c in counts
            ]
            figures[name] = sum(rates) / len(rates)
            figures[f"{name}_ci"] = _wilson(figures[name], len(rates))
    scores = [one.score for one in every if one.score is not None]
    tokens = [one.tokens for one in every if one.tokens is not None]
    costs = [one.cost_usd for one in every if one.cost_usd is not None]
    return figures | {
        "mean_score": sum(scores) / len(scores) if scores else None,
        "tokens": sum(tokens),
        "cost_usd": sum(costs) if costs and len(costs) == len(every) else None,
    }


def _wilson(rate: float, tasks: int) -> list[float]:
    spread = Z_95**2 / tasks
    half = math.sqrt(rate * (1 - rate) * spread + spread**2 / 4)
    return [
        max(0.0, (rate + spread / 2 - half) / (1 + spread)),
        min(1.0, (rate + spread / 2 + half) / (1 + spread)),
    ]
