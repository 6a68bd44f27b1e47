"""The shaders in a command's inputs, each put through the command's work, on every core if there are many."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TypeAlias, TypeVar

from dxilkit.cli.inputs import Tally
from dxilkit.errors import InputError
from dxilkit.shader import Shader
from dxilkit.sources.files import File
from dxilkit.sources.items import Found, Item, Skipped, runs
from dxilkit.sources.load import shader_maker

_R = TypeVar("_R")
_Task: TypeAlias = list[tuple[File, Item]]

_TASK_ITEMS = 16
_TASK_BYTES = 256 << 10
_UNSHARED_TASKS = 20  # so much work is done before a spawned process has imported numpy


class Shaders(Tally):
    """Runs a command's work on each shader that was found, and counts the failures."""

    def __init__(self, found: Iterator[tuple[File, Item]], pdb: str | None = None) -> None:
        self._found, self.make = found, shader_maker(pdb)

    def map(self, work: Callable[[Shader, File], _R], jobs: int | None = 1) -> Iterator[tuple[File, Found, _R]]:
        """Each container with what `work` gives for it, in a stable order. `work` and its results must pickle."""
        for task, results in _done(partial(_do_task, work, self.make), self._found, jobs):
            for (file, item), result in zip(task, results, strict=True):
                if isinstance(result, InputError):
                    self.report(result, is_note=isinstance(item, Skipped) and not (file.named or item.fails))
                elif isinstance(item, Found):
                    self.read += 1
                    yield file, item, result


def _done(
    do: Callable[[_Task], _R], found: Iterator[tuple[File, Item]], jobs: int | None
) -> Iterator[tuple[_Task, _R]]:
    first = next(runs(found, _UNSHARED_TASKS * _TASK_ITEMS, _UNSHARED_TASKS * _TASK_BYTES), [])
    more = list(islice(found, 1))
    tasks = runs(chain(first, more, found), _TASK_ITEMS, _TASK_BYTES)
    if not more:
        return ((task, do(task)) for task in tasks)
    from dxilkit.bulk.workers import in_processes

    return in_processes(do, tasks, jobs)


def _do_task(work: Callable[[Shader, File], _R], make: Callable[[Item], Shader], task: _Task) -> list[_R | InputError]:
    results: list[_R | InputError] = []
    for file, item in task:
        try:
            results.append(work(make(item), file))
        except InputError as error:
            results.append(error.with_traceback(None))  # whose frames would keep the shader
    return results
