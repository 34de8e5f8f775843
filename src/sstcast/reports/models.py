"""The report's sections on dynamical models, and on the modes of `cca` and `pcr`."""

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.plots.models import canonical_figure, model_maps, models_figure
from sstcast.plots.page import Page
from sstcast.reports.figures import Add
from sstcast.reports.model_table import over_the_places
from sstcast.runs.result import Result

MOST_DRAWN = 12  # models
HEADINGS = {
    "source": "",
    "years": "test years",
    "raw_bias": "raw bias",
    "raw_cor": "raw cor",
    "raw_msss": "raw msss",
    "cor": "calibrated cor",
    "msss": "calibrated msss",
    "weight": "weight",
}
SIZES = {"x_modes": "modes of the predictors", "y_modes": "modes of the target", "pairs": "canonical pairs"}


def describe_models(page: Page, add: Add, run: Result, *, maps: bool) -> None:
    if (compared := run.contents.models(run.case)) is None:
        return
    table = over_the_places(compared)
    page.heading(f"{run.label}: the models side by side", 3 if run.case == run.cases[0] else 4)
    formats = {"source": "{}", "years": "{}", "raw_bias": "{:+z.3g}", "weight": "{:.0%}"}
    shown = {
        HEADINGS[name]: ["" if pd.isna(value) else formats.get(name, "{:z.3f}").format(value) for value in column]
        for name, column in table.dropna(axis=1, how="all").items()
    }
    page.table(pd.DataFrame(shown))
    page.text(
        f"Raw is a model's own forecast for each place. Its bias is in {run.units}, and its msss is that of its "
        "anomalies from the training years; a model in other units has only its cor. Calibrated is this run's method "
        "with that model alone, and nothing observed. A weight is a source's share of the test "
        "years' forecast anomalies or, for cca, pcr, local and mean, of their equal-weight mean. A cautious "
        "forecast's cor can be negative, as climatology's is.",
        "note",
    )
    page.define(["cor", "msss"])
    if maps:
        caption = "A model is scored on the test years that it has."
        add(models_figure(table.set_index("source")), f"{run.label}-models", f"{run.label}: the models", caption)
    if maps and run.gridded:
        scored = compared.isel(source=table.cor.notna().to_numpy())
        scored = scored.isel(
            source=np.unique([*range(min(MOST_DRAWN, scored.sizes["source"])), scored.sizes["source"] - 1])
        )
        figure = model_maps(scored, simulated=run.simulated)
        add(figure, f"{run.label}-model-maps", f"{run.label}: each model's correlation", "Over the test years.")


def describe_modes(page: Page, add: Add, run: Result) -> None:
    if run.contents.modes is None:
        return
    nodes = sorted(run.contents.modes.children.values(), key=lambda node: int(str(node.name)))
    page.heading(f"{run.label}: its modes", 3)
    page.table(pd.DataFrame(_sizes_in_words(node) for node in nodes))
    page.text("Those of the last fold and, in brackets, their range over all the folds.", "note")
    for node in nodes[:MOST_DRAWN]:
        if "correlation" in node and node.sizes["pair"]:
            member = node.attrs["member"]
            caption = (
                "Of the last fold's training years. A pattern is each place's correlation with its side's series. "
                "The pairs were fitted to these years, so their correlations overstate the skill."
            )
            title = f"{run.label}: canonical pairs{f' of {member}' if member else ''}"
            add(canonical_figure(node, simulated=run.simulated), f"{run.label}-pairs-{member}", title, caption)


def _sizes_in_words(node: xr.DataTree) -> dict[str, str]:
    row = {"model": node.attrs["member"]} if node.attrs["member"] else {}
    for name, words in SIZES.items():
        sizes = node["sizes"].sel(size=name).to_numpy()
        if name == "x_modes" or "correlation" in node:
            row[words] = f"{sizes[-1]}" + (f" ({sizes.min()} to {sizes.max()})" if np.ptp(sizes) else "")
    if "correlation" in node:
        row["canonical correlations"] = ", ".join(f"{value:.2f}" for value in node["correlation"].to_numpy())
    return row | {"chosen": "in each fold's training years" if node.attrs["searched"] else "by you"}
