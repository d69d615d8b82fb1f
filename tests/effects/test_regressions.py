import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from citecurve.effects import events, regressions
from citecurve.sources import simulated


@given(st.integers(0, 1000), st.sampled_from(["Poisson", "NB"]))
def test_a_two_group_coefficient_is_the_log_ratio_of_means(seed, family):
    trait = np.arange(80) % 2
    totals = np.random.default_rng(seed).negative_binomial(2, 0.05 / (1 + trait))
    expected = np.log(totals[trait == 1].mean() / totals[trait == 0].mean())
    assert regressions.count_regression(family, totals, trait).coef == pytest.approx(
        expected, abs=1e-6
    )


def test_overdispersion_is_found_where_it_is_and_not_elsewhere():
    rng, trait = np.random.default_rng(0), np.arange(4000) % 2
    assert regressions.overdispersion(rng.poisson(20 + 10 * trait), trait).p > 0.05
    test = regressions.overdispersion(rng.negative_binomial(4, 4 / (24 + 10 * trait)), trait)
    assert test.coef == pytest.approx(1 / 4, abs=3 * test.se)
    assert test.p < 1e-6


def test_the_event_study_recovers_a_known_fall_and_no_prior_trend():
    found = events.contrasts(events.panel(simulated.library(2000), 4)).set_index("contrast")
    for name, truth in [("change", simulated.FALL_AFTER_FAILURE), ("prior trend", 0)]:
        assert found["mean"][name] == pytest.approx(truth, abs=3 * found["sd"][name])
    assert found["sd"]["change"] < 0.03


def test_the_event_study_is_a_poisson_regression_with_a_level_per_paper(monkeypatch):
    monkeypatch.setattr(events, "TAIL", 0)
    panel = events.panel(simulated.library(100), 2)
    paper, time = np.nonzero(~np.isnan(panel.counts))
    gaps = np.eye(5)[time][:, [0, 2, 3, 4]] * panel.failed[paper, None]
    factors = (paper, time, panel.ages[paper, time], panel.years[paper, time])
    held = np.column_stack([pd.get_dummies(factor, dtype=float) for factor in factors])
    basis = np.linalg.svd(held, full_matrices=False)[0][:, : np.linalg.matrix_rank(held)]
    weights = 1 / (1 + np.nansum(panel.counts, axis=1)[paper] / events.SATURATION)
    model = sm.GLM(
        panel.counts[paper, time],
        np.hstack([gaps, basis]),
        sm.families.Poisson(),
        var_weights=weights,
    )
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": paper, "use_correction": False})
    ours = events.contrasts(panel).iloc[[0, 2, 3, 4]]
    np.testing.assert_allclose(ours["mean"], theirs.params[:4], atol=1e-5)
    np.testing.assert_allclose(ours["sd"], theirs.bse[:4], rtol=1e-4)
