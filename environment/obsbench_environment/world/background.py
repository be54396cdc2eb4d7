"""The untidiness of an ordinary day, which every world has: errors, warnings, changes, gaps."""

from .chance import Dice
from .effects import ALWAYS, Block, Fail, Failure, Restart, Say, ScrapeGap, Slow, When, Where
from .site import HISTORY, JOBS
from .stage import HOUR, MINUTE, Stage
from .topology import APPS, POSTGRES, WORKERS, roles_of

# Each with its usual share of the calls. The seed makes it rarer or more common.
# fmt: off
_EVERYDAY_FAILURES = (
    ("gateway", 0.002, Failure(429, "rate_limited", "client $ip is over its request quota")),
    ("auth", 0.008, Failure(401, "token_expired", "session token has expired")),
    ("auth", 0.0006, Failure(503, "keyset_unavailable", "signing keys are being refreshed")),
    ("catalog.get", 0.015, Failure(404, "not_found", "product $sku does not exist")),
    ("catalog", 0.0009, Failure(500, "render_failed", "image manifest for $sku is incomplete")),
    ("catalog", 0.0005, Failure(500, "locale_missing", "no translation bundle for product $sku")),
    ("search", 0.01, Failure(400, "QuerySyntaxError", "unbalanced quote in query")),
    ("search", 0.0012, Failure(500, "KeyError", "'facet_counts'", "build_facets")),
    ("search", 0.0007, Failure(500, "UnicodeDecodeError", "can't decode byte 0xe9 as UTF-8", "tokenize")),
    ("recommendations", 0.004, Failure(500, "LookupError", "no embedding for item $sku", "nearest_items")),
    ("cart.add", 0.008, Failure(400, "ValidationError", "quantity must be between 1 and 99")),
    ("cart", 0.0007, Failure(500, "VersionConflictError", "cart of $user changed concurrently", "saveCart")),
    ("cart", 0.0004, Failure(500, "RangeError", "Invalid time value", "formatExpiry")),
    ("pricing", 0.0015, Failure(500, "fx_rate_missing", "no exchange rate for the price of $sku")),
    ("checkout", 0.006, Failure(400, "invalid_address", "postcode does not match country")),
    ("checkout", 0.0008, Failure(500, "tax_failed", "tax rules disagree for order $order")),
    ("checkout", 0.0006, Failure(500, "voucher_state", "voucher ledger entry is missing for $user")),
    ("payments", 0.0009, Failure(500, "java.lang.IllegalStateException",
                                 "idempotency key for $order is already in flight", "acquireKey")),
    ("payments", 0.0006, Failure(500, "java.util.ConcurrentModificationException",
                                 "ledger batch changed while posting", "postLedger")),
    ("inventory.reserve", 0.009, Failure(409, "out_of_stock", "not enough stock of $sku")),
    ("inventory", 0.0005, Failure(500, "bin_unmapped", "no warehouse bin is mapped to $sku")),
    ("orders", 0.0008, Failure(500, "encode_failed", "order snapshot for $user exceeds the size limit")),
    ("shipping", 0.0008, Failure(500, "parcel_invalid", "parcel dimensions of $sku are missing")),
    ("fulfilment", 0.003, Failure(500, "java.util.NoSuchElementException",
                                   "no pick route for order $order", "planRoute")),
    ("notifications", 0.003, Failure(500, "TemplateError", "'first_name' is undefined", "render_receipt")),
    ("inventory_db.reserve", 0.0006, Failure(500, "40P01", "deadlock detected")),
    ("orders_db.insert", 0.0004, Failure(500, "23505", "duplicate key value violates unique constraint")),
    ("payment_provider", 0.014, Failure(402, "card_declined", "402 Declined: card_declined")),
    ("payment_provider", 0.011, Failure(402, "insufficient_funds", "402 Declined: insufficient_funds")),
    ("payment_provider", 0.007, Failure(402, "expired_card", "402 Declined: expired_card")),
    ("payment_provider", 0.0008, Failure(503, "http_503", "503 Service Unavailable")),
    ("carrier", 0.003, Failure(503, "http_503", "503 Service Unavailable")),
    ("carrier", 0.001, Failure(429, "http_429", "429 Too Many Requests")),
    ("mailer", 0.003, Failure(429, "http_429", "429 Too Many Requests")),
)

_CHATTER = (
    ("gateway", "warn", 0.1, "client $ip closed the connection before the TLS handshake finished"),
    ("catalog", "warn", 0.15, "deprecated field image_url requested by client build $n"),
    ("catalog", "info", 0.1, "category tree refreshed, $n nodes"),
    ("search", "warn", 0.1, "synonym list is $n minutes old"),
    ("recommendations", "info", 0.07, "model snapshot loaded in $n ms"),
    ("cart", "warn", 0.08, "event loop was blocked for $n ms"),
    ("pricing", "info", 0.2, "exchange rates refreshed, $n pairs"),
    ("pricing", "debug", 0.3, "promotion index compacted, $n entries"),
    ("checkout", "warn", 0.05, "fraud score not ready after $n ms, using the default"),
    ("payments", "warn", 0.06, "GC pause of $n ms"),
    ("inventory", "info", 0.12, "released $n expired reservations"),
    ("orders", "info", 0.1, "outbox swept, $n rows"),
    ("shipping", "warn", 0.08, "rate card has $n unmapped postcodes"),
    ("fulfilment", "info", 0.1, "committed offsets in $n ms"),
    ("notifications", "warn", 0.06, "$n addresses are on the suppression list"),
    *((db, "info", 0.2, "checkpoint complete: wrote $n buffers") for db in POSTGRES),
    *((cache, "info", 0.1, "Background saving terminated with success") for cache in roles_of("cache")),
)
# fmt: on

