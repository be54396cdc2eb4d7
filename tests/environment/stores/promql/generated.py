"""Random, well-typed queries about a set of series.

They leave out what a last digit of rounding would decide, and what Prometheus 2.42 and 3 answer
differently: subqueries, whose ranges are now open on the left; the deviation of a lone NaN; and
`count_values` by several labels, which 2.42 garbles after the first step.
"""

import json
import random
import re
from collections import defaultdict

OVER_TIME = ["avg", "count", "last", "max", "min", "present", "stddev", "stdvar", "sum"]
OF_RANGE = [
    *["rate", "rate", "rate", "increase", "irate", "delta", "idelta", "changes", "resets"],
    *(f"{name}_over_time" for name in OVER_TIME),
]


class Queries:
    def __init__(self, series, now, seed):
        self.random, self.now = random.Random(seed), now
        self.by_name = defaultdict(list)
        for labels in series:
            self.by_name[labels["__name__"]].append(labels)
        self.names = sorted(self.by_name)
        self.histograms = [name for name in self.names if name.endswith("_bucket")]

    def pick(self, *choices):
        return self.random.choice(choices)

    def any(self):
        self.subject = self.pick(*self.by_name[self.pick(*self.names)])
        return self.vector(self.pick(0, 1, 2, 2, 3))

    def labels(self):
        names = sorted(self.subject.keys() - {"__name__"})
        return ", ".join(self.random.sample(names, min(len(names), self.pick(0, 1, 1, 2, 3))))

    def selector(self, name=None, length=""):
        name = name or self.pick(*[self.subject["__name__"]] * 7, self.pick(*self.names))
        matchers = []
        for label, value in self.pick(*self.by_name[name]).items():
            if label not in ("__name__", "le") and self.random.random() < 0.1:
                pattern = self.pick(f"{re.escape(value[:2])}.*", f"{re.escape(value)}|", ".+", ".*[0-4]")
                operator = self.pick("=", "=", "!=", "=~", "=~", "!~")
                matchers.append(label + operator + json.dumps(pattern if "~" in operator else value))
        modifier = self.pick(*[""] * 8, " offset 7m", " offset -3m", " @ end()", f" @ {self.now - 900}")
        return f"{name}{{{', '.join(matchers)}}}{length}{modifier}"

    def ranged(self, name=None):
        return self.selector(name, self.pick("[40s]", "[2m]", "[5m]", "[5m]", "[17m]", "[1h]"))

    def exact(self):
        """Values that both servers compute to the last bit, so that they can be compared and rounded."""
        function = self.pick("max_over_time", "min_over_time", "count_over_time", "changes", "idelta")
        return self.pick(self.selector(), f"{function}({self.ranged()})")

    def leaf(self):
        by = f"by ({self.labels()})"
        buckets = f"rate({self.ranged(self.pick(*self.histograms))})"
        comparison = f"{self.pick('>', '<', '>=', '<=', '==', '!=')} {self.pick('', 'bool')}"
        return self.pick(
            self.selector(),
            *[f"{self.pick(*OF_RANGE)}({self.ranged()})"] * 4,
            f"quantile_over_time({self.pick(0, 0.5, 0.9, 1, 2)}, {self.ranged()})",
            self.pick(f"deriv({self.ranged()})", f"predict_linear({self.ranged().split(' @')[0]}, 600)"),
            f"histogram_quantile({self.pick(0.513, 0.9531, -1)}, {buckets})",
            f"histogram_quantile({self.pick(0.513, 0.9913)}, sum by (le, {self.labels()}) ({buckets}))",
            f"({self.exact()} {comparison} {self.pick(0, 1, 20, 1e4, self.exact())})",
            f"{self.pick('ceil', 'floor', 'round', 'sgn', 'ln', 'sqrt', 'hour', 'month')}({self.exact()})",
            f"({self.exact()} % 7)",
            f"{self.pick('stddev', 'stdvar')} {by} ({self.exact()})",
            f'count_values by ({self.pick("", "job")}) ("value", changes({self.ranged()}))',
            f"sum {by} ({self.pick('topk', 'bottomk')} {by} (2, {self.exact()}))",
            f"timestamp({self.subject['__name__']})",
            f"absent_over_time({self.ranged()})",
        )

    def vector(self, depth):
        if depth == 0:
            return self.leaf()
        inner, other = self.vector(depth - 1), self.vector(depth - 1)
        grouping = f"{self.pick('by', 'without')} ({self.labels()})"
        matching = self.pick("", f"on ({self.labels()})", f"ignoring ({self.labels()})")
        shared, operator = self.labels(), self.pick("+", "*")
        source, target = self.pick(*self.subject), self.pick("new", *self.subject)
        scalar = self.pick(2, 0.5, "time()", f"scalar(count({other}))")
        return self.pick(
            *[f"{self.pick('sum', 'avg', 'min', 'max', 'count', 'group')} {grouping} ({inner})"] * 3,
            f"quantile {grouping} ({self.pick(0.25, 0.9)}, {inner})",
            f"({inner} {self.pick('and', 'or', 'unless')} {matching} {other})",
            f"({inner} {operator} {matching} {other})",
            f"({inner} {operator} on ({shared}) group_left () max by ({shared}) ({other}))",
            f"(count by ({shared}) ({other}) - on ({shared}) group_right () {inner})",
            f"({inner} {self.pick('+', '-', '*', '/')} {scalar})",
            self.pick(f"-{inner}", f"abs({inner})", f"clamp({inner}, 1, 50)", f"absent({inner})"),
            f'label_replace({inner}, "{target}", "${{1}}x", "{source}", "(.{{1,3}}).*")',
            f'label_join({inner}, "new", "-", "{source}", "job")',
        )
