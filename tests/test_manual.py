"""The manual's samples run, and so do those of the first release's manual."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from citecurve import api, cli, paths

ROOT = paths.workspace()
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("docs/[!.]*/*.md")]


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if samples(p, "python")], ids=lambda p: p.stem)
def test_python_samples_run(page, request, monkeypatch):
    code = "\n".join(samples(page, "python"))
    if "citecurve.sources.openalex" in code:
        # The service is out of bounds here, so only the imports run. `fetch` has its own tests.
        code = "\n".join(line for line in code.splitlines() if line.startswith(("from", "import")))
    elif "citecurve.sources" in code:
        request.getfixturevalue("published_data")
    monkeypatch.chdir(ROOT)
    exec(compile(code, page.name, "exec"), {})


def test_every_command_in_the_manual_parses_and_has_its_own_folder():
    lines = [line for page in PAGES for code in samples(page, "bash") for line in code.splitlines()]
    typed = [re.sub(r"^python run_all\.py", "citecurve run", line.strip()) for line in lines]
    commands = [shlex.split(line, comments=True) for line in typed if line.startswith("citecurve ")]
    parsed = {shlex.join(words): cli.parser().parse_args(words[1:]) for words in commands}
    assert len(parsed) > 10
    folders = [command.out for command in parsed.values() if getattr(command, "out", None)]
    assert len(folders) == len(set(folders))


def test_the_first_releases_front_door():
    studies = pd.read_csv(api.example("studies"))
    effects = api.effect(studies, "replicated", group="field", adjust=["journal"]).effects()
    assert ",".join(effects) == "term,group,ratio,lower,upper,measure"
    totals = api.forecast(studies, horizon=5, by="field").totals
    assert set(totals["group"]) == {"all", *studies["field"]}
    assert "in_file" in totals
    assert "mape_median" in api.backtest(studies).scores
    assert api.read(studies, through=2024).to_long()["year"].max() == 2024


def test_the_first_releases_calls_beneath_the_front_door():
    from citecurve.corpus import Corpus
    from citecurve.forecast import baselines, evaluation, scoring, tasks
    from citecurve.forecast.backtest import backtest
    from citecurve.forecast.outlook import forecast
    from citecurve.readers.reading import present_counts, read

    papers = pd.DataFrame({"published": [2019, 2022]}, index=["older", "newer"])
    corpus = Corpus(papers, [[1, 4, 6, 5, 7, 4], [0, 2, 3, np.nan, np.nan, np.nan]])
    result = forecast(corpus, horizon=10, through=None, adapt=True, parameters=None, map=None)
    assert result.table["to_date"].unique().tolist() == [27, 5]
    assert result.totals["to_date"].unique().tolist() == [32]
    units = pd.Series(["Unit A", "Unit A", "Unit B"], index=["older", "newer", "newer"])
    assert result.totals_by(units).groupby("group")["papers"].first().tolist() == [2, 1]
    assert {"no_complete_year", "unknown_years", "old", "much_cited", "surging"} <= {
        *result.cautions
    }
    assert (result.gain.cdf(result.gain.quantile(0.5)) >= 0.5).all()
    assert len(backtest(corpus).scores)

    frame = pd.DataFrame({"id": ["a"], "Pub. yr": [2023], "2023": [1], "2024": [4], "2025": [2]})
    assert present_counts(read([frame], through=2025, columns={"published": "Pub. yr"})).sum() == 7

    task = tasks.by_age(read(api.example("studies")), window=3, horizon=2, more_than=5)
    outcomes = evaluation.evaluate(task, baselines.tuned())
    assert "xiao" in set(scoring.scores(outcomes)["model"])
    assert len(scoring.differences(outcomes, "xiao"))
