"""Tasks for every partition, added to a graph as one layer.

Each call of a ``delayed`` function copies the list of all layers that it depends on. With a layer
for each task, building the graph would take time in the square of the number of partitions.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from typing import Any

from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import List, Task, TaskRef


def each(function: Callable[..., Any], shared: Sequence[Any], *lists: Sequence[Any]) -> list[Any]:
    """The delayed ``function(*shared, *items)`` for the items at each place in ``lists``."""
    name, rows = _name(function), zip(*lists, strict=True)
    tasks = [
        Task((name, k), function, *(TaskRef(value.key) for value in (*shared, *row)))
        for k, row in enumerate(rows)
    ]
    return _layer(name, tasks, [*shared, *(value for values in lists for value in values)])


def together(function: Callable[[list[Any]], Any], values: Sequence[Any]) -> Any:
    """The delayed ``function(values)``."""
    name = _name(function)
    task = Task(name, function, List(*(TaskRef(value.key) for value in values)))
    return _layer(name, [task], list(values))[0]


def fold(values: Sequence[Any], step: Callable[[Any, Any], Any], start: Any) -> Any:
    """The delayed ``functools.reduce(step, values, start)``."""
    name = _name(step)
    keys = [start.key, *((name, k) for k in range(len(values)))]
    tasks = [
        Task(keys[k + 1], step, TaskRef(keys[k]), TaskRef(value.key))
        for k, value in enumerate(values)
    ]
    return _layer(name, tasks, [start, *values])[-1]


def _name(function: Callable[..., Any]) -> str:
    return f"{function.__name__.strip('_')}-{uuid.uuid4().hex}"


def _layer(name: str, tasks: list[Task], inputs: list[Any]) -> list[Any]:
    layer = {task.key: task for task in tasks}
    # Values from one layer share one graph, which need be merged only once.
    sources = {value.__dask_layers__(): value for value in inputs}.values()
    graph = HighLevelGraph.from_collections(name, layer, dependencies=list(sources))
    return [Delayed(key, graph, layer=name) for key in layer]  # type: ignore[no-untyped-call]
