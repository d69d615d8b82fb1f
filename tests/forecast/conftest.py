import numpy as np
import pandas as pd
import pytest

from citecurve.corpus import Corpus
from citecurve.sources import histories


@pytest.fixture(scope="session")
def corpus_of():
    """Builds a corpus from yearly counts of any lengths, all ending in 2024."""

    def build(*counts, **attributes):
        width = max(1, *map(len, counts))
        table = [[*row, *[np.nan] * (width - len(row))] for row in counts]
        papers = pd.DataFrame({"published": [2025 - len(row) for row in counts], **attributes})
        return Corpus(papers.rename(lambda row: f"p{row}"), table)

    return build


@pytest.fixture(scope="session")
def public(published_data):
    """The published corpora by name."""
    return {name: histories.load(name) for name in histories.NAMES}
