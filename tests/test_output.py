import hashlib
import json
import os
import stat
from pathlib import Path

import pytest

from nbcore._support.output import (
    MANIFEST,
    BackupWarning,
    check_file,
    check_folder,
    printing_backups,
    writing_file,
    writing_folder,
)

pytestmark = pytest.mark.filterwarnings("error")


def write(folder, files, kind="report", **options):
    with writing_folder(folder, kind, **options) as stage:
        for name, text in files.items():
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text)


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_rerun_is_silent_and_removes_only_its_own_unchanged_leftovers(tmp_path):
    write(tmp_path, {"a.csv": "1", "old.csv": "1", "sub/old.csv": "1", "edited.csv": "1"})
    write(tmp_path, {"audit.csv": "1"}, kind="audit")
    (tmp_path / "edited.csv").write_text("hers")
    write(tmp_path, {"a.csv": "2"})
    assert held(tmp_path) == {"a.csv": "2", "edited.csv": "hers", "audit.csv": "1"}
    write(tmp_path, {"b.csv": "3"}, keep_earlier=True)
    assert {"a.csv", "b.csv"} < set(held(tmp_path))


def test_each_edit_gets_a_backup_of_its_own(tmp_path):
    for edit in ("first", "second"):
        (tmp_path / "index.html").write_text(edit)
        with pytest.warns(BackupWarning, match=r"index\.html as index\.backup-"):
            write(tmp_path, {"index.html": "ours"})
    assert held(tmp_path) == {
        "index.html": "ours",
        "index.backup-1.html": "first",
        "index.backup-2.html": "second",
    }


def test_the_same_bytes_need_no_backup_in_a_folder_without_a_manifest(tmp_path):
    (tmp_path / "a.csv").write_text("1")
    write(tmp_path, {"a.csv": "1"})
    assert held(tmp_path) == {"a.csv": "1"}


def test_links_and_folders_in_the_way_are_kept_and_not_followed(tmp_path):
    out, away = tmp_path / "out", tmp_path / "away"
    (out / "b").mkdir(parents=True)
    away.mkdir()
    (away / "c").write_text("hers")
    (out / "b" / "inner").write_text("his")
    (out / "a").symlink_to(away / "c")
    (out / "sub").symlink_to(away)
    with pytest.warns(BackupWarning):
        write(out, {"a": "1", "b": "2", "sub/c": "3"})
    assert held(away) == {"c": "hers"}
    assert (
        held(out).items() >= {"a": "1", "b": "2", "sub/c": "3", "b.backup-1/inner": "his"}.items()
    )


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    out, hers = tmp_path / "out", tmp_path / "hers"
    (out / "folder").mkdir(parents=True)
    hers.write_text("x")
    (out / "link").symlink_to(tmp_path)
    entry = {"kind": "report", "sha256": hashlib.sha256(b"x").hexdigest()}
    entries = dict.fromkeys(["../hers", str(hers), "link/hers"], entry)
    (out / MANIFEST).write_text(json.dumps(entries | {"folder": entry | {"sha256": None}}))
    write(out, {"a": "1"})
    assert hers.exists() and (out / "folder").exists()


@pytest.mark.parametrize("damage", [b"", b"\xff{", b"[1]", b'{"a": 1}', b'{"a": {}}', b"[" * 9999])
def test_with_a_damaged_manifest_nothing_counts_as_ours(tmp_path, damage):
    write(tmp_path, {"a": "1"})
    (tmp_path / MANIFEST).write_bytes(damage)
    with pytest.warns(BackupWarning):
        write(tmp_path, {"a": "2"})
    assert held(tmp_path) == {"a": "2", "a.backup-1": "1"}


@pytest.mark.parametrize("failing_move", range(7))
def test_a_failure_while_moving_leaves_the_folder_as_it_was(tmp_path, monkeypatch, failing_move):
    write(tmp_path, {"a": "1", "b": "1", "old": "1"})
    (tmp_path / "b").write_text("hers")
    before, replace, moves = held(tmp_path), Path.replace, iter(range(99))

    def flaky(source, target):
        if next(moves) == failing_move:
            raise OSError("disk full")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", flaky)
    with pytest.raises(OSError, match="disk full"):
        write(tmp_path, {"a": "2", "b": "2", "c": "2"})
    assert held(tmp_path) == before


def test_a_failure_while_writing_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), writing_folder(tmp_path, "report") as stage:
        (stage / "a").write_text("1")
        (stage / "b").write_text(str(1 / 0))
    assert not list(tmp_path.iterdir())


def test_an_unwritable_place_is_found_beforehand(tmp_path):
    (tmp_path / "file").touch()
    check_folder(tmp_path / "new" / "deep")
    with pytest.raises(OSError, match="file is not a folder"):
        check_folder(tmp_path / "file" / "out")
    with pytest.raises(OSError, match="cannot write in"):
        check_folder(tmp_path / ("long" * 99))
    with pytest.raises(OSError, match="it is a folder"):
        check_file(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_single_files_have_the_usual_mode_and_leave_each_other_alone(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("hers")
    for name in ("a.csv", "b.csv", "a.csv"):
        with printing_backups(), writing_file(tmp_path / name, "predict") as path:
            path.write_text("ours")
    assert held(tmp_path) == {"a.csv": "ours", "b.csv": "ours", "a.backup-1.csv": "hers"}
    assert capsys.readouterr().err.count("nbcore: kept") == 1
    assert len({stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}) == 1


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with writing_file(tmp_path / "pipe", "predict") as path:
        assert path == tmp_path / "pipe"
    assert path.is_fifo()


def test_an_input_is_neither_replaced_nor_removed(tmp_path):
    with writing_folder(tmp_path, "audit") as stage:
        (stage / "rows.csv").write_text("ours, and then read")
    inputs = [tmp_path / "rows.csv"]
    with pytest.raises(FileExistsError, match="would overwrite it"):
        check_folder(tmp_path, ["rows.csv"], inputs=inputs)
    with pytest.raises(FileExistsError), writing_folder(tmp_path, "audit", inputs=inputs) as stage:
        (stage / "rows.csv").write_text("new")
    with writing_folder(tmp_path, "audit", inputs=inputs) as stage:
        (stage / "other.csv").write_text("new")
    assert inputs[0].read_text() == "ours, and then read"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_rerun_keeps_a_private_file_private(tmp_path):
    write(tmp_path, {"a.csv": "1"})
    (tmp_path / "a.csv").chmod(0o600)
    write(tmp_path, {"a.csv": "2"})
    assert stat.S_IMODE((tmp_path / "a.csv").stat().st_mode) == 0o600


@pytest.mark.skipif(os.name == "nt", reason="there it takes a day")
def test_the_next_run_removes_what_a_killed_one_staged_but_spares_a_live_one(tmp_path):
    (tmp_path / ".nbcore-killed" / "new").mkdir(parents=True)
    (tmp_path / ".nbcore-killed" / "new" / "rows.csv").write_text("private")
    with writing_folder(tmp_path, "audit") as stage:
        (stage / "slow.csv").write_text("1")
        write(tmp_path, {"quick.csv": "2"})
    assert held(tmp_path) == {"slow.csv": "1", "quick.csv": "2"}
