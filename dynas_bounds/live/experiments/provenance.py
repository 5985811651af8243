"""What a result depends on besides its settings: this package's code, library versions, and the processor."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

LIBRARIES = ("ioh", "modcma", "numpy", "scikit-learn", "scipy")

_PACKAGE = Path(__file__).parents[2]
_SOURCES = sorted(path for part in ("bounds", "data", "live") for path in (_PACKAGE / part).rglob("*.py"))
# Read on import, so that it stands for the code that runs, whatever is edited later.
_CODE = hashlib.sha256("".join(path.read_text("utf-8") for path in _SOURCES).encode()).hexdigest()[:12]


@cache
def library_versions() -> dict[str, str]:
    """The version of each library that can change a result. Ours ends in a hash of its source."""
    return {"dynas-bounds": f"{version('dynas-bounds')}+{_CODE}"} | {name: version(name) for name in LIBRARIES}


@cache
def machine() -> str:
    """What decides how this computer rounds: its system, and the routines that NumPy and BLAS chose for it."""
    vectors = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    kernels = sorted({pool["architecture"] for pool in threadpool_info() if "architecture" in pool})
    return " ".join([platform.system(), platform.machine(), "".join(platform.libc_ver()), *kernels, *vectors])
