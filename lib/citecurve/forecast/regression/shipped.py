"""The parameters that come with citecurve. `citecurve train` rebuilds them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Self

import numpy as np

from citecurve.corpus import Corpus
from citecurve.errors import InputError
from citecurve.forecast.regression import examples, learning, model, trials

FILE = resources.files(__package__) / "parameters.json"
# With this many papers to learn from, adaptation has done half of its work.
HALF_ADAPTED = 30


@dataclass(frozen=True, eq=False)
class Parameters:
    """The pretrained forecaster, and the shock that papers share without and with adaptation."""

    forecaster: model.Citecurve
    shocks: tuple[float, float]

    @classmethod
    def train(cls, corpora: Sequence[Corpus]) -> Self:
        """Learn everything from these corpora."""
        return cls.measured(model.pretrain(corpora), trials.run(corpora))

    @classmethod
    def measured(cls, forecaster: model.Citecurve, past: Sequence[trials.Trial]) -> Self:
        """A forecaster, with the shocks that these trials show."""
        return cls(forecaster, (trials.shock(past, False), trials.shock(past, True)))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read what `to_json` wrote."""
        try:
            stored = json.loads(text)
            weights = np.array(stored["weights"], dtype=float).reshape(learning.SHAPE)
            forecaster = model.Citecurve(weights, tuple(stored["corpora"]))
            return cls(forecaster, (stored["unadapted_shock"], stored["adapted_shock"]))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"These are not parameters from `citecurve train`: {error}") from None

    def to_json(self) -> str:
        """The parameters as text."""
        stored = {
            "corpora": self.forecaster.corpora,
            "unadapted_shock": round(self.shocks[0], 4),
            "adapted_shock": round(self.shocks[1], 4),
            "weights": self.forecaster.base.round(4).tolist(),
        }
        return json.dumps(stored) + "\n"

    def shock(self, adapted: model.Citecurve, horizon: int) -> float:
        """Between the two shocks, by how many papers adaptation saw at that horizon."""
        seen = np.interp(horizon, examples.HORIZONS, adapted.evidence)
        return float(np.interp(seen / (seen + HALF_ADAPTED), [0, 1], self.shocks))


def load() -> Parameters:
    """The shipped parameters."""
    return Parameters.from_json(FILE.read_text(encoding="utf-8"))
