"""The forms of PATCH."""

from obsbench_environment.grafana.bodies import Json, as_list, as_object, check_nesting, decode
from obsbench_environment.wire import HttpError, Request

MAX_OPERATIONS = 1_000
# Each can double the object.
MAX_COPIES = 4


def patched(old: Json, request: Request) -> object:
    """No kind here has keys to merge lists by, so a strategic patch and an apply are plain merges."""
    form = request.headers.get("content-type", "")
    if "json-patch" in form:
        return _with_operations(old, [as_object(one) for one in as_list(decode(request))])
    if "merge-patch" in form:
        return _merged(old, decode(request))
    if "apply-patch" in form:  # clients send JSON, which is YAML
        return _merged(
            old, decode(Request("PATCH", "", (), {"content-type": "application/json"}, request.body))
        )
    raise HttpError(415, "a patch is application/json-patch+json, merge-patch+json or apply-patch+yaml")


def _merged(old: object, patch: object) -> object:
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    changed = {key: _merged(as_object(old).get(key), value) for key, value in patch.items()}
    return {
        key: value for key, value in (as_object(old) | changed).items() if patch.get(key, True) is not None
    }


def _with_operations(old: Json, operations: list[Json]) -> object:
    """RFC 6902."""
    import jsonpatch

    if len(operations) > MAX_OPERATIONS or sum(one.get("op") == "copy" for one in operations) > MAX_COPIES:
        raise HttpError(413, f"a patch may have {MAX_OPERATIONS} operations, {MAX_COPIES} of them copies")
    try:
        result = jsonpatch.apply_patch(old, operations)
    except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError, RecursionError) as error:
        raise HttpError(422, f"the patch cannot be applied: {error!s:.400}") from None
    check_nesting(result)
    return result
