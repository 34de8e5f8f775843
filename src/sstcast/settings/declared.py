"""Which settings each of sstcast's own `_target_`s has."""

from sstcast.settings import data, hindcasts, models
from sstcast.settings.base import Settings

DECLARED: dict[str, type[Settings]] = {
    "sstcast.data.datasets.wpshrl": data.Wpshrl,
    "sstcast.data.datasets.pdo": data.Pdo,
    "sstcast.data.datasets.pdo_cells": data.PdoCells,
    "sstcast.data.datasets.pdo_forecast": data.PdoForecast,
    "sstcast.data.pdo_full.pdo_full": data.PdoFull,
    "sstcast.data.own.seasonal": data.Seasonal,
    "sstcast.data.own.dynamical": data.Dynamical,
    "sstcast.data.own.monthly": data.Monthly,
    "sstcast.data.observed.Observed": data.Observed,
    "sstcast.data.simulated.SimulatedOcean": data.SimulatedOcean,
    "sstcast.extractors.Lags": hindcasts.Lags,
    "sstcast.extractors.BoxMean": hindcasts.BoxMean,
    "sstcast.extractors.Zones": hindcasts.Zones,
    "sstcast.extractors.Eofs": hindcasts.Eofs,
    "sstcast.extractors.Oceans": hindcasts.Oceans,
    "sstcast.models.Auto": models.Auto,
    "sstcast.models.Stepwise": models.Stepwise,
    "sstcast.models.MultipleRegression": models.MultipleRegression,
    "sstcast.models.Ridge": models.Ridge,
    "sstcast.models.Lim": models.Lim,
    "sstcast.models.Cca": models.Cca,
    "sstcast.models.Blend": models.Blend,
    "sstcast.models.nets.Net": models.Net,
    "sstcast.hindcast.TwoWay": hindcasts.FromYear,
    "sstcast.hindcast.Forward": hindcasts.FromYear,
    "sstcast.hindcast.Holdout": hindcasts.FromYear,
    "sstcast.hindcast.Blocked": hindcasts.Blocked,
    "sstcast.hindcast.Strict": hindcasts.Protocol,
    "sstcast.hindcast.Paper": hindcasts.Protocol,
}
