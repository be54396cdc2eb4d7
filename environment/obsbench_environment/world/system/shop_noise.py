"""What goes wrong in the shop on any day, and what its services say while nothing does."""

from .parts import Failure

# Each with its usual share of the calls. The seed makes it rarer or more common.
# fmt: off
EVERYDAY_FAILURES = (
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

CHATTER = (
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
)
# fmt: on
