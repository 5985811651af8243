"""The errors that users see. Their text names the cause and, where there is one, the fix."""

import difflib
from collections.abc import Iterable

_LIVE_MODULES = ("cloudpickle", "ioh", "modcma", "pydantic", "sklearn", "threadpoolctl")


class DynasError(Exception):
    """Something that was asked for could not be done. The command exits with 1."""


class UsageError(DynasError, ValueError):
    """An option or argument makes no sense. The command exits with 2."""


def describe(error: DynasError | OSError) -> str:
    """An error as a sentence. The system's own errors, such as a full disk, name their file."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return str(error)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names nearest to a mistyped one, or nothing.

    >>> suggest("bfsg", ["BFGS", "PSO"])
    ' Did you mean BFGS?'
    """
    by_folded = {name.casefold(): name for name in known}
    folded = word.casefold().strip("*")
    near = [name for name in by_folded if folded and folded in name][:5]
    near = near or difflib.get_close_matches(folded, by_folded, n=5, cutoff=0.5)
    return f" Did you mean {', '.join(by_folded[name] for name in near)}?" if near else ""


def missing_extra(error: ModuleNotFoundError) -> DynasError:
    """How to install the extra that a missing module belongs to. Any other missing module is raised again."""
    module = (error.name or "").partition(".")[0]
    if module in ("dask", "distributed"):
        extra = "cluster"
    elif module in _LIVE_MODULES:
        extra = "live"
    else:
        raise error
    return DynasError(
        f"This needs the extra '{extra}' ({module} is not installed). In a clone of dynas-bounds, "
        f'run: pip install ".[{extra}]"'
    )
