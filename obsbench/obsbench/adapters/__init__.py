"""Adapters for Harbor: the only code that imports it."""

import os

# Both are read when Harbor and LiteLLM are imported, and both would otherwise reach the internet.
os.environ["HARBOR_TELEMETRY"] = "0"
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
