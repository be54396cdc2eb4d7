"""Discovery and the Kubernetes verbs, for every kind."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from http import HTTPStatus

from obsbench_environment.grafana import search
from obsbench_environment.grafana.bodies import Fields, Json, Refusal, int_param
from obsbench_environment.grafana.resources.kinds import DASHBOARDS, FOLDER, KINDS, MESSAGE, Kind, Resource
from obsbench_environment.grafana.resources.migration import migrated
from obsbench_environment.grafana.resources.patches import patched
from obsbench_environment.grafana.resources.selectors import selects
from obsbench_environment.grafana.state import LOGIN, Endpoint, RouteTable, State
from obsbench_environment.wire import HttpError, Request, Response

NAMESPACE = "default"
_VERBS = ["create", "delete", "get", "list", "patch", "update"]
_HISTORY = "grafana.app/get-history=true"


def _status(code: int, message: str, reason: str = "") -> Refusal:
    reason = reason or HTTPStatus(code).phrase.replace(" ", "")
    return Refusal(
        code, message, kind="Status", apiVersion="v1", metadata={}, status="Failure", reason=reason, code=code
    )


def _kinds(group: str, version: str = "", plural: str = "") -> list[Kind]:
    found = [
        kind
        for kind in KINDS
        if kind.group == group and version in ("", *kind.versions) and plural in ("", kind.plural)
    ]
    if not found:
        raise _status(404, "the server could not find the requested resource")
    return found


def _group(kind: Kind) -> Json:
    versions = [{"groupVersion": f"{kind.group}/{version}", "version": version} for version in kind.versions]
    return {"name": kind.group, "versions": versions, "preferredVersion": versions[0]}


def _get_groups(state: State, request: Request) -> Response:
    return Response.of_json(
        {
            "kind": "APIGroupList",
            "apiVersion": "v1",
            "groups": list({k.group: _group(k) for k in KINDS}.values()),
        }
    )


def _get_group(state: State, request: Request, group: str) -> Response:
    return Response.of_json({"kind": "APIGroup", "apiVersion": "v1", **_group(_kinds(group)[0])})


def _get_resources(state: State, request: Request, group: str, version: str) -> Response:
    resources = [
        {"name": one.plural, "singularName": one.name.lower(), "namespaced": True, "kind": one.name}
        for one in _kinds(group, version)
    ]
    listing = {
        "groupVersion": f"{group}/{version}",
        "resources": [one | {"verbs": _VERBS} for one in resources],
    }
    return Response.of_json({"kind": "APIResourceList", "apiVersion": "v1", **listing})


@dataclass(frozen=True, slots=True)
class _Call:
    state: State
    request: Request
    kind: Kind
    api_version: str
    name: str

    @property
    def described(self) -> str:
        return f'{self.kind.plural}.{self.kind.group} "{self.name}"'

    def converted(self, spec: Json) -> Json:
        return migrated(spec) if self.kind is DASHBOARDS and self.api_version.endswith("v1beta1") else spec

    def existing(self) -> Resource:
        stored = self.kind.stored(self.state)
        if self.name not in stored:
            raise _status(404, f"{self.described} not found")
        return self.kind.view(stored[self.name])

    def render(self, resource: Resource) -> Json:
        annotations = {
            "grafana.app/createdBy": f"user:{LOGIN}",
            FOLDER: resource.folder_uid,
            MESSAGE: resource.message,
        }
        metadata = {
            "name": resource.name,
            "namespace": NAMESPACE,
            "uid": resource.name,
            "resourceVersion": str(resource.version),
            "generation": resource.version,
            "creationTimestamp": self.state.stamp,
            "labels": resource.labels,
            "annotations": {key: value for key, value in annotations.items() if value},
        }
        return {
            "kind": self.kind.name,
            "apiVersion": self.api_version,
            "metadata": metadata,
            "spec": self.converted(resource.spec),
        }

    def save(self, body: Fields, status: int) -> Response:
        if body.text("kind", self.kind.name) != self.kind.name:
            raise HttpError(400, f"the kind of the object is {body.text('kind')}, not {self.kind.name}")
        metadata = body.object("metadata")
        notes, labels = metadata.text_map("annotations"), metadata.text_map("labels")
        spec = body.object("spec").raw
        # A v2 dashboard stays as it is, so that it is refused.
        spec = spec if "elements" in spec else self.converted(spec)
        sent = Resource(self.name, spec, notes.get(FOLDER, ""), 0, labels, notes.get(MESSAGE, ""))
        self.kind.save(self.state, sent)
        return Response.of_json(self.render(self.existing()), status)


def _list(call: _Call) -> Response:
    request, stored = call.request, call.kind.stored(call.state)
    labels, fields = request.param("labelSelector"), request.param("fieldSelector")
    found = [stored[name] for name in sorted(stored) if selects(fields, {"metadata.name": name})]
    if labels == _HISTORY and call.kind is DASHBOARDS:
        labels, found = "", [version for saved in found for version in saved.history()]
    resources = [resource for resource in map(call.kind.view, found) if selects(labels, resource.labels)]
    first = int_param(request, "continue")
    last = first + int_param(request, "limit", len(resources))
    metadata = {
        "resourceVersion": str(call.state.writes),
        **({"continue": str(last)} if last < len(resources) else {}),
    }
    items = [call.render(resource) for resource in resources[first:last]]
    return Response.of_json(
        {
            "kind": f"{call.kind.name}List",
            "apiVersion": call.api_version,
            "metadata": metadata,
            "items": items,
        }
    )


def _create(call: _Call) -> Response:
    body, stored = Fields.of(call.request), call.kind.stored(call.state)
    metadata = body.object("metadata")
    name = metadata.text("name").strip()
    call = replace(
        call, name=name or metadata.text("generateName").strip() + call.state.new_uid(call.kind.name, stored)
    )
    if call.name in stored:
        raise _status(409, f"{call.described} already exists", "AlreadyExists")
    return call.save(body, 201)


def _replace(call: _Call, body: Fields) -> Response:
    metadata, old = body.object("metadata"), call.existing()
    if metadata.text("name", call.name) != call.name:
        raise HttpError(400, f"the name of the object does not match the name on the URL ({call.name})")
    if metadata.text("resourceVersion") not in ("", str(old.version)):
        advice = "the object has been modified; please apply your changes to the latest version and try again"
        raise HttpError(409, f"Operation cannot be fulfilled on {call.described}: {advice}")
    return call.save(body, 200)


def _patch(call: _Call) -> Response:
    return _replace(call, Fields(patched(call.render(call.existing()), call.request)))


def _delete(call: _Call) -> Response:
    call.kind.delete(call.state, call.existing().name)
    details = {"name": call.name, "group": call.kind.group, "kind": call.kind.plural}
    return Response.of_json(
        {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "details": details}
    )


def is_dry_run(request: Request) -> bool:
    """A DELETE carries its options in the body."""
    in_body = request.method == "DELETE" and request.body and Fields.of(request).items("dryRun")
    return bool(request.param("dryRun") or in_body)


def _verb(act: Callable[[_Call], Response]) -> Endpoint:
    def endpoint(
        state: State, request: Request, group: str, version: str, namespace: str, plural: str, name: str = ""
    ) -> Response:
        (kind,) = _kinds(group, version, plural)
        if namespace != NAMESPACE:
            raise _status(403, f'namespace "{namespace}" is not this organisation\'s: use "{NAMESPACE}"')
        try:
            state = state.scratch_copy() if kind.has_dry_run and is_dry_run(request) else state
            return act(_Call(state, request, kind, f"{group}/{version}", name))
        except HttpError as error:
            if isinstance(error, Refusal) and error.fields.get("kind") == "Status":
                raise
            raise _status(error.status, error.message) from None

    return endpoint


def _search(state: State, request: Request) -> Response:
    types = set(request.param_list("type")) & {"dashboard", "folder"}
    kind = {"dashboard": "dash-db", "folder": "dash-folder"}[types.pop()] if len(types) == 1 else ""
    places = [uid for uid in request.param_list("folder") if uid]
    found = search.hits(state, kind, request.param("query"), request.param_list("tag"), places)
    limit = int_param(request, "limit", 50)
    first = int_param(request, "offset", (int_param(request, "page", 1) - 1) * limit)
    hits = [
        {
            "resource": "dashboards" if hit["type"] == "dash-db" else "folders",
            "name": hit["uid"],
            "title": hit["title"],
            **{
                key: value
                for key, value in (("folder", hit.get("folderUid")), ("tags", hit["tags"]))
                if value
            },
        }
        for hit in found[first : first + limit]
    ]
    return Response.of_json({"totalHits": len(found), "hits": hits})


_MANY = "/apis/{group}/{version}/namespaces/{namespace}/{plural}"
_ONE = _MANY + "/{name}"

ROUTES: RouteTable = [
    ("GET", "/apis", _get_groups),
    ("GET", "/apis/{group}", _get_group),
    ("GET", "/apis/{group}/{version}", _get_resources),
    ("GET", f"/apis/{DASHBOARDS.group}/v0alpha1/namespaces/{NAMESPACE}/search", _search),
    ("GET", _MANY, _verb(_list)),
    ("POST", _MANY, _verb(_create)),
    ("GET", _ONE, _verb(lambda call: Response.of_json(call.render(call.existing())))),
    ("PUT", _ONE, _verb(lambda call: _replace(call, Fields.of(call.request)))),
    ("PATCH", _ONE, _verb(_patch)),
    ("DELETE", _ONE, _verb(_delete)),
]
