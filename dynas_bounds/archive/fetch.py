"""`fetch`: bring the store up to date with the archive's catalogue."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import polars as pl
from filelock import FileLock

from dynas_bounds.archive import catalogue, limits
from dynas_bounds.archive.catalogue import Item
from dynas_bounds.archive.download import POLL_SECONDS, Client, verify
from dynas_bounds.archive.ingest import Ingested, Result, Tally, read_entry, sha256_of
from dynas_bounds.archive.readers import readers_for
from dynas_bounds.data.entries import Algorithm, Entry
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.helpers import Helpers
from dynas_bounds.data.store import NameTakenError, Store
from dynas_bounds.data.suite import BBOB, BOXED, SUITES, is_coco, usual_spelling
from dynas_bounds.data.threads import cores
from dynas_bounds.data.wording import series

DEFAULT_URLS = (
    "https://numbbo.github.io/data-archive/data-archive/{suite}",
    "https://raw.githubusercontent.com/numbbo/data-archive/gh-pages/data-archive/{suite}",
)
DOWNLOADS = 6
_TYPICAL_SIZE = 10**7

Mirror = str | Path


def _mirror(url: StrPath) -> Mirror:
    text = str(url).removesuffix(catalogue.FILE_NAME)
    if text.lower().startswith(("http://", "https://")):
        return text.rstrip("/")
    return Path(url2pathname(urlsplit(text).path) if text.startswith("file://") else text).expanduser()


def _store(home: StrPath | None, suite: str | None, url: StrPath | None) -> Store:
    """Without `suite`, a mirror's folder that is named after one tells it."""
    if suite is None:
        folder = usual_spelling(Path(_mirror(url)).name) if url else ""
        suite = folder if is_coco(folder) else BBOB.name
    store = Store(home, suite)
    if not is_coco(store.suite_name):
        raise UsageError(f"The archive has {series(filter(is_coco, SUITES))}, but no suite {store.suite_name}.")
    return store


def _mirrors(url: StrPath | None, suite: str) -> list[Mirror]:
    """An address may be that of a suite's folder, or of the folder that holds those."""
    folders = [suite, "sbox-cost"] if suite == BOXED.name else [suite]
    if not url:
        return [address.format(suite=folder) for folder in folders for address in DEFAULT_URLS]
    mirror = _mirror(url)
    named = usual_spelling(Path(mirror).name)
    if named == suite:
        return [mirror]
    if is_coco(named):
        raise UsageError(f"{mirror} is the folder of {named}, not of {suite}.")
    return [mirror, *(mirror / folder if isinstance(mirror, Path) else f"{mirror}/{folder}" for folder in folders)]


def _read_catalogue(mirrors: Sequence[Mirror], client: Client) -> tuple[list[Item], list[Mirror]]:
    """The first catalogue that can be had, and the mirrors from that one on."""
    errors = []
    most = limits.CATALOGUE.most * limits.CATALOGUE.unit + 1
    for index, mirror in enumerate(mirrors):
        where = f"{mirror}/{catalogue.FILE_NAME}"
        try:
            if isinstance(mirror, str):
                data = client.read(where, most)
            elif Path(where).is_file():
                with Path(where).open("rb") as file:
                    data = file.read(most)
            else:
                raise DynasError(f"There is no {where}.")
            return catalogue.parse(data, where), list(mirrors[index:])
        except DynasError as error:
            errors.append(str(error))
    advice = "--url takes the web address or local folder that holds the catalogue."
    raise DynasError("\n  ".join(["The catalogue cannot be had.", *errors, advice]))


@dataclass(frozen=True)
class FetchPlan:
    """The chosen entries, each `new`, `changed`, `moved`, `stored`, or `absent` from a local folder."""

    items: dict[Item, str]
    mirrors: Sequence[Mirror]
    moved_from: dict[Item, Entry] = field(repr=False)

    @property
    def downloads(self) -> list[Item]:
        return [item for item, status in self.items.items() if status in ("new", "changed")]

    def frame(self) -> pl.DataFrame:
        rows = [(i.name, i.year, i.size and i.size / 1e6, status, i.path) for i, status in self.items.items()]
        schema = {
            "algorithm": pl.String,
            "year": pl.Int64,
            "mb": pl.Float64,
            "status": pl.String,
            "path": pl.String,
        }
        return pl.DataFrame(rows, schema=schema, orient="row")


def _plan(
    patterns: str | Iterable[str], url: StrPath | None, until_year: int | None, store: Store, client: Client
) -> FetchPlan:
    patterns = [patterns] if isinstance(patterns, str) else list(patterns)
    items, mirrors = _read_catalogue(_mirrors(url, store.suite_name), client)
    mirrors = mirrors[:1] if url else mirrors
    stored = {e.name: e for e in store.each_entry(damaged=[]) if e.summary.source == "archive"}
    listed = {item.name: item.sha256 for item in items}
    # An entry whose name has left the catalogue may be there under another.
    renamed = {e.summary.sha256: e for name, e in stored.items() if name not in listed}
    statuses, moved_from = {}, {}
    for item in catalogue.select(items, patterns, until_year):
        entry = stored.get(item.name) or renamed.pop(item.sha256, None)
        if entry and entry.summary.sha256 == item.sha256:
            statuses[item] = "stored" if entry.summary.origin == item.path else "moved"
            moved_from[item] = entry
        elif isinstance(mirrors[0], Path) and not patterns and _absent(mirrors[0], item):
            statuses[item] = "absent"  # cocopp's cache lists the whole archive but holds only what was used.
        else:
            statuses[item] = "changed" if entry else "new"
    return FetchPlan(statuses, mirrors, moved_from)