RESET = Failure(503, "connection_reset", "read: connection reset by peer")


def everyday_failure(kind: str) -> Failure:
    return next(failure for _, _, failure in _EVERYDAY_FAILURES if failure.kind == kind)


def add_everyday_noise(stage: Stage, *, lull: bool = False) -> None:
    """With a `lull`, no request fails or is unusually slow for 40 minutes of the last five hours."""
    dice, when = Dice("everyday", stage.site.seed), ALWAYS
    if lull:
        end = HISTORY - stage.dice.integer(HOUR, 4 * HOUR)
        when = When(0, period=end, duty=1 - 40 * MINUTE / end)
    for target, share, failure in _EVERYDAY_FAILURES:
        stage.add(
            Fail(Where(target), when, failure, share * dice.around(0.5, 6 if target in WORKERS else 2.2))
        )
    for role, level, per_minute, message in _CHATTER:
        stage.add(Say(Where(role), ALWAYS, level, message, per_minute * dice.between(0.5, 2)))
    for role in ("catalog", "cart", "pricing", "inventory", "carrier"):
        stage.add(Block(Where(role), when, RESET, dice.between(0.0001, 0.0004)))
    for role in (*POSTGRES, "search_index", "recommendations", "payment_provider", "carrier"):
        stage.add(Slow(Where(role), when, dice.between(0.5, 1.3), dice.between(0.001, 0.003)))


def add_routine_changes(stage: Stage) -> None:
    """Harmless changes. Some fall close to a fault, or in a healthy world to where one might have been."""
    dice = stage.dice
    focus = stage.focus(stage.faults[0]) if stage.faults else stage.window().start
    spare = dice.shuffled([role for role in APPS if role not in stage.claimed and role != "gateway"])

    def near() -> When:
        return When(focus + dice.pick((-1, -1, 1)) * dice.integer(9 * MINUTE, 28 * MINUTE))

    def anytime() -> When:
        return When(dice.integer(HOUR, HISTORY - 6 * HOUR))

    latest = When(dice.integer(focus + 12 * MINUTE, HISTORY - 12 * MINUTE))
    close = [near(), latest] if dice.chance(0.9) else [near()]
    for role, when in zip(spare, close + [anytime() for _ in range(dice.integer(2, 3))], strict=False):
        canary = when in close and dice.chance(0.25)
        rolled_back = when not in close and dice.chance(0.15)
        span = When(when.start, when.start + dice.integer(HOUR // 2, HOUR)) if rolled_back else when
        version = stage.deploy(role, span, harmless=True, canary=canary)
        if when in close:
            stage.decoy("harmless-deploy", role, when, version=version)
    for kind, change in (("harmless-config", stage.configure), ("harmless-flag", stage.flip_flag)):
        first, second = dice.shuffled(spare)[:2]
        change(first, anytime(), harmless=True)
        close_by = dice.chance(0.6)
        when = near() if close_by else anytime()
        value = change(second, when, harmless=True)
        if close_by:
            stage.decoy(kind, second, when, value=value)
    for job, database in JOBS.items():
        recent = database not in stage.claimed and dice.chance(0.3)
        start = (near() if recent else anytime()).start
        stage.run_job(job, When(start, start + dice.integer(4 * MINUTE, 11 * MINUTE)), harmless=True)


def add_mishaps(stage: Stage) -> None:
    """A few restarts and failed scrapes that hurt nobody."""
    dice = stage.dice
    deployed = {change.component for change in stage.changes if change.kind == "deploy"}
    spare = [role for role in APPS if role not in stage.claimed and stage.names[role] not in deployed]
    for role in dice.shuffled(spare)[: dice.integer(1, 2)]:
        pod = dice.pick(stage.pods_at(role, 0)).name
        for hour in dice.shuffled(range(1, 20))[: dice.integer(1, 3)]:
            time = hour * HOUR + dice.integer(0, 50 * MINUTE)
            stage.add(Restart(pod, time, dice.pick(("Error", "Error", "OOMKilled"))))
    for role in dice.shuffled([role for role in spare if role != "gateway"])[:2]:
        start = dice.integer(HOUR, HISTORY - 7 * HOUR)
        pod = dice.pick(stage.pods_at(role, start)).name
        stage.add(ScrapeGap(Where(role, pod=pod), When(start, start + dice.integer(3 * MINUTE, 14 * MINUTE))))
