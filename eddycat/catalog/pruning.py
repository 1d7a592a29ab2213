"""`prune`: the only thing that deletes from a catalog."""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.choosing import find_run, listing, with_needs
from eddycat.catalog.damage import ASIDE
from eddycat.catalog.database import fetch
from eddycat.catalog.schema import TABLES
from eddycat.files import PathLike

_BY_RUN = (*(table.name for table in TABLES), "moments", "models", "fields")
_DRAFT = re.compile(r"\.[0-9a-f]{32}\.(draft|claim|parsed)")
# Anything younger may belong to a job that is running.
_ABANDONED_SECONDS = 24 * 3600


def prune(
    catalog: PathLike, runs: Iterable[str] | str | None = None, *, dry_run: bool = False
) -> str:
    """Delete the finished runs that are not current or else, if any are named, just those `runs`.

    Whatever builds on a run goes with it, and so does what killed jobs left behind over a day ago.
    Returns an account of it. With `dry_run`, nothing is deleted.
    """
    cat = open(catalog)
    everything = cat.runs.all()
    unfinished = [run for run in everything if not cat.runs.is_finished(run)]
    if runs:
        named = {find_run(cat, run).id for run in ([runs] if isinstance(runs, str) else runs)}
        doomed = [run for run in everything if named & {r.id for r in with_needs(cat, [run])}]
    else:
        kept = with_needs(cat, [*cat.runs.current(), *unfinished])
        doomed = [run for run in everything if run not in kept]
    account = list(listing(cat, doomed))
    gone = {run.id for run in doomed} | _pruned_before(cat)
    paths = [*_files_of(cat.path, gone), *_leftovers(cat, gone)]
    size = sum(file.lstat().st_size for path in paths for file in (path, *path.rglob("*")))
    if not dry_run:
        for run in reversed(doomed):  # once the log has it, no view shows the run
            cat.runs.append(run, "pruned")
        for path in paths:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    if aside := sum(path.parent.name == ASIDE for path in paths):
        account.append(f"  {progress.count(aside, 'file')} in {ASIDE}/")
    verb = "Would delete" if dry_run else "Deleted"
    account.append(f"{verb} {progress.count(len(doomed), 'run')} and {size / 1e6:,.1f} MB.")
    if spared := [run.id for run in unfinished if run not in doomed]:
        account.append(f"Kept, since a job may be at work on them: {', '.join(spared)}.")
    return "\n".join(account)


def _pruned_before(catalog: Catalog) -> set[str]:
    """A `prune` that was killed may have left their files."""
    rows = fetch(catalog.path, "SELECT run FROM stored_run_log EXCEPT SELECT run FROM runs")
    return {row["run"] for row in rows if re.fullmatch("[0-9a-f]{12}", row["run"])}


def _files_of(root: Path, runs: set[str]) -> Iterator[Path]:
    folders = (root / name / run for name in _BY_RUN for run in sorted(runs))
    checkpoints = (root / "scratch" / f"{run}.safetensors" for run in sorted(runs))
    return (path for path in (*folders, *checkpoints) if _is_inside(path, root))


def _leftovers(catalog: Catalog, gone: set[str]) -> Iterator[Path]:
    root = catalog.path
    rows = fetch(root, "SELECT DISTINCT run, fingerprint FROM stored_snapshots")
    needed = {f"{row['fingerprint']}.npy" for row in rows if row["run"] not in gone}
    hidden = (path for depth in ("", "*/", "*/*/") for path in root.glob(f"{depth}.*"))
    candidates = [
        *(path for path in hidden if _DRAFT.fullmatch(path.name) and path.parent.name not in gone),
        *(path for path in root.glob("parsed/*.npy") if path.name not in needed),
        *root.glob(f"{ASIDE}/*"),
    ]
    before = time.time() - _ABANDONED_SECONDS
    return (path for path in candidates if _is_inside(path, root) and path.stat().st_mtime < before)


def _is_inside(path: Path, root: Path) -> bool:
    """No link is followed out of the catalog."""
    return path.exists() and path.resolve() == root / path.relative_to(root)
