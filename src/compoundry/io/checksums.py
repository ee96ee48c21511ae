"""The sha256 checksums of files."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from compoundry.io.atomic import write_text_once


def compute_file_checksum(path: str | Path) -> str:
    """Read the file at `path`, and return its sha256 in hexadecimal."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def get_cached_checksum(path: str | Path, cache_directory: Path) -> str:
    """Return the sha256 of a file. It is read again after any write or replacement, whatever its mtime is."""
    status = os.stat(path)
    identity = (os.path.abspath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    cache_file = cache_directory / hashlib.sha256(ascii(identity).encode()).hexdigest()
    with suppress(OSError):
        return cache_file.read_text()
    checksum = compute_file_checksum(path)
    with suppress(OSError):  # An unwritable `cache_directory` only costs time.
        write_text_once(cache_file, checksum)
    return checksum
