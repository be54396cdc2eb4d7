"""Reads a template into a tree."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from obsbench_environment.stores.parsing import unquote

_DEEPEST = 30
_ACTION = re.compile(
    r"""\{\{ (?P<trim_left>-\s)?
    (?: /\*.*?\*/ | (?P<body>(?: "(?:[^"\\\n]|\\.)*+" | `[^`]*+` | '(?:[^'\\\n]|\\.)*+' | [^"`'] )*?) )
    (?P<trim_right>\s-)? \}\}""",
    re.DOTALL | re.VERBOSE,
)
_TOKEN = re.compile(
    r"""(?P<string> "(?:[^"\\]|\\.)*+" | `[^`]*` ) | (?P<character> '(?:[^'\\]|\\.)*+' )
    | (?P<number> [+-]?\.?[0-9](?:[eE][+-]|[\w.])* ) | (?P<field> (?:\.\w+)+ ) | (?P<variable> \$\w* )
    | (?P<word> \w+ ) | (?P<sign> := | \S )""",
    re.DOTALL | re.VERBOSE,
)
_CONSTANTS = {"true": True, "false": False, "nil": None}


class TemplateError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Operand:
    """`kind` is constant, dot, variable, function or pipe. `path` holds the fields that follow it."""

    kind: str
    value: "str | int | float | bool | Pipe | None"
    path: tuple[str, ...]
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Pipe:
    commands: tuple[tuple[Operand, ...], ...]
    variables: tuple[str, ...] = ()
    declares: bool = True


@dataclass(frozen=True, slots=True)
class Block:
    """`keyword` is if, with or range."""

    keyword: str
    pipe: Pipe
    body: "list[Node]"
    otherwise: "list[Node]"


@dataclass(frozen=True, slots=True)
class Jump:
    keyword: str


@dataclass(frozen=True, slots=True)
class Include:
    """Runs the template that `name` holds, on the pipe's value."""

    name: Operand
    pipe: Pipe | None


type Node = str | Pipe | Block | Jump | Include


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


class TreeParser:
    def __init__(self, name: str, source: str, functions: Container[str]) -> None:
        self.operands: list[Operand] = []
        self.definitions: dict[str, list[Node]] = {}
        self._name = name
        self._source = source
        self._functions = functions
        self._position = 0
        self._trim_next = False
        self._tokens: list[_Token] = []
        self._variables = ["$"]
        self._loops = 0

    def parse(self) -> list[Node]:
        nodes, closer = self._nodes(0)
        if closer:
            self._fail(f"unexpected {{{{{closer}}}}}")
        self._define(self._name, nodes)
        return self.definitions[self._name]

    def _fail(self, reason: str) -> NoReturn:
        raise TemplateError(
            f"template: {self._name}:{self._source.count(chr(10), 0, self._position) + 1}: {reason}"
        )

    def _nodes(self, depth: int) -> tuple[list[Node], str]:
        """Up to an `else` or `end`, which it also returns."""
        nodes: list[Node] = []
        while True:
            text, more = self._advance()
            nodes += [text] if text else []
            if not more:
                return nodes, ""
            if not self._tokens:
                continue
            if closer := self._accept("else", "end"):
                return nodes, closer
            if keyword := self._accept("if", "with", "range"):
                nodes.append(self._block(keyword, depth + 1))
            elif not depth and self._accept("define"):
                name = self._template_name("define")
                self._expect_end()
                self._definition(name, depth + 1)
            elif keyword := self._accept("template", "block"):
                nodes.append(self._include(keyword, depth))
            elif keyword := self._accept("break", "continue"):
                if not self._loops:
                    self._fail(f"{{{{{keyword}}}}} outside {{{{range}}}}")
                nodes.append(Jump(keyword))
            else:
                nodes.append(self._pipe(depth))
            self._expect_end()

    def _advance(self) -> tuple[str, bool]:
        """The text before the next action, and whether there is one. Its tokens are then ready."""
        start = self._source.find("{{", self._position)
        text = self._source[self._position : None if start < 0 else start]
        text = text.lstrip(" \t\r\n") if self._trim_next else text
        if start < 0:
            return text, False
        if not (action := _ACTION.match(self._source, start)):
            self._fail("unclosed action")
        self._position, self._trim_next = action.end(), bool(action["trim_right"])
        found = _TOKEN.finditer(self._source, *action.span("body")) if action["body"] else ()
        self._tokens = [_Token(token.lastgroup or "", token[0], *token.span()) for token in found][::-1]
        if action["body"] is not None and not self._tokens:
            self._fail("missing value for command")
        return text.rstrip(" \t\r\n") if action["trim_left"] else text, True

    def _block(self, keyword: str, depth: int) -> Block:
        outer_variables = len(self._variables)
        pipe = self._pipe(depth, most_variables=2 if keyword == "range" else 1)
        self._expect_end()
        self._loops += keyword == "range"
        body, closer = self._nodes(depth)
        self._loops -= keyword == "range"
        otherwise: list[Node] = []
        if closer == "else" and keyword != "range" and self._accept(keyword):
            otherwise, closer = [self._block(keyword, depth + 1)], "end"
        elif closer == "else":
            self._expect_end()
            otherwise, closer = self._nodes(depth)
        if closer != "end":
            self._fail("expected end; found {{else}}" if closer else "unexpected EOF")
        del self._variables[outer_variables:]
        return Block(keyword, pipe, body, otherwise)

    def _include(self, keyword: str, depth: int) -> Include:
        """A `block` also defines the template that it runs."""
        name = self._template_name(keyword)
        pipe = self._pipe(depth) if self._tokens or keyword == "block" else None
        if keyword == "block":
            self._expect_end()
            self._definition(name, depth + 1)
        return Include(name, pipe)

    def _template_name(self, keyword: str) -> Operand:
        if not self._tokens or self._tokens[-1].kind != "string":
            self._fail(f'unexpected "{self._peek() or "}}"}" in {keyword} clause')
        return self._operand(0)

    def _definition(self, name: Operand, depth: int) -> None:
        outer = self._variables, self._loops
        self._variables, self._loops = ["$"], 0
        nodes, closer = self._nodes(depth)
        if closer != "end":
            self._fail("unexpected {{else}} in define clause" if closer else "unexpected EOF")
        self._variables, self._loops = outer
        self._define(str(name.value), nodes)

    def _define(self, name: str, nodes: list[Node]) -> None:
        """White space alone neither clashes with another definition nor replaces it."""
        if _is_blank(self.definitions.get(name, [])):
            self.definitions[name] = nodes
        elif not _is_blank(nodes):
            self._fail(f'template: multiple definition of template "{name}"')

    def _pipe(self, depth: int, most_variables: int = 1) -> Pipe:
        if depth > _DEEPEST:
            self._fail(f"nested more than {_DEEPEST} levels deep")
        ahead = [token.text for token in self._tokens[:-5:-1]]
        count = 2 if most_variables == 2 and ahead[1:2] == [","] else 1
        variables, sign = tuple(ahead[: 2 * count : 2]), "".join(ahead[2 * count - 1 : 2 * count])
        if sign in (":=", "=") and all(name.startswith("$") for name in variables):
            del self._tokens[-2 * count :]
        else:
            variables = ()
        commands = [self._command(depth)]
        while self._accept("|") and self._peek() not in ("", ")"):
            commands.append(self._command(depth))
            if commands[-1][0].kind in ("constant", "dot") and not commands[-1][0].path:
                self._fail(f"non executable command in pipeline stage {len(commands)}")
        self._variables += variables
        return Pipe(tuple(commands), variables, declares=sign != "=")

    def _command(self, depth: int) -> tuple[Operand, ...]:
        operands: list[Operand] = []
        while self._peek() not in ("", "|", ")"):
            if operands and operands[-1].end == self._tokens[-1].start:
                self._fail(f'unexpected "{self._peek()}" in operand')
            operands.append(self._operand(depth))
        if not operands:
            self._fail("missing value for command")
        self.operands += operands
        return tuple(operands)

    def _operand(self, depth: int) -> Operand:
        kind, text, start, end = self._tokens.pop()
        value: str | int | float | bool | Pipe | None = text
        if kind == "field" or text == ".":
            return Operand("dot", None, tuple(filter(None, text.split("."))), start, end)
        if kind in ("string", "character", "number") or text in _CONSTANTS:
            return Operand("constant", self._constant(kind, text), (), start, end)
        if text == "(":
            kind, value = "pipe", self._pipe(depth + 1)
            if self._peek() != ")":
                self._fail("unclosed left paren")
            end = self._tokens.pop().end
        elif kind == "word":
            kind = "function"
            if text not in self._functions:
                self._fail(f'function "{text}" not defined')
        elif kind != "variable":
            self._fail(f'unexpected "{text}" in command')
        elif text not in self._variables:
            self._fail(f'undefined variable "{text}"')
        if self._tokens and self._tokens[-1].kind == "field" and self._tokens[-1].start == end:
            fields = self._tokens.pop()
            return Operand(kind, value, tuple(fields.text.split(".")[1:]), start, fields.end)
        return Operand(kind, value, (), start, end)

    def _constant(self, kind: str, text: str) -> str | int | float | bool | None:
        try:
            if kind == "number":
                return float(text) if re.fullmatch(r"[^xX]*[.eE].*", text) else parse_integer(text)
            return (
                unquote(text)
                if kind == "string"
                else ord(unquote(text))
                if kind == "character"
                else _CONSTANTS[text]
            )
        except (ValueError, TypeError):
            self._fail(f"illegal {kind} syntax: {text}")

    def _peek(self) -> str:
        return self._tokens[-1].text if self._tokens else ""

    def _accept(self, *texts: str) -> str:
        return self._tokens.pop().text if self._peek() in texts else ""

    def _expect_end(self) -> None:
        if self._tokens:
            self._fail(f'unexpected "{self._peek()}" in command')


def _is_blank(nodes: list[Node]) -> bool:
    return all(isinstance(node, str) and node.isspace() for node in nodes)


def named_fields(nodes: Iterable[Node | Operand]) -> Iterator[str]:
    """The labels that Loki takes a template to need. It overlooks `$.name`, and other templates."""
    for node in nodes:
        match node:
            case Operand("dot"):
                yield from node.path
            case Operand(value=Pipe() as pipe, path=()):
                yield from named_fields([pipe])
            case Pipe():
                yield from named_fields(operand for command in node.commands for operand in command)
            case Block():
                yield from named_fields([node.pipe, *node.body, *node.otherwise])


def parse_integer(text: str) -> int:
    """As Go's source does, so a leading zero means octal."""
    value = int(text, 8 if re.fullmatch(r"[+-]?0[0-9_]+", text) else 0)
    if not -(2**63) <= value < 2**63 or text != text.strip() or not text.isascii():
        raise ValueError(f"not a 64-bit integer: {text}")
    return value