def _absent(folder: Path, item: Item) -> bool:
    try:
        item.check()
    except DynasError:
        return False
    return not (folder / item.path).exists()


def list_catalogue(
    patterns: str | Iterable[str] = (),
    *,
    suite: str | None = None,
    url: StrPath | None = None,
    until_year: int | None = None,
    home: StrPath | None = None,
    timeout: float = 30,
) -> pl.DataFrame:
    """The entries that `fetch` would consider, with their size and status. Only the catalogue is read."""
    return _plan(patterns, url, until_year, _store(home, suite, url), Client(timeout)).frame()


@dataclass
class _Fetcher:
    plan: FetchPlan
    store: Store
    client: Client
    on_progress: Callable[[float, float], None]
    readers: Helpers
    reading: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(cores()))
    shares: dict[Item, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.shares = dict.fromkeys(self.plan.downloads, 0.0)
        self.total = sum(item.size or _TYPICAL_SIZE for item in self.shares)

    def advance(self, item: Item, size: float) -> None:
        self.shares[item] = min(size, item.size or _TYPICAL_SIZE)
        self.on_progress(sum(self.shares.values()), self.total)

    def obtain(self, item: Item, part: Path) -> Path:
        errors = []
        for mirror in self.plan.mirrors:
            try:
                if isinstance(mirror, Path):
                    verify(sha256_of(mirror / item.path), item.sha256, str(mirror / item.path))
                    return mirror / item.path
                url = f"{mirror}/{quote(item.path)}"
                self.client.download(url, part, item.sha256, lambda size: self.advance(item, size))
                return part
            except DynasError as error:
                errors.append(str(error))
        raise DynasError(" ".join(errors))

    def keep(self, item: Item, algorithm: Algorithm) -> str:
        algorithm = replace(
            algorithm, name=item.name, source="archive", year=item.year, origin=item.path, sha256=item.sha256
        )
        try:
            return self.store.put(algorithm, replace=self.plan.items[item] == "changed")
        except NameTakenError:
            raise DynasError(
                f"Your own data is stored under the name {item.name}. Remove it, or add it under another --name."
            ) from None

    def take(self, item: Item) -> list[Ingested]:
        item.check()
        if entry := self.plan.moved_from.get(item):
            algorithm = replace(entry.summary, data=entry.timed_runs()) if entry.has_runs else entry.summary
            self.keep(item, algorithm)
            if entry.name != item.name:
                self.store.delete([entry.path])
            return [Ingested.of(replace(algorithm, name=item.name), "moved", self.store.suite_name)]
        # Named by hash and entry, so that no path from a catalogue is ever written to.
        part = self.store.home / "downloads" / f"{item.sha256}-{self.store.path_of(item.name).stem[-12:]}.part"
        try:
            path = self.obtain(item, part)
            with self.reading:
                self.client.check_stop()
                algorithm = self.readers.run(partial(read_entry, path, item.name, self.store.suite_name))
            outcome = self.keep(item, algorithm)
            part.unlink(missing_ok=True)
        finally:
            self.advance(item, float("inf"))
        return [Ingested.of(algorithm, outcome, self.store.suite_name)]

    def take_all(self, tally: Tally) -> None:
        due = [item for item, status in self.plan.items.items() if status not in ("stored", "absent")]
        pool = ThreadPoolExecutor(DOWNLOADS)
        try:
            work = {pool.submit(self.take, item): item for item in due}
            while work:
                # On Windows, a wait without a time-out is deaf to Ctrl-C.
                for done in wait(work, POLL_SECONDS, FIRST_COMPLETED).done:
                    tally.record(work.pop(done).path, done.result)
        finally:
            self.client.stop.set()
            pool.shutdown(cancel_futures=True)


def fetch(
    patterns: str | Iterable[str] = (),
    *,
    suite: str | None = None,
    url: StrPath | None = None,
    until_year: int | None = None,
    home: StrPath | None = None,
    timeout: float = 30,
    on_plan: Callable[[FetchPlan], None] | None = None,
    on_progress: Callable[[float, float], None] | None = None,
    on_result: Callable[[Result], None] | None = None,
) -> list[Result]:
    """Download and store a suite's entries that match a pattern (by default all) and are new or changed.

    One bad entry does not stop the rest: `IngestError` comes last. The callbacks hear of the plan before any
    download, of bytes done and due, and of each entry.
    """
    store, client, tally = _store(home, suite, url), Client(timeout), Tally(on_result)
    (store.home / "downloads").mkdir(parents=True, exist_ok=True)
    # A second fetch waits here, and then finds the work done.
    with FileLock(store.home / "fetch.lock"):
        plan = _plan(patterns, url, until_year, store, client)
        if on_plan:
            on_plan(plan)
        with readers_for(len(plan.downloads)) as readers:
            _Fetcher(plan, store, client, on_progress or (lambda done, total: None), readers).take_all(tally)
    return tally.close()
