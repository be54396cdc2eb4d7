"""Puts library panels in the places that refer to them."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.query.model import ask
from obsbench_environment.grafana.state import check_uid
from obsbench_environment.wire import Handler, HttpError, Request

_STAYS = ("id", "gridPos", "title", "repeat", "repeatDirection")


def with_library_panels(grafana: Handler, dashboard: Mapping[str, Any]) -> Json:
    """A panel that still has `libraryPanel` afterwards refers to one that does not exist."""

    @cache
    def model_of(uid: str) -> Json:
        try:
            check_uid(uid)
            element = as_object(ask(grafana, Request.get(f"/api/library-elements/{uid}")).get("result"))
        except HttpError:
            return {}
        return {key: value for key, value in as_object(element.get("model")).items() if key != "libraryPanel"}

    def filled(panel: Any) -> Any:
        uid = as_text(as_object(as_object(panel).get("libraryPanel")).get("uid"))
        if uid and (model := model_of(uid)):
            return model | {"gridPos": None} | {key: panel[key] for key in _STAYS if panel.get(key)}
        return within(panel) if as_list(as_object(panel).get("panels")) else panel

    def within(holder: Mapping[str, Any]) -> Json:
        return {**holder, "panels": list(map(filled, as_list(holder.get("panels"))))}

    return within(dashboard)
