"""Keeps API keys out of job folders: providers quote them in error messages."""

import os
import re

SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+(?=@)")
SHORTEST_SECRET = 8


def without_secrets(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= SHORTEST_SECRET and SECRET_NAME.search(name):
            text = text.replace(value, f"[{name}]")
    return URL_CREDENTIALS.sub("[credentials]", text)
