"""The conformance snapshot's files and times."""

import json
from datetime import datetime

from tests.conformance.cases import SNAPSHOT


def snapshot_path(name=""):
    return SNAPSHOT / name


def snapshot_time(field="now"):
    """The snapshot's `start` or `now`, in epoch seconds."""
    return int(
        datetime.fromisoformat(json.loads(snapshot_path("snapshot.json").read_text())[field]).timestamp()
    )
