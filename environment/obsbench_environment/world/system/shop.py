"""The shop: twelve services and two workers. A seed gives it its names and proportions."""

from dataclasses import replace

from ..chance import Dice
from .conventions import GRPC, LEGACY, MICROMETER, PROMETHEUS, WORKER
from .equipment import equipped, shares_of
from .parts import Chatter, Component, Dependency, EverydayFailure, Operation, Vocabulary
from .shop_noise import CHATTER, EVERYDAY_FAILURES
from .system import System

_UNSEEN = ("metrics", "logs")

# The seed picks one of each component's names.
# fmt: off
_COMPONENTS = (
    Component("gateway", "api-gateway edge-proxy front-door public-api", "service", "go",
              "platform", PROMETHEUS, "access"),
    Component("auth", "auth identity authn account-auth", "service", "go",
              "platform", GRPC, lacks=("logs",), authenticates=True),
    Component("catalog", "catalog product-api catalog-svc listings", "service", "go",
              "discovery", PROMETHEUS, "json"),
    Component("search", "search search-api finder product-search", "service", "python",
              "discovery", LEGACY, "python"),
    Component("recommendations", "recommendations recs suggest personalizer", "service", "python",
              "discovery", LEGACY, "python", lacks=("traces",)),
    Component("cart", "cart basket cart-api bag", "service", "nodejs", "purchase", PROMETHEUS, "pino"),
    Component("pricing", "pricing price-engine pricer tariff", "service", "go", "purchase", GRPC, "logfmt"),
    Component("checkout", "checkout checkout-api purchase-flow till", "service", "go",
              "purchase", PROMETHEUS, "json", tags_transaction=True),
    Component("payments", "payments billing payment-svc cashier", "service", "java",
              "purchase", MICROMETER, "java", payment_log="charge captured", tags_transaction=True),
    Component("inventory", "inventory stock stock-keeper availability", "service", "go",
              "logistics", GRPC, "logfmt"),
    Component("orders", "orders order-api order-book order-svc", "service", "go",
              "logistics", PROMETHEUS, "json"),
    Component("shipping", "shipping delivery ship-rates freight", "service", "go",
              "logistics", PROMETHEUS, "logfmt"),
    Component("fulfilment", "fulfilment warehouse-worker dispatcher pick-pack", "worker", "java",
              "logistics", WORKER, "java", tags_transaction=True),
    Component("notifications", "notifications notifier receipts outreach", "worker", "python",
              "purchase", WORKER, "python", lacks=("latency-metrics",), tags_transaction=True),
    Component("catalog_db", "catalog-db pg-products products-db", "database", "postgresql",
              "discovery", log_format="postgres", dataset="catalog"),
    Component("orders_db", "orders-db pg-orders sales-db", "database", "postgresql",
              "logistics", log_format="postgres", dataset="orders"),
    Component("inventory_db", "inventory-db pg-stock stock-db", "database", "postgresql",
              "logistics", log_format="postgres", dataset="inventory"),
    Component("search_index", "search-index es-products es-main", "database", "elasticsearch", lacks=_UNSEEN),
    Component("catalog_cache", "catalog-cache redis-products product-cache", "cache", "redis",
              "discovery", log_format="redis"),
    Component("price_cache", "price-cache redis-prices rates-cache", "cache", "redis",
              "purchase", log_format="redis"),
    Component("cart_store", "cart-redis redis-baskets cart-store", "cache", "redis",
              "purchase", log_format="redis"),
    Component("broker", "kafka event-bus kafka-main", "queue", "kafka", lacks=("logs",)),
    Component("payment_provider", "paylane cardwell swiftcharge tendero", "third-party", "https",
              lacks=_UNSEEN),
    Component("carrier", "parcelo shipfleet cratex postwing", "third-party", "https", lacks=_UNSEEN),
    Component("mailer", "mailhawk sendlark postbee inboxly", "third-party", "https", lacks=_UNSEEN),
)

_SIGN_IN = Dependency("auth.verify", 1.0, retries=1)

