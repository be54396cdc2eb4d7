"""What PromQL and LogQL share: instant vectors at every step of a query, and operations on them."""

from obsbench_environment.stores.vectors.aggregation import aggregate, count_values, quantile, sort, top
from obsbench_environment.stores.vectors.grid import (
    EvaluationError,
    Floats,
    Grid,
    Grouping,
    Mask,
    TooLarge,
    check_size,
)
from obsbench_environment.stores.vectors.operators import Matching, binary
from obsbench_environment.stores.vectors.relabel import label_join, label_replace
from obsbench_environment.stores.vectors.render import (
    format_float,
    matrix_json,
    scalar_json,
    series_json,
    success_json,
    vector_json,
)

__all__ = [
    "EvaluationError",
    "Floats",
    "Grid",
    "Grouping",
    "Mask",
    "Matching",
    "TooLarge",
    "aggregate",
    "binary",
    "check_size",
    "count_values",
    "format_float",
    "label_join",
    "label_replace",
    "matrix_json",
    "quantile",
    "scalar_json",
    "series_json",
    "sort",
    "success_json",
    "top",
    "vector_json",
]
