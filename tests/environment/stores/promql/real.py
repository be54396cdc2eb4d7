"""The Prometheus on PATH, backfilled through our own snapshot writer."""

import gzip
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import requests

from obsbench_environment.server import listen
from obsbench_environment.world.snapshot.metrics import write_metrics
from tests.support import program


def backfill(metrics, folder):
    write_metrics(metrics, folder / "metrics.om.gz")
    with gzip.open(folder / "metrics.om.gz") as packed, (folder / "metrics.om").open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    load = ["tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=200h", "metrics.om", "data"]
    subprocess.run([program("promtool"), *load], cwd=folder, check=True, capture_output=True)
    (folder / "metrics.om").unlink()


@contextmanager
def real_prometheus(folder):
    (folder / "prometheus.yml").write_text("")
    with listen() as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y"]
    command = [program("prometheus"), *flags, f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, "Prometheus stopped"
                with suppress(requests.ConnectionError):
                    if requests.get(f"http://{address}/-/ready", timeout=10).ok:
                        break
                time.sleep(0.05)
            yield f"http://{address}"
        finally:
            server.kill()
