import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OBSBENCH = [sys.executable, "-P", "-m", "obsbench"]
FILES = ("result.json", "verifier/verdict.json")


def report(trials: int = 100_000, k: int = 10) -> None:
    """Time `report --json` on copies of a real trial, against only reading and parsing their files."""
    with tempfile.TemporaryDirectory() as scratch:
        sample, job = Path(scratch, "sample"), Path(scratch, "job")
        run = ["run", "--agent", "oracle", "--task", "slowest-route", "-k", "1", "--job-dir", str(sample)]
        subprocess.run([*OBSBENCH, *run], check=True, capture_output=True)
        _multiply(sample, job, trials // k, k)

        began = time.process_time()
        for trial in job.glob("*__*"):
            for name in FILES:
                json.loads((trial / name).read_bytes())
        plain = time.process_time() - began

        began = time.perf_counter()
        with subprocess.Popen([*OBSBENCH, "report", job, "--json"], stdout=subprocess.PIPE) as process:
            assert process.stdout
            printed = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        taken, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
        overall = json.loads(printed)["overall"]
        print(
            f"{overall['trials'] - overall['unscored']:,} scored trials: {taken:.1f} s, {cpu:.1f} s of CPU, "
            f"{usage.ru_maxrss / 2**10:.0f} MiB; {cpu / plain:.2f} times the CPU of parsing the files",
            flush=True,  # removing the files can take minutes
        )


def _multiply(sample: Path, job: Path, tasks: int, k: int) -> None:
    settings = json.loads((sample / "obsbench.json").read_bytes())
    ((original, entry),) = settings["tasks"].items()
    texts = {name: next(sample.glob(f"*/{name}")).read_text("utf-8") for name in FILES}
    names = [f"task-{number}" for number in range(tasks)]
    for task in names:
        for number in range(k):
            (job / f"{task}__{number}" / "verifier").mkdir(parents=True)
            for name, text in texts.items():
                (job / f"{task}__{number}" / name).write_text(text.replace(original, task), "utf-8")
    (job / "obsbench.json").write_text(json.dumps(settings | {"k": k, "tasks": dict.fromkeys(names, entry)}))