_OPERATIONS = (
    Operation("gateway.products", "GET", "/api/products", 2, (Dependency("catalog.list", 5),)),
    Operation("gateway.product", "GET", "/api/products/{id}", 2,
       (Dependency("catalog.get", 5), Dependency("recommendations.list", 0.8, optional=True)),
       path="/api/products/$sku"),
    Operation("gateway.search", "GET", "/api/search", 2,
       (Dependency("search.query", 5),), path="/api/search?q=$term"),
    Operation("gateway.cart", "GET", "/api/cart", 2, (_SIGN_IN, Dependency("cart.get", 5))),
    Operation("gateway.add", "POST", "/api/cart/items", 2, (_SIGN_IN, Dependency("cart.add", 5))),
    Operation("gateway.checkout", "POST", "/api/checkout", 3, (_SIGN_IN, Dependency("checkout.place", 9))),
    Operation("gateway.orders", "GET", "/api/orders", 2, (_SIGN_IN, Dependency("orders.list", 5))),
    Operation("gateway.quote", "GET", "/api/shipping/quote", 2, (Dependency("shipping.quote", 5),)),
    Operation("auth.verify", "auth.v1.Sessions", "Verify", 5),
    Operation("catalog.list", "GET", "/products", 14, (Dependency("catalog_db.page", 4),)),
    Operation("catalog.get", "GET", "/products/{id}", 7,
       (Dependency("catalog_cache.get", 0.5, optional=True), Dependency("catalog_db.one", 4, on_miss=True),
        Dependency("pricing.get", retries=1))),
    Operation("search.query", "GET", "/search", 24,
       (Dependency("search_index.query"), Dependency("inventory.check"))),
    Operation("recommendations.list", "GET", "/recommendations", 38, spread=0.6),
    Operation("cart.get", "GET", "/cart", 8,
       (Dependency("cart_store.get", 1), Dependency("pricing.get", retries=1))),
    Operation("cart.add", "POST", "/cart/items", 10,
       (Dependency("inventory.check"), Dependency("cart_store.set", 1))),
    Operation("pricing.get", "pricing.v1.Prices", "GetPrice", 9,
       (Dependency("price_cache.get", 0.5, optional=True),
        Dependency("catalog_db.price", 2.5, on_miss=True))),
    Operation("checkout.place", "POST", "/checkout", 18,
       (Dependency("cart.get", 4), Dependency("inventory.reserve", 4), Dependency("shipping.quote", 4),
        Dependency("payments.charge", 6), Dependency("orders.create", 5))),
    Operation("payments.charge", "POST", "/charges", 22, (Dependency("payment_provider.charge", 5),)),
    Operation("inventory.check", "inventory.v1.Stock", "CheckStock", 6,
       (Dependency("inventory_db.level", 2.5),)),
    Operation("inventory.reserve", "inventory.v1.Stock", "Reserve", 8,
       (Dependency("inventory_db.reserve", 2.5),)),
    Operation("orders.list", "GET", "/orders", 12,
       (Dependency("orders_db.history", 4), Dependency("orders_db.lines", 4))),
    Operation("orders.create", "POST", "/orders", 11,
       (Dependency("orders_db.insert", 4), Dependency("broker.publish"))),
    Operation("shipping.quote", "GET", "/quotes", 9, (Dependency("carrier.rates", 2.5, retries=1),)),
    Operation("fulfilment.consume", "process", "", 45, (Dependency("orders_db.update", 4),)),
    Operation("notifications.consume", "process", "", 30, (Dependency("mailer.send", 5, retries=1),)),
    Operation("catalog_db.page", "SELECT", "products", 16, spread=0.6,
       statement="SELECT id, title, brand FROM products WHERE category_id = $1 ORDER BY rank LIMIT $2"),
    Operation("catalog_db.one", "SELECT", "product_details", 5,
       statement="SELECT * FROM product_details WHERE product_id = $1"),
    Operation("catalog_db.price", "SELECT", "prices", 6,
       statement="SELECT amount, currency FROM prices WHERE sku = $1 AND valid_to > now()"),
    Operation("orders_db.history", "SELECT", "orders", 18, spread=0.6,
       statement="SELECT * FROM orders WHERE customer_id = $1 ORDER BY created_at DESC LIMIT $2"),
    Operation("orders_db.lines", "SELECT", "order_lines", 5,
       statement="SELECT * FROM order_lines WHERE order_id = $1"),
    Operation("orders_db.insert", "INSERT", "orders", 11,
       statement="INSERT INTO orders (id, customer_id, total, currency) VALUES ($1, $2, $3, $4)"),
    Operation("orders_db.update", "UPDATE", "orders", 8,
       statement="UPDATE orders SET state = $1 WHERE id = $2"),
    Operation("inventory_db.level", "SELECT", "stock_levels", 5,
       statement="SELECT on_hand - reserved FROM stock_levels WHERE sku = ANY($1)"),
    Operation("inventory_db.reserve", "UPDATE", "stock_levels", 12,
       statement="UPDATE stock_levels SET reserved = reserved + $1 WHERE sku = $2"),
    Operation("search_index.query", "search", "products", 42, spread=0.65,
       statement="POST /products/_search"),
    Operation("catalog_cache.get", "GET", "", 0.5, statement="GET product:?", miss=0.05),
    Operation("price_cache.get", "GET", "", 0.4, statement="GET price:?", miss=0.04),
    Operation("cart_store.get", "HGETALL", "", 0.6, statement="HGETALL cart:?"),
    Operation("cart_store.set", "HSET", "", 0.7, statement="HSET cart:? ? ?"),
    Operation("broker.publish", "publish", "", 4),
    Operation("payment_provider.charge", "POST", "/v1/charges", 130, spread=0.35),
    Operation("carrier.rates", "POST", "/v2/rates", 95, spread=0.4),
    Operation("mailer.send", "POST", "/v3/messages", 110),
)
# fmt: on

