"""How code in each language fails: on any day, through a new bug, and on a pod that has gone bad."""

from dataclasses import dataclass

from .parts import Failure

_NIL = "runtime error: invalid memory address or nil pointer dereference"


@dataclass(frozen=True, slots=True)
class Language:
    log_formats: tuple[str, ...]
    everyday: tuple[Failure, ...]
    # A user's own mistakes.
    rejections: tuple[Failure, ...]
    bugs: tuple[Failure, ...]
    out_of_files: Failure
    bad_message: Failure


# fmt: off
LANGUAGES = {
    "go": Language(
        ("json", "logfmt"),
        (Failure(500, "encode_failed", "snapshot for $user exceeds the size limit"),
         Failure(500, "state_conflict", "record of $user changed while it was being saved"),
         Failure(500, "template_missing", "no template bundle for $sku"),
         Failure(500, "rule_conflict", "two rules disagree about $sku")),
        (Failure(400, "invalid_argument", "a required field is empty"),
         Failure(404, "not_found", "$sku does not exist")),
        (Failure(500, "panic", _NIL, "mergeResults"),
         Failure(500, "panic", "assignment to entry in nil map", "applyOverrides"),
         Failure(500, "panic", "runtime error: index out of range [1] with length 1", "splitFields"),
         Failure(500, "panic", "runtime error: slice bounds out of range [:24]", "rankPage"),
         Failure(500, "panic", "runtime error: integer divide by zero", "splitEvenly")),
        Failure(500, "io_error", "open /tmp/spool: too many open files"),
        Failure(500, "decode_failed", "invalid character '\\\\x00' in string literal", "decodeEvent"),
    ),
    "java": Language(
        ("java", "json"),
        (Failure(500, "java.lang.IllegalStateException", "a change for $user is in flight", "acquireKey"),
         Failure(500, "java.util.ConcurrentModificationException", "batch changed meanwhile", "postBatch"),
         Failure(500, "java.util.NoSuchElementException", "no mapping for $sku", "resolve")),
        (Failure(400, "ConstraintViolationException", "size must be between 1 and 99"),
         Failure(404, "EntityNotFoundException", "$sku does not exist")),
        (Failure(500, "java.lang.NullPointerException", "postalAddress is null", "buildRequest"),
         Failure(500, "java.lang.ArithmeticException", "Rounding necessary", "convertAmount"),
         Failure(500, "java.lang.ClassCastException", "Long cannot be cast to Integer", "readLimit")),
        Failure(500, "java.io.IOException", "Too many open files", "openSpool"),
        Failure(500, "java.lang.NumberFormatException", 'For input string: "2,5"', "readQuantity"),
    ),
    "python": Language(
        ("python", "json"),
        (Failure(500, "KeyError", "'display_name'", "build_reply"),
         Failure(500, "UnicodeDecodeError", "can't decode byte 0xe9 as UTF-8", "tokenize"),
         Failure(500, "LookupError", "no entry for $sku", "nearest_items")),
        (Failure(400, "ValidationError", "value is not a valid date"),
         Failure(404, "DoesNotExist", "$sku does not exist")),
        (Failure(500, "AttributeError", "'NoneType' object has no attribute 'lower'", "rank_hits"),
         Failure(500, "ValueError", "shapes (384,) and (768,) not aligned", "rerank"),
         Failure(500, "IndexError", "list index out of range", "first_match")),
        Failure(500, "OSError", "[Errno 24] Too many open files", "load_table"),
        Failure(500, "JSONDecodeError", "Invalid control character at: char 212", "decode_event"),
    ),
    "nodejs": Language(
        ("pino",),
        (Failure(500, "VersionConflictError", "record of $user changed concurrently", "saveRecord"),
         Failure(500, "RangeError", "Invalid time value", "formatExpiry")),
        (Failure(400, "ValidationError", "quantity must be between 1 and 99"),
         Failure(404, "NotFoundError", "$sku does not exist")),
        (Failure(500, "TypeError", "Cannot read properties of undefined (reading 'amount')", "sumLines"),
         Failure(500, "TypeError", "entries.map is not a function", "attachExtras")),
        Failure(500, "SystemError", "EMFILE: too many open files", "openSpool"),
        Failure(500, "SyntaxError", "Unexpected end of JSON input", "decodeEvent"),
    ),
}
# fmt: on
