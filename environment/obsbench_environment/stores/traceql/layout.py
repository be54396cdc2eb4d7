"""Where Tempo's default block format, vParquet4, keeps an attribute. That shows in its answers.

Most attributes share one list of keys and values for their scope. A few have a column of their own, which
holds the values of one type and a null for every other span.
"""

from obsbench_environment.stores.traceql.syntax.nodes import Attribute

_PLACES = ("cluster", "namespace", "pod", "container")
WELL_KNOWN = {
    Attribute("resource", "service.name"): "string",
    **{Attribute("resource", name): "string" for place in _PLACES for name in (place, f"k8s.{place}.name")},
    Attribute("span", "http.method"): "string",
    Attribute("span", "http.url"): "string",
    Attribute("span", "http.status_code"): "int",
}
# Set by configuration, so the tag endpoints, which are not told of them, cannot see them.
DEDICATED = {
    Attribute("span", name): "string"
    for name in ("http.request.method", "http.route", "url.path", "url.route", "server.address")
}
OWN_COLUMNS = WELL_KNOWN | DEDICATED
