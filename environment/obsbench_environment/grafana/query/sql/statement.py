"""Turns one MySQL query into SQLite's dialect."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.mysql import MySQL
from sqlglot.errors import ParseError, SqlglotError

from obsbench_environment.grafana.query.sql.functions import UNIT_SECONDS
from obsbench_environment.wire import HttpError

MAX_LENGTH = 10_000
_KEPT = ("IF", "COUNT", "LIKE")


class _Parser(MySQL.Parser):  # type: ignore[misc, valid-type]
    """Leaves calls as they are written, since `functions` has them under MySQL's names."""

    FUNCTIONS: ClassVar[dict[str, Any]] = {name: MySQL.Parser.FUNCTIONS[name] for name in _KEPT}


@dataclass(frozen=True, slots=True)
class Statement:
    sqlite: str
    tables: tuple[str, ...]


def _unit_seconds(unit: str) -> exp.Expr:
    if unit.lower() not in UNIT_SECONDS:
        raise HttpError(400, f"the unit of time must be one of {', '.join(UNIT_SECONDS)}, not {unit}")
    return exp.Literal.number(UNIT_SECONDS[unit.lower()])


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _rewritten(node: exp.Expr) -> exp.Expr:
    match node:
        case exp.Interval():
            return exp.Mul(this=exp.paren(node.this), expression=_unit_seconds(node.text("unit")))
        case exp.CurrentTimestamp():
            return _call("now")
        case exp.Extract():
            return _call(node.name, node.expression)
        case exp.Mod():
            return _call("mod", node.this, node.expression)
        case exp.Cast() if node.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            whole_days = node.to.is_type("date")
            return _call("date", node.this) if whole_days else _call("date_add", node.this, exp.convert(0))
        case exp.Cast() if node.to.is_type(*exp.DataType.INTEGER_TYPES):
            return exp.cast(_call("round", node.this), "INTEGER")
        case exp.Anonymous() if node.name.lower() in ("left", "right"):
            return exp.Anonymous(this=exp.to_identifier(node.name, quoted=True), expressions=node.expressions)
        case exp.Anonymous() if node.name.lower() in ("timestampdiff", "timestampadd") and node.expressions:
            return _call(node.name, _unit_seconds(node.expressions[0].name), *node.expressions[1:])
    return node


def _translated(tree: exp.Expr) -> str:
    for select in tree.find_all(exp.Select):
        # A column is named after the text that made it, and the translation changes that text.
        for column in select.expressions:
            if not isinstance(column, exp.Alias | exp.Column | exp.Star):
                column.replace(exp.alias_(column.copy(), column.sql("mysql"), quoted=True))
    for node in list(tree.find_all(exp.Add, exp.Sub))[::-1]:
        if isinstance(node.expression, exp.Interval):
            node.replace(_call(f"date_{node.key}", node.this, node.expression))
    for one in list(tree.walk())[::-1]:
        if (new := _rewritten(one)) is not one:
            one.replace(new)
    return tree.sql("sqlite", unsupported_level=ErrorLevel.IGNORE)


@lru_cache(maxsize=256)
def translate(text: str) -> Statement:
    if len(text) > MAX_LENGTH:
        raise HttpError(400, f"the SQL is longer than {MAX_LENGTH} characters")
    dialect = MySQL()
    try:
        tokens = dialect.tokenize(text)
        # Anything else would be logged by the parser as it gave up on it.
        opens = tokens and tokens[0].text.upper() in ("SELECT", "WITH", "(")
        trees = list(filter(None, _Parser(dialect=dialect).parse(tokens, text))) if opens else []
        if len(trees) != 1 or not isinstance(trees[0], exp.Query) or trees[0].find(exp.Into):
            raise HttpError(400, "a SQL expression must be one SELECT statement")
        own = {table.alias.lower() for table in trees[0].find_all(exp.CTE)} | {"dual"}
        tables = [table.name for table in trees[0].find_all(exp.Table) if table.name.lower() not in own]
        return Statement(_translated(trees[0]), tuple(dict.fromkeys(tables)))
    except ParseError as error:
        place = error.errors[0] if error.errors else {}
        raise HttpError(400, f"error parsing sql near '{place.get('highlight', '')}'") from None
    except (SqlglotError, RecursionError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise HttpError(400, f"error parsing sql: {str(error)[:200]}") from None
