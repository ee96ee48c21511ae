"""HTTP downloads that retry and resume, cached in the user's cache directory."""

import fcntl
import hashlib
import re
import time
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests

from compoundry.errors import InputError
from compoundry.io.cache import get_cache_directory
from compoundry.io.checksums import compute_file_checksum
from compoundry.utils.progress import Progress

_TIMEOUT_SECONDS = 60  # for connecting and for each read
#: The delay before each retry. An attempt that gets further than all earlier ones restarts the sequence.
RETRY_DELAYS_SECONDS = (0.5, 2, 5, 15)
_CHUNK_BYTES = 1 << 16
_CACHE_KEY_LENGTH = 16
_MAX_FILE_NAME_LENGTH = 150
_TRANSIENT_CLIENT_ERRORS = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS}


def fetch(url: str, sha256: str | None) -> tuple[Path, str]:
    """Download `url` unless it is already cached.

    An interrupted transfer is resumed, also by a later process, if the server supports range requests.

    Parameters
    ----------
    url : str
        An http or https URL.
    sha256 : str or None
        The expected checksum in hexadecimal, or None to skip verification.

    Returns
    -------
    path : pathlib.Path
        The cached file.
    sha256 : str
        Its checksum.

    Raises
    ------
    InputError
        If an argument is malformed, the download fails or the checksum differs.
    """
    if not re.match("https?://", url):
        raise InputError("the URL must start with https:// or http://.", url)
    if sha256 is not None and not re.fullmatch("[0-9a-f]{64}", sha256 := sha256.lower()):
        raise InputError(f"`sha256` must be 64 hexadecimal digits, not {sha256!r}.", url)
    cache_directory = get_cache_directory()
    # The key includes `sha256`, so configs with different checksums for one URL use separate cache entries.
    cache_key = hashlib.sha256(f"{url} {sha256}".encode()).hexdigest()[:_CACHE_KEY_LENGTH]
    path = cache_directory.absolute() / cache_key / _derive_file_name(url)
    try:
        if checksum := _verify_cached_file(path, sha256):
            return path, checksum
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_name(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Another process may have finished the download while this one waited for the lock.
            return path, _verify_cached_file(path, sha256) or _download_file(url, sha256, path)
    except OSError as error:
        advice = (
            f"Check the URL, the network and the cache ({cache_directory}), or give the path of a local copy."
        )
        raise InputError(f"could not be downloaded ({error}). {advice}", url) from error


def _derive_file_name(url: str) -> str:
    last_segment = unquote(urlsplit(url).path.rpartition("/")[2])
    safe_name = re.sub(r"[^\w.-]", "_", last_segment, flags=re.ASCII)
    return safe_name[-_MAX_FILE_NAME_LENGTH:].strip(".") or "download"


def _verify_cached_file(path: Path, sha256: str | None) -> str | None:
    """Return the checksum of `path`, or None if it is missing or differs from `sha256`."""
    checksum = compute_file_checksum(path) if path.exists() else None
    return checksum if sha256 in (None, checksum) else None


def _download_file(url: str, sha256: str | None, path: Path) -> str:
    """Download `url` to `path`, and return the checksum."""
    partial_path, validator_path = path.with_name(".partial"), path.with_name(".validator")
    partial_path.touch()
    failure_count, max_size = 0, partial_path.stat().st_size
    while True:
        try:
            _append_remaining_bytes(url, partial_path, validator_path, is_pinned=sha256 is not None)
            break
        except requests.RequestException as error:
            if (size := partial_path.stat().st_size) > max_size:
                failure_count, max_size = 0, size
            if failure_count == len(RETRY_DELAYS_SECONDS) or not _is_transient(error):
                raise
            time.sleep(RETRY_DELAYS_SECONDS[failure_count])
            failure_count += 1
    validator_path.unlink()
    checksum = compute_file_checksum(partial_path)
    if sha256 not in (None, checksum):
        partial_path.unlink()
        raise InputError(f"its sha256 is {checksum}, not {sha256}. Check the URL and its `sha256`.", url)
    partial_path.replace(path)
    return checksum


def _is_transient(error: requests.RequestException) -> bool:
    if error.response is None:
        return not isinstance(error, ValueError)  # A malformed URL.
    status = error.response.status_code
    return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _TRANSIENT_CLIENT_ERRORS


def _append_remaining_bytes(url: str, partial_path: Path, validator_path: Path, is_pinned: bool) -> None:
    """Make one request for the bytes that `partial_path` lacks.

    Two versions of a file must never be joined. So a transfer is resumed only if the server can confirm the
    version by the ETag or date in `validator_path`, or if a pinned checksum will verify the result.
    """
    validator = validator_path.read_text() if validator_path.exists() else ""
    offset = partial_path.stat().st_size if validator or is_pinned else 0
    headers = {"Accept-Encoding": "identity"}
    if offset:
        headers["Range"] = f"bytes={offset}-"
        headers |= {"If-Range": validator} if validator else {}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        is_resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        has_wrong_range = is_resumed and not response.headers.get("Content-Range", "").startswith(
            f"bytes {offset}-"
        )
        if has_wrong_range or response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            partial_path.write_bytes(b"")
            raise requests.ConnectionError(f"the server did not resume at byte {offset:,}")
        response.raise_for_status()
        progress = Progress(
            f"download of {_derive_file_name(url)}", int(response.headers.get("Content-Length", 0))
        )
        with partial_path.open("ab" if is_resumed else "wb") as file:
            if not is_resumed:
                validator_path.write_text(_get_validator(response))
            validator_path.touch()
            for chunk in response.iter_content(_CHUNK_BYTES):
                file.write(chunk)
                progress.advance(len(chunk))


def _get_validator(response: requests.Response) -> str:
    """Return the value for a later If-Range header, or an empty string if resuming would be unsafe."""
    if response.headers.get("Content-Encoding", "identity") != "identity":
        return ""  # Offsets count encoded bytes, and the file holds decoded ones.
    etag = response.headers.get("ETag", "")
    return etag if etag.startswith('"') else response.headers.get("Last-Modified", "")
