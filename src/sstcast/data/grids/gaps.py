"""Which of a netCDF variable's values are gaps, besides the fill values that xarray masks."""

import logging
from collections.abc import Callable
from functools import cached_property

import numpy as np
import xarray as xr

from sstcast.data.flags import USUAL_FLAGS, Flags, doubt, doubtful_value, is_one_of, mask_flags, spelled_as_flag
from sstcast.data.grids.units import Conversion

log = logging.getLogger(__name__)

_FLAGS_WITHOUT_FILL = (-999.0, -999.9, -1000.0, -9999.0, -32767.0, -32768.0, -99999.0)
_ROUNDING = 1e-5  # of the values' size: rain of -1e-7 is not below a valid_min of 0
_FEWEST_RUNNING_ON = 20  # distinct values past a limit; a few are flags or errors
_NEAR_THE_LIMIT = 0.02  # of the range of the valid values


class Gaps:
    """Of one variable, which may be read in many slabs. `sample` reads values from all through it, if need be."""

    def __init__(self, variable: xr.Variable, flags: Flags, where: str, sample: Callable[[], np.ndarray]) -> None:
        self._where = where
        self._flags = flags
        self._read_sample = sample
        self._scale = float(variable.encoding.get("scale_factor", 1))
        self._offset = float(variable.encoding.get("add_offset", 0))
        self._stored_type = np.dtype(variable.encoding.get("dtype", variable.dtype))
        self._half_step = abs(self._scale) / 2 if self._stored_type.kind in "iu" else 0
        fills = {key: np.asarray(variable.encoding.get(key)) for key in ("_FillValue", "missing_value")}
        self._fills = {key for key, fill in fills.items() if fill.dtype.kind in "iuf" and np.isfinite(fill).any()}
        self._unwritten = self._default_fill()
        self._low, self._high = self._valid_range(variable)
        self._found: list[float] = []  # values that have been judged to be flags
        self._cleared = list(flags.real)  # and not to be

    def declared(self, values: np.ndarray) -> np.ndarray:
        """Without what the file or the user calls a gap. `values` are never written to: they may be the user's."""
        if self._flags.missing:
            values = np.where(is_one_of(values, self._flags.missing), np.nan, values)
        if self._unwritten is not None:
            values = np.where(abs(values - self._unwritten) < self._half_step, np.nan, values)
        if (self._low, self._high) == (-np.inf, np.inf):
            return values
        least, most = _extremes(values)
        if least < self._low or most > self._high:
            invalid = self._outside(values)
            if invalid.any() and self._range_holds:
                return np.where(invalid, np.nan, values)
        return values

    def converted(self, values: np.ndarray, conversion: Conversion, key: str) -> np.ndarray:
        """A slab of a grid, without any flag. Only its extremes are looked at, unless one is spelled as a flag."""
        values = self.declared(values)
        certain = [flag for flag in _FLAGS_WITHOUT_FILL if not self._fills and flag not in self._flags.real]
        while True:
            extremes = [value for value in _extremes(values) if not np.isnan(value)]
            if not conversion.allows(np.array(extremes)).all():
                values = np.where(conversion.allows(values), values, np.nan)
                continue
            flags = [value for value in extremes if is_one_of(value, certain) or self._is_flag(value, values, key)]
            if not flags:
                return conversion(values)
            values = np.where(np.isin(values, flags), np.nan, values)

    def _is_flag(self, value: float, slab: np.ndarray, key: str) -> bool:
        if is_one_of(value, self._found):
            return True
        if is_one_of(value, self._cleared):
            return False
        packed = round((value - self._offset) / self._scale) if self._half_step else value
        is_whole_negative = -10 < value < 0 and value % 1 == 0
        if not (is_one_of(value, USUAL_FLAGS) or is_whole_negative or any(map(spelled_as_flag, (value, packed)))):
            return False
        known = np.concatenate([self.declared(self._sample), slab.ravel()])
        known = mask_flags(known[:, None], self._flags)
        if not is_one_of(known, [value]).any():
            self._found.append(value)
            return True
        doubtful = doubtful_value(known, self._flags)
        if doubtful is not None and is_one_of(doubtful, [value]):
            raise doubt(self._where, doubtful, key)
        self._cleared.append(value)
        return False

    @cached_property
    def _sample(self) -> np.ndarray:
        return self._read_sample().ravel()

    def _default_fill(self) -> float | None:
        """What a cell of whole numbers holds if it was never written. That of floats is a usual flag."""
        if "_FillValue" in self._fills or self._stored_type.kind not in "iu" or self._stored_type.itemsize == 1:
            return None
        import netCDF4

        fill = float(netCDF4.default_fillvals[self._stored_type.str[1:]]) * self._scale + self._offset
        return None if any(abs(fill - value) < self._half_step for value in self._flags.real) else fill

    def _valid_range(self, variable: xr.Variable) -> tuple[float, float]:
        """Unpacked. The conventions give it packed, but some providers give it as floats, unpacked."""
        attrs = variable.attrs
        both = np.ravel(attrs.get("unpacked_valid_range", attrs.get("valid_range", [])))
        limits = both if len(both) == 2 else (attrs.get("valid_min"), attrs.get("valid_max"))
        found = [-np.inf, np.inf]
        for side, stated in enumerate(limits):
            limit = np.asarray(stated).ravel()
            if len(limit) != 1 or limit.dtype.kind not in "iuf":
                continue
            is_packed = limit.dtype.kind in "iu" or self._stored_type.kind == "f"
            if is_packed and "unpacked_valid_range" not in attrs:
                found[1 - side if self._scale < 0 else side] = float(limit[0]) * self._scale + self._offset
            else:
                found[side] = float(limit[0])
        return found[0], found[1]

    def _outside(self, values: np.ndarray) -> np.ndarray:
        inside = values[(values >= self._low) & (values <= self._high)]
        slack = max(self._half_step, _ROUNDING * float(abs(inside).max(initial=0)))
        return ((values < self._low - slack) | (values > self._high + slack)) & ~is_one_of(values, self._flags.real)

    @cached_property
    def _range_holds(self) -> bool:
        """A range is often left over from before the values were converted or made anomalies, and they run past it."""
        distinct = np.unique(self._sample[np.isfinite(self._sample)])
        outside = self._outside(distinct)
        past, inside = distinct[outside], distinct[~outside]
        holds = len(inside) > 0 or not len(past)
        if holds and len(past) >= _FEWEST_RUNNING_ON:
            nearest = np.minimum(abs(past - self._low), abs(past - self._high)).min()
            holds = len(past) < len(inside) and nearest > _NEAR_THE_LIMIT * np.ptp(inside)
        if not holds:
            log.warning("%s: its valid range, %g to %g, is not that of its values", self._where, self._low, self._high)
        return bool(holds)


def _extremes(values: np.ndarray) -> tuple[float, float]:
    return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
