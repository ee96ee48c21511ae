"""Compilation of numba kernels, with an on-disk cache that is safe for concurrent jobs."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba.extending
from numba.core.caching import FunctionCache, IndexDataCacheFile

# numba's own annotation makes type checkers expect one argument too many.
intrinsic: Callable[[Any], Any] = numba.extending.intrinsic

_DIGEST_LENGTH = 20


@cache
def _compute_source_checksum(module_name: str) -> str:
    """Hash a module and, recursively, its project imports, because numba inlines their code and constants."""
    source = Path(str(sys.modules[module_name].__file__)).read_text(encoding="utf-8")
    imported_modules = re.findall(r"^from (compoundry\S*) import", source, re.MULTILINE)
    import_checksums = [_compute_source_checksum(name) for name in imported_modules if name in sys.modules]
    return hashlib.sha256("".join([source, *import_checksums]).encode()).hexdigest()


class _ContentAddressedCacheFile(IndexDataCacheFile):
    """Cache storage that names each file by a hash of the signature, source checksum and numba version.

    numba's default numbers the files in a shared index, so concurrent jobs can load the wrong machine code.
    """

    def _build_file_name(self, key: Any) -> str:
        cache_key = repr((key, self._source_stamp, self._version))
        digest = hashlib.sha256(cache_key.encode()).hexdigest()[:_DIGEST_LENGTH]
        return f"{Path(self._index_name).stem}.{digest}.nbc"

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            return self._load_data(self._build_file_name(key))

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):
            self._save_data(self._build_file_name(key), data)


def compile_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile `function` on first use, without the GIL and without bounds checks.

    The machine code is cached in the first writable directory among NUMBA_CACHE_DIR, the source's
    ``__pycache__`` and the user's cache directory. If none is writable, it is not cached.
    """
    dispatcher: Any = numba.njit(function, nogil=True, **options)
    try:
        function_cache = FunctionCache(function)
    except RuntimeError:  # No cache directory is writable, as in some containers.
        return dispatcher
    checksum = _compute_source_checksum(function.__module__)
    function_cache._cache_file = _ContentAddressedCacheFile(
        function_cache.cache_path, function_cache._impl.filename_base, checksum
    )
    dispatcher._cache = function_cache
    return dispatcher


def compile_inner_kernel(function: Callable[..., Any]) -> Any:
    """Compile a kernel that allocates no array. Its array views then cost no atomic reference counts."""
    return compile_kernel(function, _nrt=False, forceinline=True)
