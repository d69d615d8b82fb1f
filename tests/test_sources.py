import pytest

from citecurve.effects import regressions
from citecurve.sources import flora, raff2022

pytestmark = pytest.mark.usefixtures("published_data")

# From an independent recomputation of the authors' analysis: coefficient, and p or None if tiny.
TABLE1 = {
    "Poisson-GS": (0.0172, 0.129),
    "Poisson-SC": (0.1138, None),
    "Poisson-SC-corrected": (0.1303, None),
    "Poisson-SC+M": (0.5775, None),
    "Poisson-SC+M-corrected": (0.5896, None),
    "NB-GS": (0.0172, 0.909),
    "NB-SC": (0.1148, 0.482),
    "NB-SC-no-intercept": (4.4592, None),
    "NB-SC+M": (0.5777, 0.004),
}


def test_the_science_papers_have_their_documented_sizes_and_masks():
    corpus = raff2022.load("SC+M")
    sizes = corpus.papers.groupby("field", sort=False)["replicated"].agg(["size", "sum"])
    assert sizes.to_numpy().tolist() == [[18, 11], [100, 39], [21, 15], [34, 20]]
    assert corpus.papers.index[~corpus.known.any(axis=1)].tolist() == ["Economics 4"]
    assert corpus.years[corpus.known].max() == 2020


def test_table1_to_four_decimals():
    table = regressions.table1({name: raff2022.load(name) for name in ("GS", "SC", "SC+M")})
    table = table.set_index("model")
    for model, (coef, p) in TABLE1.items():
        assert round(table.coef[model], 4) == coef
        assert round(table.p[model], 3) == (p or 0)


def test_an_empty_list_of_citing_works_is_missing_and_not_zero():
    corpus = flora.load()
    assert (corpus.papers["outcome"] == "failed").sum() == 680
    assert corpus.years[corpus.known].max() == flora.LAST_YEAR
    assert len(corpus) < 2331 - 38  # the originals with a DOI, less those with an empty list
