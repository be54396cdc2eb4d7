"""Reads a query into a tree, and refuses what Loki's parser refuses."""

import re

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.limits import ParseError
from obsbench_environment.stores.logql.regexes import checked_regex, matches
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.logql.syntax.printer import stage_text


def parse(text: str, allow_empty_selector: bool = False) -> n.Query:
    if (size := len(text.encode(errors="replace"))) >= limits.MAX_QUERY_BYTES:
        raise ParseError(f"input size too long ({size} > {limits.MAX_QUERY_BYTES})")
    if re.match(r"\s*variants\s*\(", text):
        raise limits.BadQuery("multi variant queries are disabled for this instance")
    # Imported here, since a trial that asks for no logs should not wait for lark.
    from obsbench_environment.stores.logql.syntax.builder import read_tree

    query = read_tree(text)
    deadline = Deadline(400, "parse error : the query takes too long to compile", limits.PARSE_SECONDS)
    for node, depth in n.walk(query):
        if depth > limits.MAX_NESTING:
            raise ParseError(f"the query is nested more than {limits.MAX_NESTING} levels deep")
        for pattern in _regexes(node):
            deadline.check()
            try:
                checked_regex(pattern)
            except ValueError as error:
                stage = f"stage '{stage_text(node)}' : " if isinstance(node, n.LineFilter | n.Parser) else ""
                raise ParseError(f"{stage}{error}") from None
        if isinstance(node, n.LogQuery):
            _check_log_query(node, allow_empty_selector, in_range=node is not query)
    return query


def parse_selector(text: str, allow_empty: bool = False) -> tuple[n.Matcher, ...]:
    query = parse(text, allow_empty)
    if not isinstance(query, n.LogQuery) or query.stages:
        raise limits.BadQuery("only label matchers are supported")
    return query.matchers


def _regexes(node: n.Query | n.Stage) -> list[str]:
    match node:
        case n.LogQuery(matchers=items) | n.Prune(labels=items):
            return [item.value for item in items if isinstance(item, n.Matcher) and "~" in item.op]
        case n.LineFilter("|~" | "!~", needles):
            return [needle.text for needle in needles]
        case n.Matcher(_, "=~" | "!~", regex) | n.Parser("regexp", regex) | n.LabelReplace(regex=regex):
            return [regex]
    return []


def _check_log_query(query: n.LogQuery, allow_empty_selector: bool, in_range: bool) -> None:
    if not allow_empty_selector and all(matches(matcher, "") for matcher in query.matchers):
        raise ParseError(
            "queries require at least one regexp or equality matcher that does not have an empty-compatible "
            'value. For instance, app=~".*" does not meet this requirement, but app=~".+" will'
        )
    if len(query.stages) > limits.MAX_STAGES:
        raise ParseError(f"the pipeline has more than {limits.MAX_STAGES} stages")
    parsers = [stage for stage in query.stages if isinstance(stage, n.Parser)]
    if len(parsers) > limits.MAX_PARSERS:
        raise ParseError(f"the pipeline has more than {limits.MAX_PARSERS} parsers")
    named = sum(len(stage.assignments) for stage in query.stages if isinstance(stage, n.LabelFormat))
    if named + sum(len(parser.fields) for parser in parsers) > limits.MAX_NAMED_LABELS:
        raise ParseError(f"the pipeline sets more than {limits.MAX_NAMED_LABELS} labels by name")
    unwrapped = False
    for stage in query.stages:
        if unwrapped and not isinstance(stage, n.Matcher | n.Comparison | n.IpMatcher | n.Logical):
            raise ParseError("syntax error: only label filters may follow unwrap")
        unwrapped |= isinstance(stage, n.Unwrap)
    if unwrapped and not in_range:
        raise ParseError("syntax error: unexpected unwrap outside a range aggregation")
