"""Real solvers, policies and experiments. All but `minimize` and `Optimizer` need the extra `live`.

Names load on first use, so that reports can read stored results without it. `__init__.pyi` lists them.
"""

import lazy_loader

from dynas_bounds.data.errors import missing_extra

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    try:
        return _load(name)
    except ModuleNotFoundError as error:
        raise missing_extra(error) from error
