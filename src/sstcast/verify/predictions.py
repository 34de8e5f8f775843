"""What a hindcast predicted, and all its scores."""

from dataclasses import dataclass

import numpy as np

from sstcast.verify import scores


@dataclass(frozen=True)
class Predictions:
    """Arrays are [sample, target], in the target's units and in time order."""

    time: np.ndarray  # months
    observed: np.ndarray
    forecast: np.ndarray
    baseline: np.ndarray
    references: dict[str, np.ndarray]  # `climatology` and `trend`, each from its fold's training rows

    def column_scores(self) -> dict[str, np.ndarray]:
        observed, forecast = self.observed - self.baseline, self.forecast - self.baseline
        rmse = np.sqrt(scores.mean_squared_error(observed, forecast))
        spread = observed.std(axis=0)
        return {
            "msss": scores.msss(self.observed, self.forecast, list(self.references.values())),
            "cor": scores.correlation(observed, forecast),
            "cor_detrended": scores.correlation(
                scores.detrended(observed, self.time), scores.detrended(forecast, self.time)
            ),
            "rmse": rmse,
            "rmse_std": rmse / np.where(spread > 0, spread, np.nan),
            "mae": np.abs(forecast - observed).mean(axis=0),
            **scores.event_scores(observed, forecast),
            **{
                f"{name}/rmse": np.sqrt(scores.mean_squared_error(self.observed, reference))
                for name, reference in self.references.items()
            },
        }

    def scores(self) -> dict[str, float]:
        """Each score's mean over the targets for which it is defined."""
        means = {name: float(np.nanmean(values)) for name, values in self.column_scores().items()}
        return {"n": len(self.time), **means}
