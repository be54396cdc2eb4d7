"""The shop that every world runs: its roles, their operations and who calls whom.

Nothing here depends on a seed. `site` gives the roles their names and proportions.
"""

from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True, slots=True)
class Role:
    """`system` is a service's language, or else the product. `lacks` is what nobody collects."""

    key: str
    kind: str
    system: str
    names: tuple[str, ...]
    convention: str = "none"
    log_format: str = "none"
    team: str = "platform"
    lacks: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Call:
    """A failed call fails its caller unless it is optional. `on_miss` follows the last cache read."""

    op: str
    timeout: float = 3.0
    retries: int = 0
    optional: bool = False
    on_miss: bool = False


@dataclass(frozen=True, slots=True)
class Op:
    """`ms` is the median of its own work, `spread` the sigma of that, and `miss` a cache's miss ratio."""

    key: str
    method: str
    route: str
    ms: float
    calls: tuple[Call, ...] = ()
    statement: str = ""
    miss: float = 0.0
    spread: float = 0.45

    @property
    def role(self) -> str:
        return self.key.partition(".")[0]


def _role(key: str, kind: str, system: str, names: str, *rest: str, lacks: str = "") -> Role:
    convention, log_format, team = rest or ("none", "none", "platform")
    return Role(key, kind, system, tuple(names.split()), convention, log_format, team, tuple(lacks.split()))


# fmt: off
ROLES = {role.key: role for role in (
    _role("gateway", "service", "go", "api-gateway edge-proxy front-door public-api",
          "prometheus", "access", "platform"),
    _role("auth", "service", "go", "auth identity authn account-auth",
          "grpc", "none", "platform", lacks="logs"),
    _role("catalog", "service", "go", "catalog product-api catalog-svc listings",
          "prometheus", "json", "discovery"),
    _role("search", "service", "python", "search search-api finder product-search",
          "legacy", "python", "discovery"),
    _role("recommendations", "service", "python", "recommendations recs suggest personalizer",
          "legacy", "python", "discovery", lacks="traces"),
    _role("cart", "service", "nodejs", "cart basket cart-api bag", "prometheus", "pino", "purchase"),
    _role("pricing", "service", "go", "pricing price-engine pricer tariff", "grpc", "logfmt", "purchase"),
    _role("checkout", "service", "go", "checkout checkout-api purchase-flow till",
          "prometheus", "json", "purchase"),
    _role("payments", "service", "java", "payments billing payment-svc cashier",
          "micrometer", "java", "purchase"),
    _role("inventory", "service", "go", "inventory stock stock-keeper availability",
          "grpc", "logfmt", "logistics"),
    _role("orders", "service", "go", "orders order-api order-book order-svc",
          "prometheus", "json", "logistics"),
    _role("shipping", "service", "go", "shipping delivery ship-rates freight",
          "prometheus", "logfmt", "logistics"),
    _role("fulfilment", "worker", "java", "fulfilment warehouse-worker dispatcher pick-pack",
          "worker", "java", "logistics"),
    _role("notifications", "worker", "python", "notifications notifier receipts outreach",
          "worker", "python", "purchase", lacks="latency-metrics"),
    _role("catalog_db", "database", "postgresql", "catalog-db pg-products products-db",
          "postgres", "postgres", "discovery"),
    _role("orders_db", "database", "postgresql", "orders-db pg-orders sales-db",
          "postgres", "postgres", "logistics"),
    _role("inventory_db", "database", "postgresql", "inventory-db pg-stock stock-db",
          "postgres", "postgres", "logistics"),
    _role("search_index", "database", "elasticsearch", "search-index es-products es-main",
          lacks="metrics logs"),
    _role("catalog_cache", "cache", "redis", "catalog-cache redis-products product-cache",
          "redis", "redis", "discovery"),
    _role("price_cache", "cache", "redis", "price-cache redis-prices rates-cache",
          "redis", "redis", "purchase"),
    _role("cart_store", "cache", "redis", "cart-redis redis-baskets cart-store",
          "redis", "redis", "purchase"),
    _role("broker", "queue", "kafka", "kafka event-bus kafka-main", "kafka", "none", "platform",
          lacks="logs"),
    _role("payment_provider", "third-party", "https", "paylane cardwell swiftcharge tendero",
          lacks="metrics logs"),
    _role("carrier", "third-party", "https", "parcelo shipfleet cratex postwing", lacks="metrics logs"),
    _role("mailer", "third-party", "https", "mailhawk sendlark postbee inboxly", lacks="metrics logs"),
)}

_SIGN_IN = Call("auth.verify", 1.0, retries=1)

