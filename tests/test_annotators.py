import numpy as np
import pandas as pd
import pytest
from references import dawid_and_skene

from nbcore import audit_labels, combine_labels, load_dataset
from nbcore.cli import main
from nbcore.papers.annotators import stored

PEOPLE = ["p0", "p1", "p2", "p3", "p4"]


def crowd(n=120, skills=(0.9, 0.8, 0.7, 0.6, 0.3), share=0.8, seed=0):
    """Each annotator knows the class with their skill's chance, and else guesses."""
    random = np.random.RandomState(seed)
    true, shape = random.randint(3, size=n), (n, len(skills))
    codes = np.where(random.rand(*shape) < skills, true[:, None], random.randint(3, size=shape))
    names = np.array(["cat", "dog", "fox"], object)
    table = pd.DataFrame(names[codes]).add_prefix("p").where(random.rand(*shape) < share)
    return table, pd.Series(names[true])


def as_lines(table, beside=()):
    lines = table.rename_axis("item").reset_index()
    lines = lines.melt(["item", *beside], var_name="who", value_name="label")
    return lines.dropna().sort_values("item", kind="stable", ignore_index=True)


def features(true, signal=2.5):
    noise = np.random.RandomState(1).normal(size=(len(true), 3))
    return (signal * pd.get_dummies(true) + noise).round(2).set_axis(list("uvw"), axis=1)


def test_without_m_it_is_a_literal_dawid_and_skene():
    table, _ = crowd()
    belief, chance = dawid_and_skene(list(as_lines(table).itertuples(index=False)), 60)
    consensus = combine_labels(table, m=0)
    np.testing.assert_allclose(consensus.proba, pd.DataFrame(belief).T, atol=1e-3)
    for who in PEOPLE:
        matrix = consensus.confusion(who).stack()
        np.testing.assert_allclose(matrix, [chance[who, *cell] for cell in matrix.index], atol=1e-3)


def test_without_m_it_is_crowd_kits():
    # What crowd-kit 1.4.2 gave for this table, by DawidSkene(n_iter=300, tol=-1e9).
    labels = (
        "cdcddfcfccccfffcddddcdccdfcfcddfcdfdcfcffcdcccddfdcdcdffcddddfffcfdcdfcccccccccfcfdddcdd"
        "dcdfcdfcccdffdcddcffffdffcffcdff"
    )
    cat = [1.0, 0.0018, 0.9759, 0.0004, 0.0003, 0.0008, 1.0, 0.0038, 0.9835, 1.0, 1.0, 0.9613]
    errors = [[0.6895, 0.1115, 0.199], [0.0258, 0.9421, 0.0321], [0.2023, 0.1377, 0.66]]
    consensus = combine_labels(crowd()[0], m=0)
    assert "".join(consensus.labels.str[0]) == labels
    np.testing.assert_allclose(consensus.proba["cat"][:12], cat, atol=3e-4)
    np.testing.assert_allclose(consensus.confusion("p3"), errors, atol=3e-4)


def test_it_finds_whom_to_trust_and_beats_the_vote():
    skills = np.array([0.9, 0.7, 0.3, 0.2, 0.1])
    table, true = crowd(1000, skills)
    consensus = combine_labels(table)
    np.testing.assert_allclose(consensus.annotators["accuracy"], (1 + 2 * skills) / 3, atol=0.07)
    assert (consensus.labels == true).mean() > (
        consensus.votes.idxmax(axis=1) == true
    ).mean() + 0.05
    both = table[["p0", "p3"]].dropna()
    expected = [len(both), (both["p0"] != both["p3"]).mean()]
    assert consensus.pairs.loc["p0", "p3"].tolist() == pytest.approx(expected)


def test_both_shapes_any_order_and_an_array_agree():
    table, _ = crowd()
    proba, lines = combine_labels(table).proba, as_lines(table).sample(frac=1, random_state=0)
    lines = lines.assign(size=lines["item"] % 3, time=range(len(lines)))
    by_line = combine_labels(lines, item="item", annotator="who")
    np.testing.assert_allclose(by_line.proba.sort_index(), proba)
    np.testing.assert_allclose(combine_labels(table.to_numpy().tolist()).proba, proba)


