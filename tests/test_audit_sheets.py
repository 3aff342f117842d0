"""The audit's loop as someone with a spreadsheet goes through it."""

import datetime
import html
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from nbcore import audit_labels
from nbcore.cli import main
from nbcore.report._page import Page

RELEASED = Path(__file__).parent / "released" / "audit_format_1"
OUT, N = Path("out/audit"), 120
RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(3, size=N)
CLASSES = np.array(["=cat", "dög", "<b>big, bird</b>"], dtype=object)
TRUE = pd.Series(CLASSES[CODES], [f"{i:04}" for i in RANDOM.permutation(N)])
PETS = pd.DataFrame(
    {
        "pet_id": TRUE.index,
        "kind": CLASSES[(CODES + (RANDOM.random(N) < 0.25)) % 3],
        "weight": (3 * CODES + RANDOM.normal(size=N) + 9).round(2),
        "seen": [f"2024-03-{1 + i % 28:02}" for i in range(N)],
        "note": ["two\nlines, =cat", "=1+1"] * (N // 2),
    }
)
PETS.loc[7, "kind"] = ""
OPTIONS = ["--target", "kind", "--drop", "note"]
DRAW = Page.figure


@pytest.fixture(autouse=True)
def pets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Page, "figure", lambda *_: None)
    PETS.to_csv("pets.csv", index=False)


@pytest.fixture
def audit(capsys):
    def run(*words, status=0):
        quick = ["--classifier", "sklearn.naive_bayes:GaussianNB", "--batch", "40", "-j", "1"]
        assert main(["audit", *map(str, words), *quick]) == status, capsys.readouterr().err
        return "".join(capsys.readouterr())

    return run


def cells(file):
    read = pd.read_excel if Path(file).suffix == ".xlsx" else pd.read_csv
    return read(file, dtype=str, keep_default_na=False)


def fill(file=OUT / "rows.xlsx", rows=40):
    """Type the true labels into a workbook, and return the pets that were checked."""
    book = openpyxl.load_workbook(file)
    header, *body = book.active.rows
    column = [cell.value for cell in header].index("pet_id")
    for row in body[:rows]:
        row[2].value, row[2].data_type = TRUE[row[column].value], "s"
    book.save(file)
    return {row[column].value for row in body[:rows]}


def checks(file=OUT / "rows.csv"):
    return set(cells(file).query("right_label != ''")["pet_id"])


def verdict(printed):
    return re.search(r"The measured share.*\n.*", printed)[0]


def corrected(checked):
    return PETS.assign(kind=np.where(PETS["pet_id"].isin(checked), TRUE, PETS["kind"]))


def test_two_rounds_in_one_folder(audit, monkeypatch):
    printed = audit("pets.csv", *OPTIONS)
    assert (
        "not measured" in printed
        and "range" not in printed
        and not re.search(r"%\||= \(--", printed)
    )
    assert {f.name for f in OUT.glob("[!.]*")} == {"audit.html", "rows.csv", "rows.xlsx"}
    book = openpyxl.load_workbook(OUT / "rows.xlsx")
    (rule,) = book.active.data_validations.dataValidation
    assert "C2" in rule and rule.formula1 == "choices!$A$1:$A$3"
    assert {row[0] for row in book["choices"].values} == {*CLASSES}

    first = fill(rows=30)
    assert "Of 30 checked rows" in audit(OUT / "rows.xlsx")
    second = fill()
    monkeypatch.setattr(Page, "figure", DRAW)
    assert "Of 70 checked rows" in audit("pets.csv", "--checked", OUT / "rows.xlsx")
    assert checks() == first | second
    expected = corrected(first | second).to_csv(index=False).encode()
    assert (OUT / "pets_corrected.csv").read_bytes() == expected
    page = (OUT / "audit.html").read_text("utf-8")
    assert "<b>big" not in page and "=</" not in page and "= (--" not in page
    assert 'href="rows.xlsx"' in page and "column 'kind'" in html.unescape(page)
    assert any(f"{pet} (line " in page for pet in first)


@pytest.mark.parametrize("file_is_there", [True, False])
def test_sorting_and_saving_as_csv_change_nothing(audit, file_is_there):
    audit("pets.csv", *OPTIONS)
    checked = fill()
    sheet = cells(OUT / "rows.xlsx").sort_values("pet_id")
    sheet["weight"] = sheet["weight"].str.replace(".", ",")
    text = sheet.rename(columns={"right_label": "Right label"}).to_csv(sep=";", index=False)
    Path("mine.csv").write_bytes(f"Checked in May\n{text}".encode("cp1252"))
    expected = verdict(audit("pets.csv", "--checked", OUT / "rows.xlsx", "--out", "a"))
    if not file_is_there:
        Path("pets.csv").unlink()
    assert verdict(audit("mine.csv", "--out", "b")) == expected
    assert verdict(audit("b/rows.csv", "--out", "c", "--seed", "3")) == expected
    copy = cells("c/pets_corrected.csv")
    assert copy["kind"].str.lstrip("'").tolist() == corrected(checked)["kind"].tolist()
    assert copy["pet_id"].tolist() == PETS["pet_id"].tolist()