OPS = {op.key: op for op in (
    Op("gateway.products", "GET", "/api/products", 2, (Call("catalog.list", 5),)),
    Op("gateway.product", "GET", "/api/products/{id}", 2,
       (Call("catalog.get", 5), Call("recommendations.list", 0.8, optional=True))),
    Op("gateway.search", "GET", "/api/search", 2, (Call("search.query", 5),)),
    Op("gateway.cart", "GET", "/api/cart", 2, (_SIGN_IN, Call("cart.get", 5))),
    Op("gateway.add", "POST", "/api/cart/items", 2, (_SIGN_IN, Call("cart.add", 5))),
    Op("gateway.checkout", "POST", "/api/checkout", 3, (_SIGN_IN, Call("checkout.place", 9))),
    Op("gateway.orders", "GET", "/api/orders", 2, (_SIGN_IN, Call("orders.list", 5))),
    Op("gateway.quote", "GET", "/api/shipping/quote", 2, (Call("shipping.quote", 5),)),
    Op("auth.verify", "auth.v1.Sessions", "Verify", 5),
    Op("catalog.list", "GET", "/products", 14, (Call("catalog_db.page", 4),)),
    Op("catalog.get", "GET", "/products/{id}", 7,
       (Call("catalog_cache.get", 0.5, optional=True), Call("catalog_db.one", 4, on_miss=True),
        Call("pricing.get", retries=1))),
    Op("search.query", "GET", "/search", 24, (Call("search_index.query"), Call("inventory.check"))),
    Op("recommendations.list", "GET", "/recommendations", 38, spread=0.6),
    Op("cart.get", "GET", "/cart", 8, (Call("cart_store.get", 1), Call("pricing.get", retries=1))),
    Op("cart.add", "POST", "/cart/items", 10, (Call("inventory.check"), Call("cart_store.set", 1))),
    Op("pricing.get", "pricing.v1.Prices", "GetPrice", 9,
       (Call("price_cache.get", 0.5, optional=True), Call("catalog_db.price", 2.5, on_miss=True))),
    Op("checkout.place", "POST", "/checkout", 18,
       (Call("cart.get", 4), Call("inventory.reserve", 4), Call("shipping.quote", 4),
        Call("payments.charge", 6), Call("orders.create", 5))),
    Op("payments.charge", "POST", "/charges", 22, (Call("payment_provider.charge", 5),)),
    Op("inventory.check", "inventory.v1.Stock", "CheckStock", 6, (Call("inventory_db.level", 2.5),)),
    Op("inventory.reserve", "inventory.v1.Stock", "Reserve", 8, (Call("inventory_db.reserve", 2.5),)),
    Op("orders.list", "GET", "/orders", 12, (Call("orders_db.history", 4), Call("orders_db.lines", 4))),
    Op("orders.create", "POST", "/orders", 11, (Call("orders_db.insert", 4), Call("broker.publish"))),
    Op("shipping.quote", "GET", "/quotes", 9, (Call("carrier.rates", 2.5, retries=1),)),
    Op("fulfilment.consume", "process", "", 45, (Call("orders_db.update", 4),)),
    Op("notifications.consume", "process", "", 30, (Call("mailer.send", 5, retries=1),)),
    Op("catalog_db.page", "SELECT", "products", 16, spread=0.6,
       statement="SELECT id, title, brand FROM products WHERE category_id = $1 ORDER BY rank LIMIT $2"),
    Op("catalog_db.one", "SELECT", "product_details", 5,
       statement="SELECT * FROM product_details WHERE product_id = $1"),
    Op("catalog_db.price", "SELECT", "prices", 6,
       statement="SELECT amount, currency FROM prices WHERE sku = $1 AND valid_to > now()"),
    Op("orders_db.history", "SELECT", "orders", 18, spread=0.6,
       statement="SELECT * FROM orders WHERE customer_id = $1 ORDER BY created_at DESC LIMIT $2"),
    Op("orders_db.lines", "SELECT", "order_lines", 5,
       statement="SELECT * FROM order_lines WHERE order_id = $1"),
    Op("orders_db.insert", "INSERT", "orders", 11,
       statement="INSERT INTO orders (id, customer_id, total, currency) VALUES ($1, $2, $3, $4)"),
    Op("orders_db.update", "UPDATE", "orders", 8, statement="UPDATE orders SET state = $1 WHERE id = $2"),
    Op("inventory_db.level", "SELECT", "stock_levels", 5,
       statement="SELECT on_hand - reserved FROM stock_levels WHERE sku = ANY($1)"),
    Op("inventory_db.reserve", "UPDATE", "stock_levels", 12,
       statement="UPDATE stock_levels SET reserved = reserved + $1 WHERE sku = $2"),
    Op("search_index.query", "search", "products", 42, spread=0.65, statement="POST /products/_search"),
    Op("catalog_cache.get", "GET", "", 0.5, statement="GET product:?", miss=0.12),
    Op("price_cache.get", "GET", "", 0.4, statement="GET price:?", miss=0.08),
    Op("cart_store.get", "HGETALL", "", 0.6, statement="HGETALL cart:?"),
    Op("cart_store.set", "HSET", "", 0.7, statement="HSET cart:? ? ?"),
    Op("broker.publish", "publish", "", 4),
    Op("payment_provider.charge", "POST", "/v1/charges", 130, spread=0.35),
    Op("carrier.rates", "POST", "/v2/rates", 95, spread=0.4),
    Op("mailer.send", "POST", "/v3/messages", 110),
)}
# fmt: on

OP_LIST = list(OPS.values())
OP_INDEX = {key: index for index, key in enumerate(OPS)}
PARTITIONS = 3


def roles_of(*kinds: str) -> list[str]:
    return [role.key for role in ROLES.values() if role.kind in kinds]


@cache
def ops_of(role: str) -> tuple[Op, ...]:
    return tuple(op for op in OP_LIST if op.role == role)


def dependencies_of(role: str) -> list[str]:
    called = [OPS[call.op].role for op in ops_of(role) for call in op.calls]
    return list(dict.fromkeys(called + ["broker"] * (ROLES[role].kind == "worker")))


def paths_from(op: Op) -> list[tuple[Op, ...]]:
    """Every chain of calls that starts at `op`, itself included."""
    return [(op,), *((op, *rest) for call in op.calls for rest in paths_from(OPS[call.op]))]


APPS = roles_of("service", "worker")
WORKERS = roles_of("worker")
POSTGRES = [role.key for role in ROLES.values() if role.system == "postgresql"]
PATHS = [path for role in ("gateway", *WORKERS) for op in ops_of(role) for path in paths_from(op)]
