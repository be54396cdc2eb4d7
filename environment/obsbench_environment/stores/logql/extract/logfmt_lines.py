"""Scans logfmt as Loki does: a bad pair is skipped, unless the parser is strict."""

import re

from obsbench_environment.stores.logql.extract.shapes import Format, Scan, Span, label_name, unescape

_PAIR = re.compile(
    rb"""(?=[^\0- ]) (?P<key>[^\0- ="]*+)
    (?: (?<=[^\0- ="]) = (?: "(?P<quoted>(?:[^"\\]++|\\.)*+)" | (?P<open>".*) | (?P<bare>[^\0- ="]*+) ) )?
    (?(quoted) | (?P<stray>[="][^\0- ]*)? )""",
    re.DOTALL | re.VERBOSE,
)
_PROSE_OR_PAIR = re.compile(
    rb"(?<![^\0- ]) [^\0- =]++ (?: [\0- ]++ [^\0- =]++ (?!=) )*+ (?!=) |" + _PAIR.pattern, _PAIR.flags
)
_WORD = re.compile(rb'[^\0- ="]+')
_PLAIN_TEXT = re.compile(rb'\\u....|\\.|([^"=\\]+)', re.DOTALL)
_WORD_HOLE = r'[^\x00- ="]+'
_TEXT_HOLE = r'[^"=\\]+'


def logfmt(strict: bool = False, keep_empty: bool = False) -> Format:
    def scan(line: bytes) -> Scan:
        found, pairs = scan_pairs(line, strict, keep_empty)
        for name, span in pairs:
            found.fields.setdefault(name, span)
        return found

    return Format(b"=", scan, lambda _, equals: (equals == 0) & (not strict and not keep_empty))


def scan_pairs(line: bytes, strict: bool, keep_empty: bool) -> tuple[Scan, list[tuple[str, Span]]]:
    """The scan has the line's holes and its error, but no fields yet."""
    scan, pairs = Scan(spaced=True), []
    # Words with no `=` give no label, so to a lenient parser any prose is as good as any other.
    for pair in (_PAIR if strict or keep_empty else _PROSE_OR_PAIR).finditer(line):
        if pair["key"] is None:
            scan.holes.append((*pair.span(), "[^=]*"))
            continue
        if problem := _problem(pair):
            if strict:
                scan.error = f"logfmt syntax error at pos {problem[0] + 1} : {problem[1]}"
                break
            if pair["stray"]:
                scan.holes += [(*word.span(), _WORD_HOLE) for word in _WORD.finditer(line, *pair.span())]
            continue
        if pair["quoted"]:
            span = Span(*pair.span("quoted"), quoted=True)
            pieces = _PLAIN_TEXT.finditer(line, span.start, span.end)
            scan.holes += [(*piece.span(), _TEXT_HOLE) for piece in pieces if piece[1]]
        elif pair["bare"]:
            span = Span(*pair.span("bare"))
            scan.holes.append((span.start, span.end, _WORD_HOLE))
        elif keep_empty:
            span = Span(pair.end(), pair.end())
        else:
            scan.holes.append((*pair.span("key"), _WORD_HOLE))
            continue
        if name := label_name(pair["key"].decode()):
            pairs.append((name, span))
    return scan, pairs


def _problem(pair: re.Match[bytes]) -> tuple[int, str] | None:
    if pair["stray"]:
        return pair.start("stray"), f"unexpected '{chr(pair['stray'][0])}'"
    if pair["open"]:
        return pair.end(), "unterminated quoted value"
    if pair["quoted"] and b"\\" in pair["quoted"] and unescape(pair["quoted"].decode()) is None:
        return pair.end(), "invalid quoted value"
    return None