def test_a_rerun_and_another_files_audit_lose_no_check(audit):
    audit("pets.csv", *OPTIONS)
    checked = fill()
    assert verdict(audit("pets.csv", *OPTIONS)) == verdict(audit("pets.csv", *OPTIONS))
    assert checks() == checks(OUT / "rows.xlsx") == checked
    (OUT / "rows.backup-1.xlsx").unlink()
    printed = audit(OUT / "pets_corrected.csv", *OPTIONS)
    assert "not measured" in printed and not checks() and (OUT / "pets_corrected.csv").exists()
    assert "rows.backup-1.csv" in printed and checks(OUT / "rows.backup-1.csv") == checked


def test_a_file_keeps_its_checks_when_another_was_audited_in_between(audit):
    audit("pets.csv", *OPTIONS)
    first = fill(rows=20)
    audit(OUT / "rows.xlsx")
    second = fill(rows=5)
    Path("other").mkdir()
    PETS[::-1].to_csv("other/pets.csv", index=False)
    assert "not measured" in audit("other/pets.csv", *OPTIONS)
    fill(rows=3)
    audit(OUT / "rows.xlsx")
    assert cells(OUT / "pets_corrected.backup-1.csv").equals(corrected(first).astype(str))
    audit("pets.csv", *OPTIONS)
    assert checks() == first | second
    assert cells(OUT / "pets_corrected.csv").equals(corrected(first | second).astype(str))


def test_a_sheet_finds_its_file_after_both_have_moved(audit, tmp_path):
    Path("before/data").mkdir(parents=True)
    Path("pets.csv").rename("before/data/pets.csv")
    audit("before/data/pets.csv", *OPTIONS, "--out", "before/audit")
    assert tmp_path.name not in Path("before/audit/rows.csv").read_text("utf-8")
    Path("before").rename("after")
    assert "not found" not in audit("after/audit/rows.xlsx")
    shutil.copy(OUT / "rows.xlsx", "saved elsewhere.xlsx")
    assert "not found" not in audit("saved elsewhere.xlsx", "--out", "b")


def test_checks_from_both_sheets_count_and_a_revision_is_told(audit):
    audit("pets.csv", *OPTIONS)
    fill(rows=10)
    sheet = cells(OUT / "rows.csv")
    sheet.loc[9:11, "right_label"] = ["dög" if TRUE[sheet["pet_id"][9]] != "dög" else "=cat"] * 3
    sheet.to_csv("other.csv", index=False)
    assert f"revises the check of line {sheet['line'][9]}" in audit("other.csv")
    assert checks() == set(sheet["pet_id"][:12])


def test_a_mistyped_label_and_other_data_are_refused(audit):
    audit("pets.csv", *OPTIONS)
    sheet = cells(OUT / "rows.csv").assign(right_label="")
    sheet.loc[4, "right_label"] = "dog"
    sheet.to_excel("mine.xlsx", index=False)
    said = f"row 6 (line {sheet['line'][4]} of the data): 'dog' is none of the classes"
    assert said in audit("mine.xlsx", status=2)
    PETS.assign(weight=PETS["weight"][::-1].to_numpy(), pet_id=TRUE.index[::-1]).to_csv(
        "b.csv", index=False
    )
    corrected(TRUE.index).to_csv("c.csv", index=False)
    for other in ("b.csv", "c.csv"):
        assert "as they are now" in audit(other, "--checked", OUT / "rows.csv", status=2)
    assert "no sheet of an audit" in audit("pets.csv", "--checked", "b.csv", status=2)


@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx"])
@pytest.mark.parametrize("columns", [["given"], ["fruit"], ["given", "fruit"]])
def test_a_label_edited_in_a_sheet_of_format_1_is_a_check(name, columns):
    sheet = cells(RELEASED / name)
    sheet.loc[0, columns], sheet.loc[10, columns] = "apple", "plum"
    (sheet.to_csv if name == "rows.csv" else sheet.to_excel)(name, index=False)
    if name == "rows.xlsx":  # pandas writes "=east" as a formula
        sheet.replace("=east", "'=east").to_excel(name, index=False)
    audit = audit_labels(RELEASED / "fruit.csv", GaussianNB(), checked=name)
    assert audit.checked.to_dict() == {35 - 2: "apple", 44 - 2: "plum"} and not audit.measured
    if len(columns) == 1:
        alone = audit_labels(name, GaussianNB())
        assert alone.checked.tolist() == ["apple", "plum"]
        assert alone.rows["given"].tolist() == audit.rows["given"].tolist()
        assert np.allclose(alone.rows["probability"], audit.rows["probability"])


