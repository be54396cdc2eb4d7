"""Request bodies, read the way Go's JSON decoder reads them, and Grafana's error replies."""

from collections.abc import Mapping
from typing import Any

import orjson

from obsbench_environment.wire import HttpError, Request, Response

MAX_NESTING = 100
_ORJSON_NESTING = 254

type Json = dict[str, Any]


class Refusal(HttpError):
    """An error whose body has fields beside `message`."""

    def __init__(self, code: int, message: str, /, **fields: object) -> None:
        super().__init__(code, message)
        self.fields = fields


def error_response(error: HttpError) -> Response:
    fields = error.fields if isinstance(error, Refusal) else {}
    return Response.of_json({"message": error.message, **fields}, error.status)


def say(message: str, status: int = 200, /, **fields: object) -> Response:
    return Response.of_json({"message": message, **fields}, status)


def bad_data(detail: str) -> HttpError:
    return HttpError(400, f"bad request data: {detail}")


def decode(request: Request) -> Any:
    """The JSON body. Grafana refuses any other content type, which is what `curl -d` alone sends."""
    content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not content_type.endswith(("application/json", "patch+json")):
        raise bad_data("the Content-Type must be application/json")
    try:
        value = orjson.loads(request.body or b"{}")
    except orjson.JSONDecodeError as error:
        raise bad_data(str(error)) from None
    check_nesting(value)
    return value


def check_nesting(value: object) -> None:
    """Pads the value up to orjson's own limit, which is far quicker than walking it."""
    for _ in range(_ORJSON_NESTING - MAX_NESTING):
        value = [value]
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError:
        raise bad_data(f"not JSON, or nested more than {MAX_NESTING} deep") from None


def int_param(request: Request, name: str, default: int = 0) -> int:
    """Grafana reads anything but a positive number as the default."""
    return to_id(request.param(name)) or default


def to_id(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else 0


class Fields:
    """A JSON object as a Go struct: keys match in any case, null is absent, a wrong type is a 400."""

    __slots__ = ("_values", "raw")

    def __init__(self, value: object, what: str = "the body") -> None:
        value = {} if value is None else value
        if not isinstance(value, Mapping):
            raise bad_data(f"{what} must be an object")
        self.raw: Json = dict(value)
        self._values: Json = {key.lower(): item for key, item in value.items() if item is not None}

    @classmethod
    def of(cls, request: Request) -> "Fields":
        return cls(decode(request))

    def overridden(self, **values: object) -> "Fields":
        """With these values, in whatever case the client wrote the same keys."""
        return Fields(self._values | values)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._values

    def any(self, name: str) -> Any:
        return self._values.get(name.lower())

    def text(self, name: str, default: str = "") -> str:
        return self._typed(name, str, "a string") or default

    def integer(self, name: str, default: int = 0) -> int:
        value = self._typed(name, int, "a whole number")
        if value is not None and abs(value) >= 2**63:
            raise bad_data(f"{name} is out of range")
        return default if value is None else value

    def number(self, name: str, default: float = 0) -> float:
        value = self.any(name)
        if value is not None and type(value) not in (int, float):
            raise bad_data(f"{name} must be a number")
        return default if value is None else float(value)

    def flag(self, name: str) -> bool:
        return bool(self._typed(name, bool, "true or false"))

    def items(self, name: str) -> list[Any]:
        return self._typed(name, list, "an array") or []

    def object(self, name: str) -> "Fields":
        return Fields(self.any(name), name)

    def objects(self, name: str) -> list["Fields"]:
        return [Fields(item, f"each item of {name}") for item in self.items(name)]

    def texts(self, name: str) -> list[str]:
        values = self.items(name)
        if not all(isinstance(value, str) for value in values):
            raise bad_data(f"{name} must be an array of strings")
        return values

    def text_map(self, name: str) -> dict[str, str]:
        values = {key: "" if value is None else value for key, value in self.object(name).raw.items()}
        if not all(isinstance(value, str) for value in values.values()):
            raise bad_data(f"the values of {name} must be strings")
        return values

    def _typed[T](self, name: str, kind: type[T], described: str) -> T | None:
        value = self.any(name)
        if value is not None and type(value) is not kind:
            raise bad_data(f"{name} must be {described}")
        return value


# Dashboards and query models are free-form: Grafana reads a value of the wrong type as absent.


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_int(value: object, default: int = 0) -> int:
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**63:
        return int(value)
    return default
