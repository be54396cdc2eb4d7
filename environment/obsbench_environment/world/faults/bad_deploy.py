"""A new version throws on a share of its requests."""

from ..effects import Fail, Failure, Where
from ..stage import MINUTE, Stage

_NIL = "runtime error: invalid memory address or nil pointer dereference"
_BUGS = {
    "catalog": Failure(500, "panic", _NIL, "mergeVariants"),
    "checkout": Failure(500, "panic", "assignment to entry in nil map", "applyVouchers"),
    "orders": Failure(500, "panic", "runtime error: index out of range [1] with length 1", "splitAddress"),
    "inventory": Failure(500, "panic", _NIL, "pickWarehouse"),
    "cart": Failure(500, "TypeError", "Cannot read properties of undefined (reading 'amount')", "sumLines"),
    "search": Failure(500, "AttributeError", "'NoneType' object has no attribute 'lower'", "rank_hits"),
    "payments": Failure(500, "java.lang.NullPointerException", "billingAddress is null", "buildCharge"),
}


def inject(stage: Stage) -> None:
    role = stage.victim(list(_BUGS))
    when = stage.window()
    version = stage.deploy(role, when)
    share = stage.dice.between(0.25, 0.45)
    stage.add(Fail(Where(role, version=version), when, _BUGS[role], share))
    stage.report(
        when,
        component=role,
        mechanism="code-error",
        trigger="deploy",
        symptom="errors",
        hit=[Where(role)],
        visible_after=10 * MINUTE,
        version=version,
        previous_version=stage.site.versions[role],
        error_type=_BUGS[role].kind,
        message=_BUGS[role].message,
        share=share,
    )
