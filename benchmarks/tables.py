"""Tables of stations, against `pandas.read_csv`, which only splits them and parses their numbers."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import one_core, require, timed

from sstcast.data.tables import read_table


def long_table(dates: pd.Index, values: np.ndarray) -> pd.DataFrame:
    stations = np.arange(values.shape[1]).repeat(len(dates))
    places = {"station": np.char.add("S", stations.astype(str)), "lat": stations / 100, "lon": 30 + stations // 10}
    return pd.DataFrame(places | {"date": np.tile(dates, values.shape[1]), "rain": values.T.ravel()})


def tables() -> Iterator[tuple[str, pd.DataFrame, float]]:
    """Each with the sum of its values."""
    rng = np.random.default_rng(0)
    months = pd.date_range("1930-01", periods=1000, freq="MS").strftime("%Y-%m")
    rain = rng.gamma(2, 40, (len(months), 1000)).round(1)
    yield "1,000 stations by 1,000 months, long", long_table(months, rain), rain.sum()
    rain = rng.gamma(2, 40, rain.shape)
    yield "the same, with 16 digits", long_table(months, rain), rain.sum()
    days = pd.date_range("1961-01-01", "2020-12-31")
    rain = rng.gamma(0.3, 15, (len(days), 200)).round(1)
    yield "200 stations by 60 years of days, long", long_table(days.strftime("%F"), rain), rain.sum()
    wide = pd.DataFrame(rain, days.rename("date")).add_prefix("S")
    yield "the same, a column each", wide.reset_index(), rain.sum()
    by_month = wide.set_index([days.year, days.month, days.day]).rename_axis(columns="station").unstack().stack(0)
    yield "the same, a row a month", by_month.rename_axis(["year", "month", "station"]).reset_index(), rain.sum()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, one_core():
        path = Path(folder) / "rain.csv"
        for name, frame, total in tables():
            frame.to_csv(path, index=False)
            peer, _ = timed(lambda: len(pd.read_csv(path)), repeats=3)
            seconds, table = timed(lambda: read_table(path, total=True), repeats=3)
            size = path.stat().st_size / 1e6
            print(f"{name:42}{size:4.0f} MB {seconds:6.2f} s, {seconds / peer:4.1f} times read_csv", flush=True)
            require(np.isclose(table.to_dataarray().sum(), total), "the months do not add up to what was written")


if __name__ == "__main__":
    main()
