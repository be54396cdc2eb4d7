"""Awkward log lines, and pipelines to run on them."""

import json
from pathlib import Path

PIPELINES = Path(__file__).with_name("pipelines.txt").read_text(encoding="utf-8").splitlines()[1:]
TEXTS = ["plain", "two words", "", 'say "hi"', "a=b c", "李雷 é", "tab\tnew\nline", "back\\slash\\", "[x]{y}"]


def random_line(rng):
    n, text, took = (
        rng.randrange(10),
        rng.choice(TEXTS),
        rng.choice(["25ms", "1.5s", "1m2s", "0.25s", "soon"]),
    )
    size, path = (
        rng.choice(["1KB", "2 MiB", "512", "big"]),
        rng.choice(["/v1/items", "/v1/items/4", "/v1/cart"]),
    )
    address = rng.choice([f"10.0.0.{n}", f"2001:db8::{n}", "1.10.0.0.1"])
    user = rng.choice([{"id": f"u-{n}", "geo": {"city": text}}, {"id": n, "2 x": -1.5e-7}, {}, None])
    document = {
        "n": rng.choice([n, n, "many"]),
        "msg": text,
        "took": took,
        "size": size,
        "ok": n > 4,
        "user": user,
    }
    document |= rng.choice([{}, {"tags": [text, n, {"a": []}][: n % 4]}, {"source": "line", "nil": None}])
    as_json = json.dumps(document, ensure_ascii=n > 7, separators=(",", ":") if n % 2 else None)
    pairs = f"level=info n={n} msg={json.dumps(text)} took={took} size={json.dumps(size)}"
    pairs += f" path={path} addr={address}"
    extra = rng.choice(
        ["bare", "empty=", "url=/a?b=c", "=x", 'k"ey=1', "source=line", 'open="no end', "9-x=1"]
    )
    return rng.choice(
        [
            *[as_json] * 3,
            as_json[: rng.randrange(1, len(as_json))],
            pairs,
            f"{pairs} {extra}",
            f"2024-01-0{n} \x1b[31mWARN\x1b[0m {extra.rstrip('d')} {pairs}" if "open" not in extra else pairs,
            f'{address} - - "{rng.choice(["GET", "POST"])} {path} HTTP/1.1" {rng.choice([200, 503])} {n}',
            json.dumps({"_entry": f"inner {text}", "pod": f"p-{n}", "source": "packed", "n": n}),
            rng.choice(["[1, 2]", "plain", " {}", '{"n": tru}', '{"n": 1,}']),
        ]
    )
