"""Linear maps from anomalies to a few named predictors."""

from sstcast.extractors.base import Extractor, FieldExtractor
from sstcast.extractors.box_mean import BoxMean
from sstcast.extractors.eofs import Eofs
from sstcast.extractors.lags import Lags
from sstcast.extractors.oceans import Oceans
from sstcast.extractors.zones import Zones

__all__ = ["BoxMean", "Eofs", "Extractor", "FieldExtractor", "Lags", "Oceans", "Zones"]
