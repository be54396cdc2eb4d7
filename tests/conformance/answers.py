"""Compares two stores' answers, leaving out statistics, incidental order and the wording of errors."""

import math

from tests.conformance import loki_answers, prometheus_answers, tempo_answers

ESSENCES = {
    "prometheus": prometheus_answers.essence,
    "loki": loki_answers.essence,
    "tempo": tempo_answers.essence,
}


def mismatch(store, request, want, got):
    """How the reply `got` differs from `want`, or None."""
    if want.status != got.status:
        return f"want HTTP {want.status} {want.text!r:.200}, got {got.status} {got.text!r:.200}"
    if not want.ok:
        return "the error has no reason" if want.body and not got.body and want.status != 404 else None
    return difference(*(ESSENCES[store](request, reply.json()) for reply in (want, got)))


def difference(want, got, where=""):
    """The first place where two answers differ, or None."""
    if isinstance(want, dict) and isinstance(got, dict):
        if want.keys() != got.keys():
            missing, extra = sorted(want.keys() - got.keys()), sorted(got.keys() - want.keys())
            return f"{where}: missing {missing[:4]}, unexpected {extra[:4]}"
        return next(filter(None, (difference(want[k], got[k], f"{where}.{k}") for k in want)), None)
    if isinstance(want, list) and isinstance(got, list):
        if len(want) != len(got):
            return f"{where}: want {len(want)} items, got {len(got)}"
        pairs = enumerate(zip(want, got, strict=True))
        return next(filter(None, (difference(w, g, f"{where}[{i}]") for i, (w, g) in pairs)), None)
    if isinstance(want, float) and isinstance(got, (int, float)):
        both_nan = math.isnan(want) and math.isnan(got)
        if both_nan or math.isclose(want, got, rel_tol=1e-6, abs_tol=1e-9):
            return None
    elif want == got:
        return None
    return f"{where}: want {want!r:.120}, got {got!r:.120}"
