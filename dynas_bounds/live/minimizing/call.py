"""`minimize`: `dynas` on a function that can be called here."""

import contextlib
import inspect
import math
import time
from collections.abc import Callable
from concurrent.futures import as_completed
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult
lazy from rich.console import Console
lazy from rich.progress import Progress

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.runs import Floats
from dynas_bounds.live.minimizing.arguments import whole
from dynas_bounds.live.minimizing.optimizer import Optimizer
from dynas_bounds.live.workers import local_pool

_NOT_GIVEN: Any = object()
_UNUSED_FROM_SCIPY = {"jac", "hess", "hessp", "tol"}


def minimize(
    f: Callable[..., Any],
    bounds_or_x0: Any = _NOT_GIVEN,
    *,
    bounds: ArrayLike | Bounds = _NOT_GIVEN,
    budget: int | None = None,
    seed: int | None = None,
    x0: ArrayLike | None = None,
    args: Any = (),
    target: float | None = None,
    time_limit: float | None = None,
    callback: Callable[..., Any] | None = None,
    progress: bool = False,
    history: bool = False,
    log: StrPath | None = None,
    workers: int | Callable[..., Any] = 1,
    vectorized: bool = False,
    **from_scipy: Any,
) -> OptimizeResult:
    """Minimise `f` in a box with `dynas`: `minimize(f, bounds, budget=1000)`. docs/minimize.md has the keywords.

    As a `method` of `scipy.optimize.minimize` it is called as `minimize(f, x0, bounds=bounds, …)`, which works too.
    An exception in f, or Ctrl-C, reaches the caller with the result so far as its attribute `result`.

    >>> result = minimize(lambda x: (x[0] - 3) ** 2 + 10 * x[1] ** 2, [(0, 10), (-1, 2)], budget=300, seed=1)
    >>> bool(result.fun < 1e-8), result.nfev
    (True, 300)
    """
    if bounds is _NOT_GIVEN:
        bounds = None if bounds_or_x0 is _NOT_GIVEN else bounds_or_x0
    elif bounds_or_x0 is not _NOT_GIVEN:
        x0 = bounds_or_x0
    _check(f, budget, target, time_limit, from_scipy)
    deadline = time.monotonic() + (time_limit or math.inf)
    args = args if isinstance(args, tuple) else (args,)
    optimizer = Optimizer(bounds, budget=budget, seed=seed, x0=x0, history=history, log=log)
    goal, best, message = -math.inf if target is None else target, optimizer.best_value, None
    with contextlib.ExitStack() as stack:
        evaluate = _evaluator(optimizer, _with(f, args), workers, vectorized, stack)
        show = _progress_bar(optimizer, budget, stack) if progress else None
        try:
            while message is None and not optimizer.done and optimizer.best_value > goal:
                evaluate()
                if optimizer.best_value < best:
                    best = optimizer.best_value
                    if callback and _wants_to_stop(callback, optimizer):
                        message = "The callback stopped the run."
                if time.monotonic() > deadline:
                    message = "The time is up."
                if show:
                    show()
        except BaseException as error:
            error.result = optimizer.result  # type: ignore[attr-defined]
            error.add_note(f"The result of the {optimizer.nfev:,} evaluations so far is this exception's `result`.")
            raise
    result = optimizer.result
    if result.success:
        result.message = "The target is reached." if result.fun <= goal else message or result.message
    return result


def _check(f: Any, budget: Any, target: Any, time_limit: Any, from_scipy: dict[str, Any]) -> None:
    if not callable(f):
        raise UsageError(f"f must be a function of one array, not {f!r}.")
    if from_scipy.pop("constraints", None):
        raise UsageError("minimize takes no constraints but the bounds. Let f return NaN where one is broken.")
    if unknown := sorted(from_scipy.keys() - _UNUSED_FROM_SCIPY):
        raise UsageError(f"minimize has no option {unknown[0]!r}. The number of evaluations is `budget`.")
    if budget is None and time_limit is None:
        raise UsageError("Give a budget of evaluations, or a time_limit in seconds.")
    if time_limit is not None and not (isinstance(time_limit, int | float) and time_limit > 0):
        raise UsageError(f"The time_limit must be a positive number of seconds, not {time_limit!r}.")
    if target is not None and not (isinstance(target, int | float | np.number) and target < math.inf):
        raise UsageError(f"The target must be a value of f, not {target!r}.")


def _with(f: Callable[..., Any], args: tuple[Any, ...]) -> Callable[[Floats], Any]:
    return (lambda x: f(x, *args)) if args else f


def _evaluator(
    optimizer: Optimizer, f: Callable[[Floats], Any], workers: Any, vectorized: bool, stack: contextlib.ExitStack
) -> Callable[[], None]:
    """What evaluates the next point or, where they run at once, the next batch."""
    waiting: list[Floats] = []

    def one() -> None:
        if not waiting:
            waiting.extend(optimizer.ask()[::-1])
        optimizer.tell_next(f(waiting.pop()))

    def as_one_array() -> None:
        points = optimizer.ask()
        optimizer.tell(points, f(points.copy()))  # A copy, since f may overwrite its argument.

    def by_map() -> None:
        for value in workers(f, optimizer.ask()):
            optimizer.tell_next(value)

    def on_processes() -> None:
        futures = {pool.submit(f, x): x for x in optimizer.ask()}
        for future in as_completed(futures):
            if not future.exception():
                optimizer.tell(futures[future], future.result())
        for future in futures:
            future.result()  # Only now, so that a failure loses none of the others.

    if workers == 1:
        return as_one_array if vectorized else one
    if vectorized:
        raise UsageError("Give workers or a vectorized f, not both.")
    if callable(workers):
        return by_map
    pool = stack.enter_context(local_pool(None if workers == -1 else whole("number of workers", workers, least=1)))
    return on_processes


def _wants_to_stop(callback: Callable[..., Any], optimizer: Optimizer) -> bool:
    """As in scipy, a callback gets the result if its parameter is called `intermediate_result`, and else x."""
    result = optimizer.best
    try:
        if "intermediate_result" in inspect.signature(callback).parameters:
            return callback(intermediate_result=result) is True
        return callback(result.x) is True
    except StopIteration:
        return True


def _progress_bar(optimizer: Optimizer, budget: int | None, stack: contextlib.ExitStack) -> Callable[[], None]:
    bar = stack.enter_context(Progress(console=Console(stderr=True)))
    task = bar.add_task("", total=budget)
    return lambda: bar.update(task, completed=optimizer.nfev, description=f"best {optimizer.best_value:.6g}")
