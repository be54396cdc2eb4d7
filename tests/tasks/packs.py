"""Writes small packs, and gets what `tasks check` would print of them."""

from obsbench.checking import prove_all
from obsbench_language.errors import TaskError
from obsbench_tasks.catalog import select
from tests.support import PACK

GOOD = (PACK / "metrics" / "request-count.yaml").read_text()
SCRIPTS = """solutions:
  count: {python: counting.solve}
mistakes:
  halved: {like: count, given: {share: 0.5}, fails: requests}
  doubled: {like: count, fails: requests}
"""
SOLUTION = """from .._helpers.totals import total


def solve(client, service, variant, share=1):
    requests = total(client, service)
    return {"requests": round(requests * share * (2 if variant == "doubled" else 1))}
"""
HELPER = """def total(client, service):
    return client.prometheus.value(f'sum(increase(http_requests_total{{service="{service}"}}[1h]))')
"""


def write_pack(folder, old="", new="", **others):
    """Others are files of the same category, or routines when their names start with `use_`."""
    assert old in GOOD
    for name, text in {"request-count": GOOD.replace(old, new), **others}.items():
        path = folder / ("_routines" if name.startswith("use_") else "metrics") / f"{name}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
    return folder


def python_pack(folder, solution=SOLUTION, helper=HELPER, scripts=SCRIPTS):
    write_pack(folder, GOOD, GOOD[: GOOD.index("solutions:")].replace("format: 1", "format: 2") + scripts)
    (folder / "_helpers").mkdir(exist_ok=True)
    (folder / "_helpers" / "totals.py").write_bytes(helper.encode())
    (folder / "metrics" / "counting.py").write_bytes(solution.encode())
    return folder


def problems(folder, *ids):
    try:
        proofs = prove_all(select(ids, folder=folder), range(1, 2), folder, 1)
    except TaskError as error:
        return str(error)
    return "\n".join(problem for proof in proofs for problem in proof.all_problems())
