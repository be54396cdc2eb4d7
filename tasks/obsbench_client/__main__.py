"""`python3 -m obsbench_client PACK INVOCATION` runs a solution at $GRAFANA_URL, and prints its answer."""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from obsbench_client.invocation import Crash, Invocation
from obsbench_client.transport import over_http

if __name__ == "__main__":
    invocation = Invocation(**json.loads(Path(sys.argv[2]).read_bytes()))
    try:
        with redirect_stdout(sys.stderr):
            answer = invocation.run(sys.argv[1], over_http(os.environ["GRAFANA_URL"]))
    except Crash as crash:
        sys.exit(f"\n{crash}")
    print(answer)
