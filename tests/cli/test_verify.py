"""`sstcast verify`, from an outlook's folder to its page."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from sstcast import train
from tests.browser import DESKTOP, PHONE, opened, overflows, printed
from tests.files import sst, stations
from tests.issued import CHANCES, cpt_stations, monthly_rain


@pytest.mark.usefixtures("undrawn")
def test_an_outlooks_folder_is_scored_with_no_key(sstcast, capsys):
    stations().to_csv("rain.csv", index=False)
    run = train("rain.csv", season="JJAS", units="mm", field=sst(), extractor="nino34", model="mlr", split="holdout")
    issued = run.forecast(as_of="2009-05")
    issued.report("outlook")
    sstcast("verify", "outlook", "rain.csv", "hydra.run.dir=out")
    assert "One season cannot show whether the method has skill" in capsys.readouterr().out

    table = pd.read_csv("out/verification.csv").set_index("station")
    came = stations().query("year == 2009").rain.to_numpy()
    limits = issued.predictions.isel(time=0)
    expected = np.select([came < limits.tercile_lower, came > limits.tercile_upper], ["below", "above"], "normal")
    assert table.observed_category.tolist()[:5] == expected.tolist()[:5]
    assert (table.status["dry"], table.units["'=b"]) == ("too dry or tied", "mm")
    with xr.open_dataset("out/verification.nc") as stored:
        assert stored.observed.attrs["units"] == "mm"
        rpss = float(1 - stored.rps.sum() / stored.climatology_rps.sum())
    assert pd.read_csv("out/scores.csv").rpss.item() == pytest.approx(rpss, abs=1e-4)

    with pytest.raises(SystemExit, match="give the forecasts first"):
        sstcast("verify", "rain.csv", "outlook")
    with pytest.raises(SystemExit, match=r"unknown key data\.target\.colum;"):
        sstcast("verify", "outlook", "rain.csv", "data.target.colum=rain")


@pytest.mark.slow
def test_the_page_reads_on_a_phone_and_in_print(sstcast, browser):
    names = ["007", "<script>alert(1)</script>", "北京", "dry"]
    monthly_rain().assign_coords(station=names).to_dataframe().to_csv("rain.csv")
    for year in (2020, 2021):
        cpt_stations(f"issued/{year}.tsv", {f"{year}-06/09": 100 * CHANCES}, names)
    sstcast("verify", "issued/*.tsv", "rain.csv", "normal=[1981,2010]", "hydra.run.dir=out")
    for width in (PHONE, DESKTOP):
        with opened(browser, Path("out/verification.html"), width) as page:
            assert "2 years cannot show whether the method has skill" in page.locator(".verdict").first.inner_text()
            assert names[1] in page.inner_text("body")
            assert page.locator("img").count() == 6
            assert not overflows(page)
            if width == DESKTOP:
                assert "rain.csv (1981-2010)" in " ".join(printed(page))
