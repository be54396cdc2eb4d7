"""What a stack's container is told, in a variable of that service alone: out of the agent's reach."""

import base64
import gzip

from pydantic import BaseModel

from obsbench_tasks.instance import Instance

VARIABLE = "OBSBENCH_DEFINITION"
EVIDENCE_FOLDER = "/evidence"
READY_FILE = "/tmp/ready"
COLLECTED_FILE = "/tmp/collected"


class Definition(BaseModel):
    instance: Instance
    stack: str
    world_digest: str

    def encoded(self) -> str:
        return base64.b64encode(gzip.compress(self.model_dump_json().encode(), mtime=0)).decode()

    @classmethod
    def decoded(cls, text: str) -> "Definition":
        return cls.model_validate_json(gzip.decompress(base64.b64decode(text)))
