"""HTTP with time-outs, bounded retries and resumed transfers. No other module uses the network."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import requests
import urllib3
from requests.adapters import HTTPAdapter

from dynas_bounds.archive import limits
from dynas_bounds.archive.ingest import sha256_of
from dynas_bounds.data.errors import DynasError, UsageError

_CHUNK = 2**20
MOST_TIMEOUT = 3600
POLL_SECONDS = 0.05


class TransferError(DynasError):
    """A transfer broke off, so another try can resume it."""


def _cause(error: BaseException) -> str:
    """The innermost reason, without the layers that requests and urllib3 wrap around it."""
    while inner := getattr(error, "reason", None) or error.__cause__ or error.__context__:
        if not isinstance(inner, BaseException):
            break
        error = inner
    return str(getattr(error, "strerror", None) or error)


@dataclass(frozen=True)
class Client:
    """`timeout` is the longest silence in seconds. Waits between tries double from `backoff` seconds.

    Once `stop` is set, every transfer ends in `CancelledError`, and writes nothing more.
    """

    timeout: float = 30
    retries: int = 3
    backoff: float = 0.5
    stop: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= MOST_TIMEOUT:
            raise UsageError(f"--timeout is more than 0 and at most {MOST_TIMEOUT} seconds.")

    def check_stop(self) -> None:
        if self.stop.is_set():
            raise CancelledError

    def _until_stopped(self, attempt: Callable[[], None]) -> None:
        """Nothing can wake a thread that waits for a silent server, so that is left to one that can be abandoned."""
        outcome: Future[None] = Future()

        def run() -> None:
            try:
                attempt()
            except Exception as error:
                outcome.set_exception(error)
            else:
                outcome.set_result(None)

        self.check_stop()
        threading.Thread(target=run, daemon=True).start()
        while wait([outcome], POLL_SECONDS).not_done:
            self.check_stop()
        outcome.result()

    @contextmanager
    def _get(self, url: str, start: int = 0) -> Iterator[requests.Response]:
        retry = urllib3.Retry(
            self.retries,
            backoff_factor=self.backoff,
            status_forcelist=(429, 500, 502, 503, 504),
            raise_on_status=False,
            retry_after_max=60,
        )
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            try:
                response = session.get(url, headers=headers, timeout=self.timeout, stream=True)
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                raise DynasError(f"{url} cannot be reached ({_cause(error)}).") from error
            with response:
                self.check_stop()
                if not response.ok and not (start and response.status_code == 416):
                    raise DynasError(f"{url} answers {response.status_code} {response.reason}.")
                try:
                    yield response
                except urllib3.exceptions.HTTPError as error:
                    raise TransferError(f"The transfer of {url} broke off ({_cause(error)}).") from error

    def _persist(self, attempt: Callable[[], None]) -> None:
        """urllib3 retries until the headers come; a body that breaks off is ours to retry."""
        for tries in range(self.retries + 1):
            try:
                return self._until_stopped(attempt)
            except TransferError:
                if tries == self.retries or self.stop.wait(self.backoff * 2**tries):
                    raise
        return None

    def read(self, url: str, most: int) -> bytes:
        """At most `most` bytes of a small file."""
        data = b""

        def attempt() -> None:
            nonlocal data
            with self._get(url) as response:
                data = b""
                while len(data) < most and (chunk := response.raw.read(_CHUNK, decode_content=True)):
                    data += chunk

        self._persist(attempt)
        return data

    def download(self, url: str, part: Path, sha256: str, on_size: Callable[[int], None]) -> None:
        """Complete the file `part`, from where an earlier try left it, and verify it."""
        resumed, digest = False, hashlib.sha256()

        def attempt() -> None:
            nonlocal resumed, digest
            size = part.stat().st_size if part.exists() else 0
            with self._get(url, size) as response:
                resumed = response.status_code in (206, 416)
                if response.status_code == 416:  # Nothing is left to send.
                    return
                if not resumed:
                    size = 0
                limits.DOWNLOAD.check(size + (response.raw.length_remaining or 0), url)
                digest = hashlib.sha256()
                with part.open("ab" if resumed else "wb") as file:
                    # Not decoded: some servers declare a .tgz as gzip-encoded, and the hash is of the .tgz.
                    while chunk := response.raw.read1(_CHUNK, decode_content=False):
                        self.check_stop()
                        size += file.write(chunk)
                        file.flush()
                        digest.update(chunk)
                        limits.DOWNLOAD.check(size, url)
                        on_size(size)

        def hash_when_complete() -> str:
            self._persist(attempt)
            return sha256_of(part) if resumed else digest.hexdigest()

        actual = hash_when_complete()
        if resumed and actual != sha256:
            # The part from before may have been the bad one, so start once more from nothing.
            part.unlink()
            actual = hash_when_complete()
        try:
            verify(actual, sha256, url)
        except DynasError:
            part.unlink()
            raise


def verify(actual: str, sha256: str, where: str) -> None:
    if actual != sha256:
        raise DynasError(
            f"{where} has the sha256 {actual}, but the catalogue gives {sha256}. "
            "The file is damaged, or has changed since the catalogue was made."
        )
