"""What the seed alone decides: the clock, every name, and the shop's usual proportions."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from operator import mul

from .chance import Dice
from .topology import APPS, OPS, ROLES, ops_of

HISTORY = 26 * 3600
TICK = 30
TICKS = HISTORY // TICK
NAMESPACE = "shop"
CLUSTER = "prod"
# Each job's database.
JOBS = {"catalog-reindex": "catalog_db", "revenue-report": "orders_db", "stock-reconcile": "inventory_db"}

_FIRST_NOW = int(datetime(2023, 1, 3, tzinfo=UTC).timestamp())
_LAST_NOW = int(datetime(2024, 6, 30, tzinfo=UTC).timestamp())
_REGIONS = ("eu-west-1", "eu-central-1", "us-east-1", "us-west-2", "ap-southeast-2", "eu-north-1")
_TENANTS = (
    "alderwood", "bluefin", "copperleaf", "driftwell", "emberly", "foxglove", "granitepeak", "harborline",
    "ironbark", "junipero", "kestrel", "larkspur", "marlowe", "northgate", "oakhaven", "pinecrest",
)  # fmt: skip
_POD_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"


@dataclass(frozen=True, slots=True)
class Pod:
    """It takes requests during the ticks `born` to `gone`. A slot's next pod replaces it."""

    role: str
    name: str
    slot: int
    zone: str
    node: str
    address: str
    version: str
    born: int = 0
    gone: int = TICKS


class Site:
    def __init__(self, seed: int, scale: int) -> None:
        dice = Dice("site", seed)
        self.seed = seed
        self.scale = scale
        self.now = dice.integer(_FIRST_NOW // 60, _LAST_NOW // 60) * 60
        self.start = self.now - HISTORY
        self.names = {key: dice.pick(role.names) for key, role in ROLES.items()}
        self.region = dice.pick(_REGIONS)
        self.zones = tuple(self.region + letter for letter in "abc")
        self.topic = dice.pick(("order-events", "orders.placed", "order-created", "sales.orders.v1"))
        self.domain = dice.pick(("brightcart", "shopline", "marketry", "vendora")) + ".example"
        self.tenants = tuple(dice.shuffled(_TENANTS)[:6])
        self.tenant_shares = _shares(list(accumulate((dice.between(0.58, 0.84) for _ in self.tenants), mul)))
        self.peak_hour = dice.integer(0, 23)
        self.requests_per_second = dice.around(1.2, 2.6) * scale
        self.route_shares = self._route_shares(dice, self.requests_per_second / scale)
        self.pace = {key: dice.around(0.5, 1.8) for key in OPS}
        self.replicas = dict.fromkeys(ROLES, 1) | {r: dice.pick((2, 2, 2, 3, 3, 4)) * scale for r in APPS}
        # Roles with many series stay small, and there is always a choice of roles with a pod in each zone.
        self.replicas |= dict.fromkeys(("gateway", "fulfilment", "notifications"), 2 * scale)
        for role in dice.shuffled(("catalog", "cart", "pricing", "inventory"))[:2]:
            self.replicas[role] = max(self.replicas[role], 3 * scale)
        self.versions = {
            role: f"{dice.integer(1, 4)}.{dice.integer(2, 38)}.{dice.integer(0, 6)}" for role in APPS
        } | {key: _PRODUCT_VERSIONS.get(role.system, "") for key, role in ROLES.items() if key not in APPS}
        self.cpu_limit = {role: dice.pick((0.5, 0.75, 1.0, 1.5, 2.0)) for role in ROLES}
        self.memory_limit = {role: dice.pick((384, 512, 768, 1024, 1536, 2048)) * 2**20 for role in ROLES}
        self.pool_size = {role: dice.pick((10, 15, 20, 25, 30)) for role in APPS}
        self.disk_size = {role: dice.pick((50, 100, 200, 250, 500)) * 2**30 for role in ROLES}
        self._first_zone = {role: dice.integer(0, 2) for role in ROLES}

    def host(self, role: str) -> str:
        name = self.names[role]
        return f"api.{name}.example" if ROLES[role].kind == "third-party" else f"{name}.{NAMESPACE}.svc"

    def pod(self, role: str, slot: int, version: str, born: int = 0) -> Pod:
        dice = Dice("pod", self.seed, role, slot, version, born > 0)
        name = f"{self.names[role]}-{slot}"
        if role in APPS:
            replica_set = Dice("replica set", self.seed, role, version).token(9, _POD_ALPHABET)
            name = f"{self.names[role]}-{replica_set}-{dice.token(5, _POD_ALPHABET)}"
        zone = (self._first_zone[role] + slot) % 3
        node = f"node-{'abc'[zone]}{dice.integer(1, 3 * self.scale)}"
        address = f"10.{40 + zone}.{dice.integer(0, 250)}.{dice.integer(2, 250)}"
        return Pod(role, name, slot, self.zones[zone], node, address, version, born)

    @staticmethod
    def _route_shares(dice: Dice, requests_per_second: float) -> dict[str, float]:
        browsing = ["gateway.products", "gateway.product", "gateway.search", "gateway.cart"]
        rest = ["gateway.add", "gateway.orders", "gateway.quote"]
        weights = [w * dice.around(0.75, 1.33) for w in (15, 12.5, 11, 10, 9.5, 9)]
        weights.insert(0, max(weights) * dice.between(1.35, 1.9))
        # Half of the services see no other traffic than checkout's, so there is always enough of it.
        checkout = max(dice.around(0.1, 0.16), round(0.205 / requests_per_second, 6))
        order = [*dice.shuffled(browsing), *dice.shuffled(rest)]
        shares = {
            op: round(share * (1 - checkout), 6) for op, share in zip(order, _shares(weights), strict=True)
        }
        shares["gateway.checkout"] = checkout
        return {op.key: shares[op.key] for op in ops_of("gateway")}


_PRODUCT_VERSIONS = {"postgresql": "14.6", "redis": "7.0.7", "kafka": "3.3.1", "elasticsearch": "8.5.3"}


def _shares(weights: list[float]) -> tuple[float, ...]:
    return tuple(round(weight / sum(weights), 6) for weight in weights)
