"""Writes small packs, and gets what `tasks check` would print of them."""

from obsbench.checking import prove_all
from obsbench_language.errors import TaskError
from obsbench_tasks.catalog import select
from tests.support import PACK

GOOD = (PACK / "metrics" / "request-count.yaml").read_text()


def write_pack(folder, old="", new="", **others):
    """Others are files of the same category, or routines when their names start with `use_`."""
    assert old in GOOD
    for name, text in {"request-count": GOOD.replace(old, new), **others}.items():
        path = folder / ("_routines" if name.startswith("use_") else "metrics") / f"{name}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
    return folder


def problems(folder, *ids):
    try:
        proofs = prove_all(select(ids, folder=folder), range(1, 2), folder, 1)
    except TaskError as error:
        return str(error)
    return "\n".join(problem for proof in proofs for problem in proof.all_problems())
