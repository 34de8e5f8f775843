"""The ocean model that ships with sstcast: it forecasts the SST field, and has learnt from climate models alone."""

from sstcast.ocean.model import LONGEST_LEAD, OceanModel, shipped
from sstcast.ocean.projection import LEAST_COVERAGE, Projection

__all__ = ["LEAST_COVERAGE", "LONGEST_LEAD", "OceanModel", "Projection", "shipped"]
