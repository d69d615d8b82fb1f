import re

import numpy as np
import pytest

from citecurve import safe_csv
from citecurve.readers.reading import read


@pytest.fixture
def file(tmp_path):
    """Writes text, exactly as given, and returns its path."""

    def write(text, name="papers.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def load(file):
    """Reads text as a file, in the year 2024."""
    return lambda text, **settings: read(file(text), **({"this_year": 2024} | settings))


@pytest.fixture
def known():
    """A corpus as {paper: {year: count}}, without its unknown years."""

    def histories(corpus):
        rows = zip(corpus.papers.index, corpus.years, corpus.citations, strict=True)
        return {
            paper: {int(year): int(n) for year, n in zip(years, counts, strict=True) if n >= 0}
            for paper, years, counts in rows
        }

    return histories


@pytest.fixture
def reads_back(tmp_path):
    """Asserts that a corpus's long table gives the same corpus, years later."""

    def check(corpus):
        safe_csv.write(corpus.to_long(), tmp_path / "long.csv")
        again = read(tmp_path / "long.csv", this_year=2040)
        np.testing.assert_array_equal(again.citations, corpus.citations)
        assert again.papers.to_csv() == corpus.papers.to_csv()

    return check


@pytest.fixture
def suggested():
    """Each way out that a refusal offers, as keywords of `read`. It must need no other value."""

    def ways_out(error):
        ways = []
        for phrase in re.findall(
            r"add ((?:--[\w-]+(?: zero| skip| keep| \d+| \w+=(?:'.*?'|none))? ?)+)", str(error)
        ):
            keywords = {}
            for option in phrase.split("--")[1:]:
                name, _, value = option.strip().partition(" ")
                if name == "column":
                    keywords.setdefault("columns", []).append(value.replace("'", ""))
                elif value.isdigit():
                    keywords[name.replace("-", "_")] = int(value)
                else:
                    keywords[name.replace("-", "_")] = value or True
            ways.append(keywords)
        return ways

    return ways_out


@pytest.fixture
def balances():
    """Asserts that a corpus's account adds up to its citations, and to its files' `rows`."""

    def check(corpus, rows):
        sums = corpus.account.table().groupby("fate")[["rows", "citations"]].sum()
        sums = sums.reindex(["read", "left out", "skipped", "merged"], fill_value=0)
        assert sums["rows"].drop("merged").sum() == rows
        assert sums["citations"]["read"] - sums["citations"]["merged"] == corpus.totals.sum()

    return check
