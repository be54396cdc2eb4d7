"""Selectors and pipelines over one service's words."""

import json
import re
from random import Random

from scripts.benchmarks.generated.log_words import Words

COMPARISONS = ("==", "!=", ">", ">=", "<", "<=")
# A and B stand for labels.
TEMPLATES = """
{{.A}}
{{.A}} {{.B}}
{{ .A }}:{{ __line__ }}
{{ __line__ | trunc 20 }}
{{ __timestamp__ | unixEpoch }} {{.A}}
{{ __timestamp__ | date "2006-01-02 15:04" }}
{{ (__timestamp__).Truncate 60000000000 }} {{ ((__timestamp__).Sub (unixToTime "1700000000")).Hours }}
{{ $.A }}{{ index . "pod" }}
{{ upper .A }}-{{ .B | lower | title }}
{{ substr 0 1 .A }}xx
{{ .A | default "none" }}
{{ if eq .A .B }}same{{ else if .A }}{{ .A }}{{ else }}empty{{ end }}
{{ if contains "e" .A }}yes{{ end }}
{{ with .A }}<{{ . }}>{{ end }}
{{ printf "%-8s|%5.2s|%q" .A .B .A }}
{{ printf "%[2]s %[1]s %*d" .A .B 4 7 }}
{{ printf "%.1f" (float64 .A) }}
{{ add .A 1 }} {{ mulf .B 2.5 }}
{{ div 100 .A }}
{{ .A | duration }}
{{ .A | bytes }}
{{ regexReplaceAll "[0-9]+" .A "N" }}
{{ .A | replace "e" "3" | trimSuffix "s" | b64enc }}
{{ alignRight 6 .A }}{{ len .B }}
{{ $v := .A }}{{ $v | urlencode }}{{ count "[a-z]" $v }}
{{ range $k, $v := fromJson __line__ }}{{ $k }},{{ end }}
{{ define "t" }}[{{ . }}]{{ end }}{{ template "t" .A }}
{{ block "b" .B }}({{ . }}){{ end }}
level={{.A}} n={{.B}}
{"a":"{{.A}}","b":{"c":"{{.B}}"}}
""".strip().splitlines()


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def escaped(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


class Pipelines:
    def __init__(self, words: Words, random: Random) -> None:
        self.words = words
        self.random = random
        self.line = random.choice(words.lines)
        self.stream = random.choice(words.streams)
        # The labels that this query tends to name. Stages add to them.
        self.known = {name: [value] for name, value in self.stream.items() if random.random() < 0.4}
        self.known |= random.sample(sorted(words.fields.items()), min(len(words.fields), 5))
        self.known.setdefault("absent", ["x"])

    def one[T](self, *choices: T) -> T:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def name(self) -> str:
        return self.one(*self.known) + "_extracted" * self.chance(0.03)

    def names(self, most: int = 3) -> list[str]:
        return list(dict.fromkeys(self.name() for _ in range(self.random.randint(1, most))))

    def value(self, name: str) -> str:
        return self.one(*self.known.get(name, ["x"]))

    def numeric_name(self) -> str:
        numeric = [name for name, values in self.known.items() if re.fullmatch(r"[0-9.]+\w{0,3}", values[0])]
        return self.one(*numeric) if numeric and self.chance(0.9) else self.name()

    def selector(self) -> str:
        service, (name, value) = self.stream["service_name"], self.one(*self.stream.items())
        own = f"service_name={quoted(service)}"
        if self.chance(0.7):
            return f"{{{own}}}"
        # Loki counts a stream's lines twice if a selector lists its value twice. That is not copied.
        regex = "|".join(dict.fromkeys(self.regex(value, value[::-1]).split("|")))
        other = f"{name}{self.one('=~', '!~')}{quoted(regex)}"
        choices = (
            f"{own}, {other}",
            f'{own}, {name}!="{value}x", absent=""',
            f"{name}={quoted(value)}",
            other,
        )
        return f"{{{self.one(*choices)}}}"

    def regex(self, text: str, other: str) -> str:
        whole, head, tail, other = map(escaped, (text, text[:2], text[-2:], other))
        if self.chance(0.25):
            return self.simple_regex((whole, other, head, tail, escaped(text[:1]), escaped(text[1:])))
        return self.one(
            *(whole, f"{head}.*", f".*{tail}", f".*{head}.*", f"{whole}|{other}", f"({whole}|{other})", ".+"),
            *(".*", f"(?i){whole.upper()}", f"^{head}.+$", f"{head}[a-z0-9]+", f"{escaped(text[:1])}..", ""),
            *(
                f"(?i){whole}|{other}",
                f"{head}.*|{other}",
                f"{head}.+",
                f"(?i).*{tail}.*",
                r"\d+",
                f"{whole}|",
            ),
        )

    def simple_regex(self, texts: tuple[str, ...], depth: int = 2) -> str:
        """Only what Loki may turn into substring searches."""

        def part() -> str:
            if depth and self.chance(0.25):
                return f"({self.one('', '', '?:', '?i:')}{self.simple_regex(texts, depth - 1)})"
            return self.one(*texts, *texts, ".*", ".*", ".*", ".+")

        sizes = [self.one(0, 1, 1, 1, 2, 2, 2, 3) for _ in range(self.one(1, 1, 2, 3))]
        return "(?i)" * self.chance(0.1) + "|".join("".join(part() for _ in range(size)) for size in sizes)

    def stages(self) -> str:
        stages = [self.line_filter() for _ in range(self.one(0, 0, 0, 1, 1, 2))]
        stages += [self.parser()] * self.chance(0.85)
        later = (self.label_filter,) * 4 + (self.line_filter, self.parser, self.rewriting, self.rewriting)
        stages += [self.one(*later)() for _ in range(self.one(0, 1, 1, 2, 2, 3))]
        return "".join(f" {stage}" for stage in stages)

    def line_filter(self) -> str:
        first, second = (self.one(*re.findall(r"[\w./-]+", self.line) or ["x"]) for _ in range(2))
        match self.one("text", "text", "regex", "regex", "or", "pattern", "ip"):
            case "text":
                return f"{self.one('|=', '|=', '!=')} {quoted(self.one(first, first, first, ''))}"
            case "regex":
                return f"{self.one('|~', '|~', '!~')} {quoted(self.regex(first, second))}"
            case "or":
                return f"{self.one('|=', '!=', '|~', '!~')} {quoted(first)} or {quoted(second)}"
            case "pattern":
                pattern = self.one(
                    f"<_>{first}<_>", f"{first}<_>", f"<_>{first}<_>{second}<_>", f"<_>{first}"
                )
                return f"{self.one('|>', '!>')} {quoted(pattern)}"
        return f"{self.one('|=', '!=')} {self.address()}"

    def address(self) -> str:
        return f'ip("{self.one("203.0.113.0/28", "10.0.0.0/8", "203.0.113.5-203.0.113.30", "::1")}")'

    def parser(self) -> str:
        native = "json" if self.line.startswith("{") else "logfmt" if "=" in self.line else "pattern"
        match self.one(native, native, native, native, "json", "logfmt", "pattern", "regexp", "unpack"):
            case "json" if self.chance(0.3):
                path = self.one(*self.words.json_paths or ["a.b"])
                alias = self.one("picked", self.name())
                self.known.setdefault(alias, self.known.get(re.sub(r"\W+", "_", path), ["1"]))
                return "| json " + ", ".join(self.names(2) * self.chance(0.6) + [f"{alias}={quoted(path)}"])
            case "logfmt":
                flags = " --strict" * self.chance(0.15) + " --keep-empty" * self.chance(0.15)
                fields = self.names() + [f'{self.one("picked", self.name())}="{self.name()}"'] * self.chance(
                    0.4
                )
                return f"| logfmt{flags} {', '.join(fields) * self.chance(0.3)}"
            case "pattern":
                parts = self.line.replace("<", "").split(" ", self.random.randint(1, 9))
                for place, part in enumerate(parts):
                    parts[place] = self.one("<_>", "<_>", part)
                    if self.chance(0.4) or place == len(parts) - 1:
                        name = self.name() if self.chance(0.15) else f"part{place}"
                        self.known.setdefault(name, [part])
                        parts[place] = f"<{name}>"
                return f"| pattern {quoted(' '.join(parts))}"
            case "regexp":
                name = self.one("number", "number", self.name())
                self.known.setdefault(name, re.findall(r"\d+", self.line) or ["1"])
                return "| regexp " + self.one(
                    rf"`(?P<{name}>\d+)`",
                    rf"`^(?P<word>\S+) .*?(?P<{name}>\d+(\.\d+)?)`",
                    rf"`(?P<{name}>\d+)?(?P<word>[a-z]*)$`",
                )
            case kind:
                return f"| {kind}"

    def label_filter(self) -> str:
        if self.chance(0.8):
            return f"| {self.condition()}"
        first, second = (self.one(" and ", " or ", " or ", ", ", " ") for _ in range(2))
        pair = f"{self.condition()}{first}{self.condition()}"
        return f"| {self.one(pair, pair + second + self.condition(), f'({pair}){second}{self.condition()}')}"

    def condition(self) -> str:
        name = self.name()
        match self.one("text", "text", "regex", "regex", "number", "number", "error", "ip"):
            case "text":
                return f"{name}{self.one('=', '!=')}{quoted(self.value(name) * self.chance(0.8))}"
            case "regex":
                return f"{name}{self.one('=~', '!~')}{quoted(self.regex(self.value(name), self.value(name)))}"
            case "number":
                value = self.value(name := self.numeric_name())
                if not re.fullmatch(r"[0-9]+(\.[0-9]+)?(m?s|KB)?", value) or self.chance(0.1):
                    value = self.one("200", "0.5", "20ms", "1m", "50KB")
                return f"{name} {self.one(*COMPARISONS)} {value}"
            case "error":
                kinds = ('=""', '=""', '!=""', '="JSONParserErr"', '!="LabelFilterErr"', '=~".*Err"')
                return f"__error__{self.one(*kinds)}" if self.chance(0.9) else '__error_details__!=""'
        return f"{name}{self.one('=', '!=')}{self.address()}" if self.chance(0.3) else f'{name}!=""'

    def template(self) -> str:
        return "`" + re.sub(r"\.[AB]\b", lambda _: f".{self.name()}", self.one(*TEMPLATES)) + "`"

    def rewriting(self) -> str:
        match self.one(
            "line_format", "line_format", "label_format", "label_format", "drop", "keep", "decolorize"
        ):
            case "line_format":
                return f"| line_format {self.template()}"
            case "label_format":
                targets = dict.fromkeys(
                    self.one("made", "made", self.name()) for _ in range(self.one(1, 1, 2))
                )
                parts = [f"{target}={self.one(self.name, self.template)()}" for target in targets]
                self.known.setdefault("made", self.known.get(self.name(), ["1"]))
                return f"| label_format {', '.join(parts)}"
            case "drop" | "keep" as op:
                name = self.name()
                matcher = f"{name}{self.one('=', '!=', '=~', '!~')}{quoted(escaped(self.value(name)))}"
                more = self.one([], [], [matcher], ["__error__"], ["__error__", "__error_details__"])
                return f"| {op} {', '.join(self.names() + more)}"
        return "| decolorize"
