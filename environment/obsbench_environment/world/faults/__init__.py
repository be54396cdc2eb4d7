"""One file a fault. Its `inject(stage)` adds the effects and reports the truth; its name is the file's."""

import pkgutil
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module

from ..stage import Stage

type Inject = Callable[[Stage], None]


@cache
def registry() -> Mapping[str, Inject]:
    modules = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {name.replace("_", "-"): import_module(f"{__name__}.{name}").inject for name in modules}