_JOBS = {"catalog-reindex": "catalog_db", "revenue-report": "orders_db", "stock-reconcile": "inventory_db"}
_CERTIFIED = ("gateway", "auth", "pricing", "inventory", "payments", "payment_provider", "carrier", "mailer")
_VOCABULARY = Vocabulary(
    transaction="order",
    transaction_prefix="ord-",
    item_prefix="SKU-",
    searches=("boots", "lamp", "kettle", "backpack", "desk", "headphones", "jacket", "tent", "mug"),
    clients=("shop-ios/5.12", "shop-android/5.9", *["Mozilla/5.0"] * 2, "partner-sdk/2.3", "shop-ios/5.12"),
    key_step="Checkout",
    funnel="Purchase",
    lookup="Search",
    payment="Payment",
)


def shop(seed: int, scale: int = 1) -> System:
    dice = Dice("shop", seed)
    components = {one.role: replace(one, name=dice.pick(one.name.split())) for one in _COMPONENTS}
    rates, operations = _route_rates(dice), {}
    for op in _OPERATIONS:
        pace = dice.around(0.5, 1.8)
        # The times above include the wait for a CPU that a usual day brings.
        ms = op.ms * pace * (1 if components[op.role].kind == "third-party" else 0.75)
        miss = op.miss * dice.around(0.75, 1.25)
        operations[op.key] = replace(op, ms=ms, miss=miss, rate=rates.get(op.key, 0.0))
    failures = tuple(
        EverydayFailure(
            target, share * dice.around(0.5, 6 if _is_worker(components, target) else 2.2), failure
        )
        for target, share, failure in EVERYDAY_FAILURES
    )
    plan = System(
        name="shop",
        seed=seed,
        components=components,
        operations=operations,
        key_operation="gateway.checkout",
        vocabulary=_VOCABULARY,
        namespace="shop",
        domain=dice.pick(("brightcart", "shopline", "marketry", "vendora")) + ".example",
        topic=dice.pick(("order-events", "orders.placed", "order-created", "sales.orders.v1")),
        jobs=_JOBS,
        everyday_failures=failures,
        chatter=tuple(
            Chatter(role, level, rate * dice.between(0.5, 2), text) for role, level, rate, text in CHATTER
        ),
    )
    return equipped(plan, _replicas(plan, dice), _CERTIFIED, scale)


def _is_worker(components: dict[str, Component], target: str) -> bool:
    return target in components and components[target].kind == "worker"


def _replicas(plan: System, dice: Dice) -> dict[str, int]:
    replicas = {role: dice.pick((2, 2, 2, 3, 3, 4)) for role in plan.apps}
    # Roles with many series stay small, and there is always a choice of roles with a pod in each zone.
    replicas |= dict.fromkeys(("gateway", "fulfilment", "notifications"), 2)
    for role in dice.shuffled(("catalog", "cart", "pricing", "inventory"))[:2]:
        replicas[role] = max(replicas[role], 3)
    return replicas


def _route_rates(dice: Dice) -> dict[str, float]:
    total = dice.around(1.2, 2.6)
    browsing = ["gateway.products", "gateway.product", "gateway.search", "gateway.cart"]
    rest = ["gateway.add", "gateway.orders", "gateway.quote"]
    weights = [weight * dice.around(0.75, 1.33) for weight in (15, 12.5, 11, 10, 9.5, 9)]
    weights.insert(0, max(weights) * dice.between(1.35, 1.9))
    # Half of the services see no other traffic than checkout's, so there is always enough of it.
    checkout = max(dice.around(0.1, 0.16) * total, 0.205)
    order = [*dice.shuffled(browsing), *dice.shuffled(rest)]
    rates = {
        op: round(share * (total - checkout), 6) for op, share in zip(order, shares_of(weights), strict=True)
    }
    # Faults need these to be busy.
    rates |= {op: max(rates[op], 0.125) for op in browsing}
    return rates | {"gateway.checkout": round(checkout, 6)}
