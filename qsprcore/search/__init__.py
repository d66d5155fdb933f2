"""Tuning and nested validation, written as plans that yield fits for someone else to run."""

from qsprcore.search.plans import Assessment, Protocol, assess
from qsprcore.search.space import Space
from qsprcore.search.tasks import Plan, Task, run_tasks
from qsprcore.search.tuning import Settings, Study

__all__ = [
    "Assessment",
    "Plan",
    "Protocol",
    "Settings",
    "Space",
    "Study",
    "Task",
    "assess",
    "run_tasks",
]
