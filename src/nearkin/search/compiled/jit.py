"""How kernels are compiled, cached and announced."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

# Kernels allocate nothing, so they skip reference counting. There is no fastmath: infinities
# matter here, and so does the order of a sum.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba tests each signed index for being negative, which hot loops avoid by indexing unsigned.
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


@cache
def _fingerprint() -> str:
    """Numba watches only a kernel's own file, but kernels inline code from the files beside it."""
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())  # type: ignore[attr-defined]
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:8]


class _KernelCache(FunctionCache):
    """Loads without first readying Numba's compiler, which takes 0.2 s and imports SciPy.

    Only code that counts references would need that done, and a kernel that cannot be read is
    compiled in the usual way. Numba has no public way to ask for this, so a test watches over it.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return self._load_overload(signature, context)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    function.__qualname__ += f"_{_fingerprint()}"
    compiled = numba.njit(**_OPTIONS)(function)  # type: ignore[call-overload]
    # Numba tries the package's folder, then the user's cache. With neither, each run compiles.
    with suppress(RuntimeError):
        compiled._cache = _KernelCache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call: it has no entry point for Python."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return numba.njit(**options)(function)  # type: ignore[call-overload]


class _Announcer(event.Listener):
    announced = False

    def on_start(self, compiling: event.Event) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("nearkin.")
        if ours and not self.announced and sys.stderr and sys.stderr.isatty():
            self.announced = True
            print("nearkin: compiling the search for this processor (once)...", file=sys.stderr)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
