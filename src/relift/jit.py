"""The decorators for every Numba kernel, and the cache that keeps compiled kernels on disk.

Numba's own cache watches one file, so a kernel keeps old copies of the kernels and constants that
it takes from other files. Ours is keyed on the name and text of the kernel's module, and on the
text of every module with kernels that it imports. A constant that kernels share must therefore
live in a module with kernels.

This rests on private parts of Numba, so pyproject.toml allows no newer Numba than CI tests.
"""

import hashlib
import logging
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numba
from filelock import FileLock
from numba.core import caching, compiler, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.misc.appdirs import AppDirs

from relift.errors import ReliftError
from relift.files import write_atomically

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from relift\.([\w.]+) import", re.MULTILINE)
_KERNEL = re.compile(r"^@(\w+_)?kernel\b", re.MULTILINE)

_PLAIN = {"error_model": "numpy", "no_cfunc_wrapper": True}
_LEAN = _PLAIN | {"_nrt": False, "forceinline": True}
_INNER = _LEAN | {"no_cpython_wrapper": True}
_SUMMING = _LEAN | {"fastmath": {"reassoc"}}


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the result in the user's cache folder."""
    return _compile(function, _PLAIN)


def lean_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns arrays, and so need not count references to them.

    It is also inlined into the kernels that call it. In a branchy inner loop, counting references
    and passing tuples of arrays can each cost ten times the work itself.
    """
    return _compile(function, _LEAN)


def inner_kernel(function: Function) -> Function:
    """A lean kernel that only kernels call. It compiles faster for having no Python wrapper."""
    return _compile(function, _INNER)


def summing_kernel(function: Function) -> Function:
    """A lean kernel whose sums may be taken in any order, so that they are vectorised."""
    return _compile(function, _SUMMING)


def _compile(function: Function, options: dict[str, object]) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = _KernelCache(function)
    dispatcher.compile = partial(_compile_in_turn, dispatcher.compile, dispatcher._cache.lock)
    return dispatcher


def _compile_in_turn(compile_now: Callable[[Any], Any], lock: Path, signature: Any) -> Any:
    """Let one process compile a kernel, while any others wait and then load it from the cache."""
    with global_compiler_lock, ExitStack() as held:
        with suppress(OSError):
            held.enter_context(FileLock(lock))
        # Numba would otherwise compile again for each constant that a caller passes.
        return compile_now(tuple(map(numba.types.unliteral, signature)))


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """One file for each signature of a kernel: a checksum on the first line, then compiled code.

    A file that is missing or damaged is compiled and written again. Where the folder cannot be
    written, each process compiles for itself.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        root = numba.config.CACHE_DIR or AppDirs("relift", appauthor=False).user_cache_dir
        sources = _sources_hash(Path(function.__code__.co_filename))
        self._module = function.__module__
        folder = Path(root, f"numba-{numba.__version__}", f"{self._module}-{sources}")
        self.lock = folder / f"{function.__name__}-{function.__code__.co_firstlineno}.lock"

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # All that loading needs of `refresh`, which imports SciPy.
        path = self._file(signature, context.codegen())
        # Even a sound file fails to load, with any error, if a class that it names has moved.
        with suppress(Exception):
            checksum, _, code = path.read_bytes().partition(b"\n")
            if checksum.decode() == _hash(path.name.encode() + code):
                compiled = compiler.CompileResult._rebuild(context, *pickle.loads(code))
                if compiled.signature.args == signature:  # Two classes may share a name.
                    return compiled
        _announce(self._module)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        path = self._file(signature, compiled.codegen)
        code = serialize.dumps(compiled._reduce())
        with suppress(ReliftError):
            write_atomically(path, [_hash(path.name.encode() + code).encode(), b"\n", code])

    def _file(self, signature: Any, codegen: Any) -> Path:
        platform = sys.implementation.cache_tag, codegen.magic_tuple()
        options = _PLAIN, _LEAN, _INNER, _SUMMING, bool(numba.config.BOUNDSCHECK)
        key = repr(([*map(str, signature)], platform, options))
        return self.lock.with_suffix(f".{_hash(key.encode())}.kernel")


@cache
def _sources_hash(source: Path) -> str:
    """A hash of a module's text and of the modules with kernels that it imports."""
    text = source.read_text(encoding="utf-8")
    if not _KERNEL.search(text):
        return ""
    imported = [_PACKAGE / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(text)]
    parts = [text, *(_sources_hash(path) for path in imported if path.exists())]
    return _hash("".join(parts).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@cache
def _announce(module: str) -> None:
    logging.getLogger("relift").info("Compiling %s (first use only)", module)
