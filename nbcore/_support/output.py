"""How every command writes its files: all of them or none, and never over someone's work.

Files are written to a staging folder and then moved into place. A hidden manifest in the folder
holds the checksum of each file that we wrote, which tells our untouched output from all else.
A command names the files that it read as `inputs`, and these are never replaced, moved or removed.
"""

import hashlib
import itertools
import json
import os
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

MANIFEST = ".nbcore-files.json"
_Path = str | os.PathLike[str]


class BackupWarning(UserWarning):
    """Files that were in the way have been kept under other names."""


def check_folder(folder: _Path, names: Iterable[str] = (), *, inputs: Iterable[_Path] = ()) -> None:
    """Raise an OSError if files could not be written in `folder`. Nothing is created.

    Before long work, pass the `names` that are known already, to hear now if one is an input.
    """
    folder = Path(folder)
    _spare(inputs, [folder / name for name in names])
    try:
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise NotADirectoryError(0, f"{nearest} is not a folder")
        with tempfile.TemporaryDirectory(prefix=".nbcore-", dir=nearest) as probe:
            for name in folder.relative_to(nearest).parts:  # a name may be too long, say
                Path(probe, name).mkdir(exist_ok=True)
    except OSError as error:
        raise type(error)(f"cannot write in {folder}: {error.strerror}") from None


def check_file(path: _Path, *, inputs: Iterable[_Path] = ()) -> None:
    """Raise an OSError if `path` could not be written, or is an input. Nothing is created."""
    path = Path(path)
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not _is_stream(path):
        _spare(inputs, [path])
        check_folder(_followed(path).parent)


@contextmanager
def writing_folder(
    folder: _Path, kind: str, *, keep_earlier: bool = False, inputs: Iterable[_Path] = ()
) -> Iterator[Path]:
    """Yield an empty folder to write in, whose files move into `folder` if the block succeeds.

    A file in their way that we did not write, or that has changed since, gets a backup name and
    a `BackupWarning`. Unchanged files from an earlier run of the same `kind` that are not written
    again are removed, unless `keep_earlier` is set. If one of the `inputs` is in the way, that is a
    FileExistsError, and nothing is written.
    """
    folder = Path(folder)
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(folder)
    with tempfile.TemporaryDirectory(prefix=".nbcore-", dir=folder) as scratch, _locked(scratch):
        stage = Path(scratch, "new")
        stage.mkdir()
        yield stage
        with _locked(folder):
            backups = _move_in(stage, folder, kind, keep_earlier, list(inputs))
    if backups:
        kept = ", ".join(f"{old} as {new.name}" for old, new in backups.items())
        message = f"kept files that you may have written or changed: {kept}"
        warnings.warn(message, BackupWarning, stacklevel=3)


