"""Go's text/template with Loki's functions, for line_format and label_format."""

from obsbench_environment.stores.logql.template.run import Entry, Template
from obsbench_environment.stores.logql.template.tree import TemplateError

__all__ = ["Entry", "Template", "TemplateError"]
