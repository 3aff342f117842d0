"""The verdict page says what the stored results say."""

import re
from functools import cache
from pathlib import Path

import pytest

from nbcore.papers import imnb, pso, tuning
from nbcore.papers.__main__ import main

PAGE = (Path(__file__).parents[1] / "docs" / "verdict.md").read_text(encoding="utf-8")
SECTIONS = re.findall(r"^### .*?(?=^##)", PAGE, re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"`python -m nbcore\.papers (\w+) (\d+)`")


@cache
def claims(study):
    return {"imnb": imnb, "pso": pso, "tuning": tuning}[study].claims()


def test_every_claim_of_the_papers_is_on_the_page_once():
    numbered = [(s, str(i + 1)) for s in ("imnb", "pso") for i in claims(s).index]
    assert sorted(COMMAND.findall(PAGE)) == sorted([*numbered, ("tuning", "1")])


@pytest.mark.parametrize("section", SECTIONS, ids=lambda text: " ".join(COMMAND.findall(text)[0]))
def test_a_claim_has_the_verdict_and_figures_of_the_stored_results(section):
    ((study, number),) = COMMAND.findall(section)
    claim = claims(study).iloc[int(number) - 1]
    assert re.search(r"\n\n\*\*(.*?)\.?\*\*", section)[1].lower() == claim.verdict
    assert f"- Ours: **{claim.corrected_protocol}**\n" in section
    assert study == "tuning" or f"- Paper: {claim.published_evidence}\n" in section


def test_the_figures_in_the_prose_are_those_of_the_stored_results():
    prose, published = " ".join(PAGE.split()), imnb.stored("published")
    cells = published.accuracy["paper"].count()
    assert f"{cells - len(published.misses()):,} of {cells:,} accuracies" in prose
    means = published.all_methods().mean()
    binned = imnb.stored("corrected").all_methods()["MDL + MixedNB"].mean()
    start = means["Laplace NB (Gaussian)"]
    assert f"{binned - start:.2f} of ImNB's lead of {means['ImNB'] - start:.2f} points" in prose
    assert f"reaches {claims('pso')['published_protocol'][0].split()[0]}." in prose


def test_the_command_prints_one_claim_or_all_and_refuses_an_unknown_number(capsys):
    main(["pso", "2"])
    lines = capsys.readouterr().out.strip().splitlines()
    assert [line.partition(": ")[2] for line in lines] == list(claims("pso").iloc[1])
    main(["pso"])
    assert capsys.readouterr().out.count("Verdict: ") == len(claims("pso"))
    with pytest.raises(SystemExit):
        main(["pso", "0"])
    assert "pso has claims 1 to 6; got 0" in capsys.readouterr().err
