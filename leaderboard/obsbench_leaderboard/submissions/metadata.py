"""`metadata.yaml`: what a submitter says of the agent and its models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, StringConstraints, ValidationError

from obsbench_leaderboard.submissions.layout import SubmissionError

MAX_BYTES = 2**14

type Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    model_name: Name
    model_provider: Name
    model_display_name: Name
    model_org_display_name: Name
    open_weights: bool = False


class Metadata(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    format: Literal[1] = 1
    agent_url: HttpUrl
    agent_display_name: Name
    agent_org_display_name: Name
    models: Annotated[list[Model], Field(max_length=10)]
    trained_on_obsbench: bool

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def read_metadata(path: Path) -> Metadata:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 2**10} KiB")
        content = path.read_bytes()
        # A few lines of aliases can stand for gigabytes.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(content)):
            raise ValueError("it uses a YAML alias")
        return Metadata.model_validate(yaml.safe_load(content))
    except ValidationError as error:
        raise SubmissionError(*explained(path.name, error)) from None
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise SubmissionError(f"{path.name} cannot be read: {error}") from None


def explained(file: str, error: ValidationError) -> list[str]:
    return [
        f"{file}: {'.'.join(map(str, one['loc'])) or 'the file'}: "
        + ("fill this in" if one["input"] is None or one["type"] == "missing" else one["msg"])
        for one in error.errors()
    ]


def draft_metadata(settings: Mapping[str, Any]) -> str:
    """What the job knows. The rest is left empty, which does not validate."""
    provider, _, name = (settings.get("model") or "").partition("/")
    model = {
        "model_name": name or provider,
        "model_provider": provider if name else None,
        "model_display_name": name or provider,
        "model_org_display_name": None,
        "open_weights": None,
    }
    draft = {
        "format": 1,
        "agent_url": None,
        "agent_display_name": settings.get("agent"),
        "agent_org_display_name": None,
        "models": [model] if provider else [],
        "trained_on_obsbench": None if provider else False,
    }
    header = "# Replace every null. open_weights and trained_on_obsbench are true or false.\n"
    return header + yaml.safe_dump(draft, sort_keys=False, allow_unicode=True)
