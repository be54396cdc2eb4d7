"""Runs a template on one log entry."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql.limits import BadQuery
from obsbench_environment.stores.logql.template.clock import METHODS, Time
from obsbench_environment.stores.logql.template.functions import FUNCTIONS, date
from obsbench_environment.stores.logql.template.tree import (
    Block,
    Include,
    Jump,
    Node,
    Operand,
    Pipe,
    TemplateError,
    TreeParser,
    named_fields,
)
from obsbench_environment.stores.logql.template.values import (
    Duration,
    Function,
    LabelMap,
    check_size,
    show,
    type_name,
    valid_text,
)

_ENTRY_FUNCTIONS = ("__line__", "__timestamp__")
_NAMES = {*FUNCTIONS, *_ENTRY_FUNCTIONS, "now", "date", "and", "or"}
_PARAMETER_TYPES = {"s": str, "i": int, "f": float, "t": Time, "d": Duration}
_PARAMETER_NAMES = {"s": "string", "i": "int", "f": "float64", "t": "time.Time", "d": "time.Duration"}
# Variables and arguments can hold many values that are each small enough.
_MOST_BYTES_MADE = 16 * 2**20


class Entry(NamedTuple):
    labels: dict[str, str]
    line: str
    time: int
    now: int


class Template:
    """`fields` holds the labels that it names. With `reads_all` it may read others too."""

    def __init__(self, name: str, source: str) -> None:
        parser = TreeParser(name, source, _NAMES)
        self.name = name
        self.source = source
        self.nodes = parser.parse()
        self.definitions = parser.definitions
        self.declared_fields = set(named_fields(self.nodes))
        roots = [each for each in parser.operands if each.kind == "dot" or each.value == "$"]
        self.fields = {each.path[0] for each in roots if each.path}
        self.reads_all = any(not each.path for each in roots)
        self.reads_entry = any(
            each.kind == "function" and each.value in _ENTRY_FUNCTIONS for each in parser.operands
        )

    @property
    def only_field(self) -> str | None:
        match self.nodes:
            case [Pipe(commands=[[Operand("dot", path=[name])]])]:
                return str(name)
        return None

    def render(self, entry: Entry, deadline: Deadline) -> str:
        run = _Run(self, entry, deadline)
        try:
            run.nodes(self.nodes, run.variables["$"])
        except RecursionError:
            raise BadQuery("templates call each other too deeply") from None
        return valid_text("".join(run.output))


class _Run:
    def __init__(self, template: Template, entry: Entry, deadline: Deadline) -> None:
        self.output: list[str] = []
        self.variables: ChainMap[str, Any] = ChainMap({"$": LabelMap(entry.labels)})
        self._template = template
        self._entry = entry
        self._deadline = deadline
        self._running = [template.name]
        self._size = 0
        self._bytes_made = 0

    def nodes(self, nodes: Sequence[Node], dot: Any) -> str:
        """Gives `break` or `continue` if one ended the list."""
        self._deadline.check()
        for node in nodes:
            if isinstance(node, str):
                self._write(node)
            elif isinstance(node, Pipe):
                value = self._pipe(node, dot)
                if node.variables:
                    self._assign(node, [value])
                else:
                    self._write("<no value>" if value is None else show(value))
            elif isinstance(node, Include):
                self._include(node, dot)
            elif jump := node.keyword if isinstance(node, Jump) else self._block(node, dot):
                return jump
        return ""

    def _write(self, text: str) -> None:
        self._size += len(text)
        check_size(self._size)
        self.output.append(text)

    def _assign(self, pipe: Pipe, values: Sequence[Any]) -> None:
        for name, value in zip(reversed(pipe.variables), reversed(values), strict=False):
            owners = (scope for scope in self.variables.maps if pipe.declares or name in scope)
            next(owners, self.variables)[name] = value

    def _block(self, block: Block, dot: Any) -> str:
        self.variables = self.variables.new_child()
        value = self._pipe(block.pipe, dot)
        self._assign(block.pipe, [value])
        jump = ""
        if block.keyword == "range":
            empty = True
            for key, item in self._items(block, value):
                empty = False
                self._assign(block.pipe, [key, item])
                if self.nodes(block.body, item) == "break":
                    break
            jump = self.nodes(block.otherwise, dot) if empty else ""
        elif value:
            jump = self.nodes(block.body, value if block.keyword == "with" else dot)
        else:
            jump = self.nodes(block.otherwise, dot)
        self.variables = self.variables.parents
        return jump

    def _include(self, include: Include, dot: Any) -> None:
        name, outer = str(include.name.value), self.variables
        if name not in self._template.definitions:
            self._fail([include.name], f'template "{name}" not defined', "{{template %s}}")
        value = self._pipe(include.pipe, dot) if include.pipe else None
        self.variables = ChainMap({"$": value})
        self._running.append(name)
        self.nodes(self._template.definitions[name], value)
        self._running.pop()
        self.variables = outer

    def _items(self, block: Block, value: Any) -> Iterable[tuple[Any, Any]]:
        if isinstance(value, dict):
            return sorted(value.items())
        if isinstance(value, int) and not isinstance(value, bool):
            return enumerate(range(value))
        if value is not None and not isinstance(value, list):
            self._fail(block.pipe.commands[-1][-1:], f"range can't iterate over {show(value)}")
        return enumerate(value or ())

    def _pipe(self, pipe: Pipe, dot: Any) -> Any:
        piped: list[Any] = []
        for command in pipe.commands:
            if command[0].kind == "constant" and command[0].value is None:
                self._fail(command[:1], "nil is not a command")
            piped = [self._command(command, piped, dot)]
        return piped[0]

    def _command(self, command: Sequence[Operand], piped: list[Any], dot: Any) -> Any:
        head = command[0]
        value: Any
        if head.kind == "function":
            value = self._function(command[:1], [], dot) if head.path else self._function(command, piped, dot)
        elif not head.path and (piped or len(command) > 1):
            self._fail(
                [head], f"can't give argument to non-function {self._template.source[head.start : head.end]}"
            )
        elif isinstance(head.value, Pipe):
            value = self._pipe(head.value, dot)
        else:
            value = dot if head.kind == "dot" else head.value
            value = self.variables.get(value) if head.kind == "variable" else value
        for place, name in enumerate(head.path, 1):
            last = place == len(head.path)
            if method := METHODS.get(type(value), {}).get(name):
                function = Function(method.parameters, partial(method.call, value))
                value = self._call(
                    name, function, command if last else command[:1], piped if last else [], dot
                )
            elif not isinstance(value, dict):
                if value is not None:
                    self._fail([head], f"can't evaluate field {name} in type {type_name(value)}")
            elif last and (piped or len(command) > 1):
                self._fail([head], f"{name} is not a method but has arguments")
            else:
                value = value.get(name, "" if isinstance(value, LabelMap) else None)
        return value

    def _function(self, command: Sequence[Operand], piped: list[Any], dot: Any) -> Any:
        name, entry = str(command[0].value), self._entry
        if name in FUNCTIONS:
            return self._call(name, FUNCTIONS[name], command, piped, dot)
        if name == "date":
            return self._call(name, Function("sa", partial(date, entry.now)), command, piped, dot)
        if name in ("and", "or"):
            if len(command) == 1 and not piped:
                self._fail(command, f"wrong number of args for {name}: want at least 1 got 0")
            value = None
            for operand in command[1:]:
                if bool(value := self._command([operand], [], dot)) == (name == "or"):
                    return value
            return piped[0] if piped else value
        given = entry.line if name == "__line__" else Time(entry.now if name == "now" else entry.time)
        return self._call(name, Function("", lambda: given), command, piped, dot)

    def _call(
        self, name: str, function: Function, command: Sequence[Operand], piped: list[Any], dot: Any
    ) -> Any:
        kinds, operands = function.parameters.rstrip("*"), command[1:]
        variadic, count = function.parameters.endswith("*"), len(operands) + len(piped)
        if count < len(kinds) or (count > len(kinds) and not variadic):
            wanted = f"at least {len(kinds)} got {len(operands)}" if variadic else f"{len(kinds)} got {count}"
            self._fail(command[:1], f"wrong number of args for {name}: want {wanted}")
        arguments = [*(self._command([operand], [], dot) for operand in operands), *piped]
        for place, kind in enumerate(kinds):
            if kind != "a" and type(arguments[place]) is not _PARAMETER_TYPES[kind]:
                culprit = command[min(place + 1, len(operands))]
                arguments[place] = self._coerce(arguments[place], kind, culprit, place < len(operands))
        self._deadline.check()
        try:
            value = function.call(*arguments)
        except (ValueError, ArithmeticError, RecursionError) as error:
            self._fail(command, f"error calling {name}: {error}")
        if isinstance(value, str | list | dict):
            size = (
                len(value) if isinstance(value, str) else sum(len(a) for a in arguments if isinstance(a, str))
            )
            check_size(size)
            self._bytes_made += size
            if self._bytes_made > _MOST_BYTES_MADE:
                raise BadQuery(
                    f"a template would work through more than {_MOST_BYTES_MADE} bytes for one line"
                )
        return value

    def _coerce(self, value: Any, kind: str, operand: Operand, written: bool) -> Any:
        """Only a number written in the template changes its type to fit."""
        wanted = _PARAMETER_NAMES[kind]
        if not (written and operand.kind == "constant"):
            self._fail([operand], f"wrong type for value; expected {wanted}; got {type_name(value)}")
        if kind not in "ifd" or type(value) not in (int, float) or (kind != "f" and not value.is_integer()):
            text = self._template.source[operand.start : operand.end]
            self._fail([operand], f"expected {'integer' if kind == 'i' else wanted}; found {text}")
        return _PARAMETER_TYPES[kind](value)

    def _fail(self, operands: Sequence[Operand], reason: str, form: str = "%s") -> NoReturn:
        name, source, head = self._template.name, self._template.source, operands[0]
        # Go places a chain of fields at its second link.
        start = head.start
        if len(operands) == 1 and len(head.path) > (head.kind == "dot"):
            start = head.end - sum(len(link) + 1 for link in head.path[head.kind == "dot" :])
        before = source[:start].encode()
        line, column = before.count(b"\n") + 1, len(before) - before.rfind(b"\n") - 1
        text = " ".join(source[operand.start : operand.end] for operand in operands)
        where = f'{name}:{line}:{column}: executing "{self._running[-1]}" at <{form % text}>'
        raise TemplateError(f"template: {where}: {reason}")
