"""A server that the user names with --api-base: its key, and what it says that it serves."""

import os
import re
from urllib.parse import urlsplit

import requests

from obsbench_harnesses.secrets import without_secrets

LISTING_SECONDS = 30


def key_variable(api_base: str) -> str:
    """Named for the host, so that an arena's servers do not get each other's keys."""
    return "OBSBENCH_API_KEY_" + re.sub(r"[^A-Z0-9]", "_", (urlsplit(api_base).hostname or "").upper())


def listed_model(api_base: str, name: str) -> str | None:
    """The weights behind a name. llama.cpp answers to any name, and vLLM to the alias that it was given."""
    key = os.environ.get(key_variable(api_base))
    try:
        reply = requests.get(
            f"{api_base.rstrip('/')}/models",
            headers={"authorization": f"Bearer {key}"} if key else {},
            timeout=LISTING_SECONDS,
            allow_redirects=False,
        )
        entries = reply.json()["data"]
        named = [one for one in entries if one["id"] in (name, name.partition("/")[2])]
        (entry,) = named or entries
        return without_secrets(str(entry.get("root") or entry["id"]))
    except (requests.RequestException, ValueError, LookupError, TypeError):
        return None  # many servers have no such list
