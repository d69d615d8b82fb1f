"""A public sample of 5,000 papers of 1970–88 from the Microsoft Academic Graph."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from citecurve.corpus import Corpus
from citecurve.sources import download

# The graph was released early in 2016, and holds under half of 2015.
LAST_YEAR = 2014
# Every paper has at least five citations in this many years, so the sample was chosen on them.
SELECTED_AT = 6
COVARIATES = tuple(f"covariate_{number}" for number in range(1, 12))


def load() -> Corpus:
    """All papers, with the sample's eleven unnamed `COVARIATES`.

    Those were probably computed with knowledge of the future. Only Xiao's model may read them.
    The attribute `selected_at` is the age before which a paper's future helped to get it here.
    """
    path = download.fetch("mag-sample") / "citation_forecast" / "data" / "params.json"
    records = pd.DataFrame.from_dict(json.loads(path.read_bytes())["paper"], orient="index")
    papers = pd.DataFrame(np.stack(records["trainF"]), records.index, list(COVARIATES))
    papers.insert(0, "published", records["year"].astype(int))
    papers["selected_at"] = SELECTED_AT
    ages = records["trainS"].explode().astype(float) - 1
    years = ages + papers["published"].reindex(ages.index)
    corpus = Corpus.from_citing_years(papers, years.index, years, LAST_YEAR)
    return replace(corpus, name="mag-sample").noting(
        f"{(years > LAST_YEAR).sum():,} citations dated after {LAST_YEAR} are left out."
    )
