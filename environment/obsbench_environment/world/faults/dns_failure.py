"""A name stops resolving: a revision points a caller at the wrong one, or a provider's records break."""

from ..effects import Block, Failure, Where
from ..stage import Stage


def inject(stage: Stage) -> None:
    components = stage.system.components
    links = stage.find.links(
        lambda link: components[link.called].kind in ("service", "third-party"),
        "a busy call by name",
        failing=True,
    )
    caller, called = stage.choose(list(dict.fromkeys((link.caller, link.called) for link in links)), list)
    when = stage.window(recovers=0.3)
    host, outside = stage.system.address(called), components[called].kind == "third-party"
    if outside:
        failure, share = Failure(503, "dial_error", f"lookup {host}: server misbehaving"), 0.65
    else:
        stage.configure(caller, when)
        host = host.removesuffix(".svc") + "-v2.svc"
        failure, share = Failure(503, "dial_error", f"lookup {host}: no such host"), 1.0
    calls = Where(called, caller=caller)
    stage.add(Block(calls, when, failure, share, seconds=0.02))
    stage.report(
        when,
        # Telemetry cannot tell the provider's name servers from the caller's resolver.
        component=(called, caller) if outside else caller,
        mechanism="dns-failure",
        symptom="errors",
        hit=[calls],
        host=host,
        caller=stage.names[caller],
        dependency=stage.names[called],
        error_type=failure.kind,
        message=failure.message,
    )
