"""A system as a value: what runs, what calls what, on which equipment, and how its teams report on it.

It knows nothing of time. `shop` is one system, and `generator` makes others.
"""

from .parts import Autoscaler, Capacity, Component, Dependency, Failure, Operation, role_of
from .system import System

__all__ = ["Autoscaler", "Capacity", "Component", "Dependency", "Failure", "Operation", "System", "role_of"]