@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx"])
def test_an_untouched_sheet_of_format_1_has_no_check(audit, name):
    printed = audit(RELEASED / name)
    assert "59 rows is not measured" in printed and "checked row" not in printed.split("guess")[0]
    assert list(cells(OUT / "rows.csv"))[-6:] == list(cells(RELEASED / "fruit.csv"))


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".tsv"])
def test_the_corrected_copy_keeps_its_format(suffix):
    frame = PETS[["weight"]].assign(seen=datetime.date(2024, 3, 1), kind=(CODES + 1) % 3)
    true = frame.assign(kind=np.where(np.arange(N) < 5, CODES, frame["kind"]))
    write, read = {
        ".xlsx": (lambda f, path: f.to_excel(path, index=False, startrow=2), pd.read_excel),
        ".parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
        ".tsv": (lambda f, path: f.to_csv(path, sep="\t", index=False), pd.read_table),
    }[suffix]
    write(frame, f"pets{suffix}"), write(true, f"true{suffix}")
    audit_labels(f"pets{suffix}", GaussianNB(), checked=true["kind"][:5]).write("out")
    pd.testing.assert_frame_equal(read(f"out/pets_corrected{suffix}"), read(f"true{suffix}"))


@pytest.mark.parametrize("index", [range(N), TRUE.index, [0] * N])
def test_a_frames_sheet_comes_back(index):
    data = PETS[["weight"]].set_axis(index), PETS["kind"].replace("", None).set_axis(index)
    audit_labels(data, GaussianNB()).write("out")
    sheet = cells("out/rows.csv")
    sheet.loc[:39, "right_label"] = sheet["suggested"]
    sheet.to_csv("mine.csv", index=False)
    audit = audit_labels(data, GaussianNB(), checked="mine.csv")
    assert audit.measured and audit.interval == audit_labels("mine.csv", GaussianNB()).interval


def test_a_large_tables_workbook_has_the_first_rows(audit, monkeypatch):
    monkeypatch.setattr("nbcore.audit._folder._WORKBOOK_CELLS", 100)
    audit("pets.csv", *OPTIONS)
    assert len(cells(OUT / "rows.xlsx")) == len(fill()) == 40
    shutil.copy(OUT / "rows.xlsx", "mine.xlsx")
    assert "Of 40 checked rows" in verdict(audit("mine.xlsx", "--out", "a"))
    Path("pets.csv").unlink()
    assert "only 40 of the 120 rows" in audit("mine.xlsx", status=2)


def test_the_audited_file_is_never_replaced(audit):
    shutil.copy("pets.csv", "rows.csv")
    assert "would overwrite it" in audit("rows.csv", *OPTIONS, "--out", ".", status=2)
    with pytest.raises(FileExistsError, match="would overwrite it"):
        audit_labels("rows.csv", GaussianNB(), target="kind").write(".")
    assert sorted(file.name for file in Path().iterdir()) == ["pets.csv", "rows.csv"]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_keeps_the_types_and_the_checks(audit, tmp_path):
    audit("pets.csv", *OPTIONS)
    fill()
    expected = verdict(audit(OUT / "rows.xlsx", "--out", "a"))
    office = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'lo').as_uri()}"]
    for kind, file in [("xlsx", "a/rows.xlsx"), ("csv", OUT / "rows.xlsx")]:
        subprocess.run([*office, "--convert-to", kind, "--outdir", "saved", file], check=True)
        assert verdict(audit(f"saved/rows.{kind}", "--out", kind)) == expected
    sheet = openpyxl.load_workbook("saved/rows.xlsx").active
    saved = pd.DataFrame(list(sheet.values)[1:], columns=next(sheet.values)).sort_values("line")
    assert saved["pet_id"].tolist() == PETS["pet_id"].tolist()
    assert saved["weight"].tolist() == PETS["weight"].tolist()
    assert saved["seen"].tolist() == pd.to_datetime(PETS["seen"]).tolist()
    assert saved["note"].tolist() == PETS["note"].tolist()
    assert [rule.type for rule in sheet.data_validations.dataValidation] == ["list"]
