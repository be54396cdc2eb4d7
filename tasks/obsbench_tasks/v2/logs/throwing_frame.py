# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
import re

from obsbench_client import Answer, Client

from .reading import count

_PYTHON_FRAME = re.compile(r"line (?P<line>\d+), in (?P<name>\w+)")
# Go puts the file on the next line, and Java and Node in brackets.
_OTHER_FRAME = re.compile(r"(?P<name>\w+) ?\((?:\.\.\.\)[^:]*|[\w/.]+):(?P<line>\d+)")


def solve(client: Client, service: str, since: int, until: int, variant: str) -> Answer:
    failures = (
        rf'{{service_name="{service}"}} |= "request failed" | regexp `error(_t|T)ype\W+(?P<kind>[\w.]+)`'
    )
    kinds = client.loki.query(f"sum by (kind) (count_over_time({failures} [{until - since}s]))", until)
    top = max(kinds, key=lambda kind: kind.value)
    text = client.loki.lines(f'{failures} | kind="{top.labels["kind"]}"', since, until, limit=1)[0].text
    innermost_first = list(_PYTHON_FRAME.finditer(text))[::-1] or list(_OTHER_FRAME.finditer(text))
    frame, times = innermost_first[-1 if variant == "outermost-frame" else 0], top.value
    if variant == "every-service-that-failed-with-it":
        times = count(client, '{service_name=~".+"} |= "request failed"', since, until)
    return {"function": frame["name"], "line": int(frame["line"]), "times": times}