def test_odd_annotators_and_rows_that_nobody_labelled():
    table, true = crowd()
    table = table.assign(once=None, always="dog", never=np.nan)
    table.loc[0, "once"], table.loc[1] = true[0], np.nan
    consensus = combine_labels(table)
    accuracy = consensus.annotators["accuracy"]
    assert 0.6 < accuracy["once"] < accuracy["p0"] and accuracy["always"] < 0.45
    assert np.isnan(accuracy["never"]) and consensus.labels.isna().tolist()[:3] == [0, 1, 0]
    np.testing.assert_allclose(consensus.proba.sum(axis=1), 1)
    np.testing.assert_allclose(consensus.confusion("once").sum(axis=1), 1)
    assert combine_labels([["a", "a"], ["a", None]]).labels.tolist() == ["a", "a"]


def test_lone_labels_stay_as_they_are():
    table, _ = crowd(share=1)
    lone = table.where(np.eye(5, dtype=bool)[np.arange(120) % 5])
    consensus = combine_labels(lone)
    assert consensus.labels.tolist() == lone.stack().dropna().tolist()
    assert consensus.annotators["accuracy"].isna().all() and consensus.pairs.empty
    lone[:6] = table[:6]
    assert (combine_labels(lone).labels == consensus.labels)[6:].mean() > 0.98


@pytest.mark.parametrize(
    ("columns", "classes"),
    [
        ([["cat", "dog", "cat"], ["Cat ", "DOG", "n/a"], ["cat", "dog", ""]], ["cat", "dog"]),
        ([[0, 1, 1], [0.0, 1.0, np.nan], ["0", "1", "?"]], [0, 1]),
        ([[True, False, True], ["TRUE", "false", None]], [False, True]),
        ([["y", "n", "y"], ["Y", "N", None]], ["n", "y"]),
        ([["AA", "Aa", "aa"], ["AA", "aa", "aa"]], ["AA", "Aa", "aa"]),
        ([["+", "-", "-"], ["+", "-", "+"]], ["+", "-"]),
    ],
)
def test_spellings(columns, classes):
    assert combine_labels(dict(enumerate(columns))).proba.columns.tolist() == classes


def test_features_help_and_useless_ones_are_ignored():
    table, true = crowd(200, (0.5, 0.5, 0.5), share=0.9)
    table.loc[0] = np.nan
    plain, helped = combine_labels(table), combine_labels(table, features(true)[::-1])
    assert (helped.labels == true).mean() > (plain.labels == true).mean() + 0.1
    assert pd.isna(helped.labels[0]) and helped.proba.loc[0].idxmax() == true[0]
    np.testing.assert_allclose(
        combine_labels(table, proba=helped.feature_proba).proba, helped.proba
    )
    assert combine_labels(table, features(true, 0)).proba.equals(plain.proba)


def test_bad_input_names_its_cause():
    table, true = crowd()
    lines, names = as_lines(table), {"item": "item", "annotator": "who"}
    for data, options, message in [
        (pd.concat([lines, lines[3:4]], ignore_index=True), names, "'0' more than once .index 3"),
        (lines.assign(who=lines["who"].mask(lines.index == 7)), names, "'who' is empty at index 7"),
        (lines, {"item": "item"}, "name both"),
        (lines, names | {"X": np.zeros((len(lines), 2))}, "one row for each of the 120 items"),
        (lines, {}, "a line for each label"),
        (true, {}, "a column for each annotator"),
        (table[:0], {}, "empty"),
        (table.where(table == ""), {}, "no row has a label"),
        (table[["p0", "p0"]], {}, "'p0' has several columns"),
        (table.assign(p0=table["p0"].str[0]), {}, "only 'p0' gives the labels 'c'"),
        (table, {"X": np.zeros((5, 2))}, "one row for each"),
        (table, {"m": -1}, "m must"),
    ]:
        with pytest.raises(ValueError, match=message):
            combine_labels(data, **options)


def test_only_checks_state_the_error_of_annotators_who_err_together():
    table, seen = crowd(400)
    true = seen.mask((seen == "fox") & (seen.index % 4 > 0), "dog")
    consensus = combine_labels(table)
    audit = audit_labels(consensus)
    assert np.isnan(audit.rate) and "%" not in audit.summary()
    low, high = audit.with_checks(true[audit.to_check(100)]).interval
    assert 1 - consensus.proba.max(axis=1).mean() < low < (consensus.labels != true).mean() < high