@contextmanager
def writing_file(path: _Path, kind: str, *, inputs: Iterable[_Path] = ()) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` by the rules of `writing_folder`."""
    path = Path(path)
    check_file(path, inputs=inputs)
    if _is_stream(path):
        yield path
        return
    path = _followed(path)
    with writing_folder(path.parent, kind, keep_earlier=True) as stage:
        yield stage / path.name


@contextmanager
def printing_backups() -> Iterator[None]:
    """Show each `BackupWarning` as a command's plain line, whatever the warning filters say."""
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        if category is BackupWarning:
            print(f"nbcore: {message}", file=sys.stderr)
        else:
            show_others(message, category, *args, **kwargs)

    with warnings.catch_warnings(action="always", category=BackupWarning):
        warnings.showwarning = show
        yield


def _spare(inputs: Iterable[_Path], targets: list[Path]) -> None:
    for source in inputs:
        if any(_is_same(source, target) for target in targets):
            raise FileExistsError(
                f"{source}: the output would overwrite it; choose another place (--out)"
            )


def _is_same(source: _Path, target: Path) -> bool:
    """Tell whether two names lead to one file, be it by a link or in another case."""
    return os.path.isfile(source) and target.is_file() and target.samefile(source)


def _move_in(
    stage: Path, folder: Path, kind: str, keep_earlier: bool, inputs: list[_Path]
) -> dict[Path, Path]:
    """Move the staged files into the folder, or else leave it as it was. Return the backups."""
    files = sorted(path for path in stage.rglob("*") if path.is_file())
    new = {path.relative_to(stage).as_posix(): _checksum(path) for path in files}
    _spare(inputs, [folder / part for name in map(Path, new) for part in (name, *name.parents)])
    ours = {
        name: entry
        for name, entry in untouched(folder).items()
        if not any(_is_same(source, folder / name) for source in inputs)
    }
    for name in new:
        if (folder / name).is_file():
            with suppress(OSError):  # not every file system has modes
                shutil.copymode(folder / name, stage / name)
    backups: dict[Path, Path] = {}
    discarded = (stage.with_name(str(i)) for i in itertools.count())

    def move(source: Path, target: Path) -> None:
        source.replace(target)
        undo.callback(target.replace, source)

    def back_up(path: Path) -> None:
        names = (path.with_stem(f"{path.stem}.backup-{i}") for i in itertools.count(1))
        backups[path] = next(name for name in names if not os.path.lexists(name))
        move(path, backups[path])

    with ExitStack() as undo:
        for name, entry in list(ours.items()):
            if name in new or (entry["kind"] == kind and not keep_earlier):
                move(folder / name, next(discarded))
                del ours[name]
        for name, checksum in new.items():
            for parent in (folder / part for part in reversed(Path(name).parents[:-1])):
                if parent.is_symlink() or parent.is_file():
                    back_up(parent)
                parent.mkdir(exist_ok=True)
            target = folder / name
            if _checksum(target) == checksum:
                move(target, next(discarded))
            elif os.path.lexists(target):
                back_up(target)
            move(stage / name, target)
            ours[name] = {"kind": kind, "sha256": checksum}
        (stage / MANIFEST).write_text(json.dumps(ours, indent=1, sort_keys=True), "utf-8")
        if (folder / MANIFEST).is_dir():
            back_up(folder / MANIFEST)
        (stage / MANIFEST).replace(folder / MANIFEST)
        undo.pop_all()
    return backups


def disown(folder: Path, name: str) -> None:
    """Strike a file from the manifest, so that it is backed up like a user's own."""
    kept = {other: entry for other, entry in untouched(folder).items() if other != name}
    (folder / MANIFEST).write_text(json.dumps(kept), "utf-8")


def untouched(folder: Path) -> dict[str, dict[str, Any]]:
    """Return the manifest's entries for files that are in the folder, just as we wrote them."""
    inside = folder.resolve()
    try:
        return {
            name: {"kind": entry["kind"], "sha256": entry["sha256"]}
            for name, entry in json.loads((folder / MANIFEST).read_bytes()).items()
            if (inside / name).resolve() == inside / name  # no link, no ".."
            and (inside / name).is_relative_to(inside)
            and _checksum(inside / name) == str(entry["sha256"])
        }
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RuntimeError):
        return {}  # with no sound manifest, nothing counts as ours


def _checksum(path: Path) -> str | None:
    """Return the checksum of a plain file that can be read, and None for anything else."""
    if path.is_file() and not path.is_symlink():
        with suppress(OSError), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _remove_abandoned(folder: Path) -> None:
    """Remove the rows that a killed run had staged. A live run holds the lock on its own."""
    for stage in folder.glob(".nbcore-*/new"):
        with suppress(OSError), _locked(stage.parent, wait=False) as locked:
            if locked or time.time() - stage.stat().st_mtime > 24 * 3600:
                shutil.rmtree(stage.parent)


@contextmanager
def _locked(folder: _Path, wait: bool = True) -> Iterator[bool]:
    """Make runs that share a folder take turns, on systems that can lock one. Tell if it is so."""
    with ExitStack() as stack:
        locked = False
        with suppress(ImportError, OSError):
            import fcntl

            handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            locked = True
        yield locked


def _is_stream(path: Path) -> bool:
    """Tell whether this is a device or a pipe, which is written to and never replaced."""
    return path.is_char_device() or path.is_fifo()


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path)) if path.is_symlink() else path