@pytest.mark.parametrize("shape", ["columns", "lines", "bare lines"])
def test_the_command_loops_on_the_consensus(shape, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table, true = crowd(skills=[0.5] * 5)
    if shape == "columns":
        file = table.join(features(true)).rename_axis("item").reset_index()
        flags = ["--annotators", *PEOPLE]
    else:
        file = as_lines(table.join(features(true)), "uvw") if shape == "lines" else as_lines(table)
        file.insert(0, "seconds", np.random.RandomState(0).randint(99, size=len(file)))
        flags = ["--item", "item", "--annotator", "who"]
    file.to_csv("pets.csv", index=False)
    assert main(["audit", "pets.csv", *flags]) == 0
    out = tmp_path / "out" / "audit"
    assert "Who disagrees with whom" in (out / "audit.html").read_text(encoding="utf-8")

    sheet = pd.read_csv(out / "rows.csv")
    consensus = combine_labels(table, None if shape == "bare lines" else features(true)).labels
    assert sheet["given"].tolist() == consensus[sheet["item"]].tolist()
    sheet["right_label"] = true[sheet["item"][:40]].reset_index(drop=True)
    sheet.to_csv("filled.csv", index=False)
    consensus = consensus.mask(consensus.index.isin(sheet["item"][:40]), true)
    for _ in ("with the file", "without it"):
        capsys.readouterr()
        assert main(["audit", "filled.csv"]) == 0
        assert "The measured share" in capsys.readouterr().out
        copy = pd.read_csv(out / "pets_corrected.csv")
        assert copy["consensus"].tolist() == consensus.tolist() and "seconds" not in copy
        assert shape != "columns" or copy[list(file)].to_csv() == file.to_csv()
        (tmp_path / "pets.csv").unlink(missing_ok=True)


@pytest.mark.parametrize("names", [["item", "who"], ["a", "b"], ["task", "worker"]])
def test_a_line_for_each_label_is_not_read_as_separate_rows(names, tmp_path):
    table, true = crowd()
    lines = as_lines(table.join(features(true)), "uvw").rename(
        columns=dict(zip(["item", "who"], names, strict=True))
    )
    if "worker" in names:
        lines.insert(0, "seconds", np.random.RandomState(0).randint(99, size=len(lines)))
    lines.to_csv(tmp_path / "pets.csv", index=False)
    with pytest.raises(
        ValueError, match=f"120 items in '{names[0]}'.*5 annotators in '{names[1]}'"
    ):
        audit_labels(tmp_path / "pets.csv")


def test_a_later_column_is_not_taken_for_the_labels():
    table, _ = crowd()
    lines, roles = as_lines(table), {"item": "item", "annotator": "who"}
    expected = combine_labels(lines, **roles).labels
    sure = lines.assign(confidence=np.random.RandomState(0).randint(5, size=len(lines)))
    assert combine_labels(sure, **roles).labels.equals(expected)
    novice = lines.rename(columns={"label": "animal"}).assign(novice=lines["who"] > "p2")
    assert combine_labels(novice, **roles).labels.equals(expected)
    with pytest.raises(ValueError, match=r"any of 'animal'.*'confidence'.*--target"):
        combine_labels(sure.rename(columns={"label": "animal"}), **roles)


def test_a_full_stop_makes_no_other_class():
    table, _ = crowd()
    typed = table.assign(p1=table["p1"].replace("cat", "Cat."))
    assert combine_labels(typed).labels.equals(combine_labels(table).labels)


def test_repeated_measurements_are_rows_and_keep_overrules():
    table, _ = crowd()
    lines = as_lines(table).rename(columns={"item": "patient_id", "who": "visit"})
    proba = np.full((len(lines), 3), 1 / 3)
    with pytest.warns(UserWarning, match="patient_id"):
        assert len(audit_labels(lines, proba=proba, keep="visit").rows) == len(lines)
        lines.insert(0, "pulse", np.random.RandomState(0).randint(60, 99, size=len(lines)))
        assert len(audit_labels(lines, proba=proba).rows) == len(lines)


def test_a_stored_result_is_what_the_code_gives(full_data):
    data = load_dataset("labelme")
    right = 100 * (combine_labels(data.annotations).labels == data.y).mean()
    assert right == pytest.approx(stored().loc[("all", "labelme"), "combine_labels"], abs=0.01)


def test_a_sheet_without_its_file_is_still_of_a_consensus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, true = crowd(skills=[0.5] * 5)
    table.assign(truth=true).to_csv("pets.csv", index=False)
    audit_labels("pets.csv", annotators=list(PEOPLE), drop=["truth"]).write("a")
    (tmp_path / "pets.csv").rename("renamed.csv")
    alone = audit_labels("a/rows.csv")
    assert np.isnan(alone.rate) and "truth" not in alone.stack.feature_names_in_
    alone.write("b")
    copies = [(tmp_path / name / "pets_corrected.csv").read_bytes() for name in "ab"]
    assert copies[0] == copies[1]
    assert "The consensus joins" in audit_labels("renamed.csv", checked="b/rows.csv").summary()
