"""What a file of a model's forecasts holds, in plain lines."""

from pathlib import Path

from sstcast.climate.months import month_label
from sstcast.data.ensembles.ensemble import Ensemble, grid_in_words
from sstcast.data.ensembles.files import ensembles_in, variables_in
from sstcast.data.flags import Flags
from sstcast.errors import InputError
from sstcast.settings.data import Model

KEY = "data.models.NAME"


def describe_forecasts(path: str | Path, flags: Flags) -> list[str]:
    """A few lines for each variable. One that cannot be used gets the reason."""
    lines = [f"a model's forecasts, for data=dynamical and +{KEY}.path"]
    for name in variables_in(path, flags, KEY):
        try:
            given = Model(variable=name, missing=flags.missing, real=flags.real)
            lines += _describe(ensembles_in(path, given, KEY, any_level=True))
        except InputError as error:
            lines += [name, f"  cannot be used as it is: {error}"]
    return lines


def _describe(ensembles: list[Ensemble]) -> list[str]:
    ensemble = ensembles[0]
    part, starts = ensemble.parts[0], list(ensemble.leads)
    facts = {
        "models": ", ".join(each.model for each in ensembles if each.model),
        "starts": f"{len(starts)}, {month_label(starts[0])} to {month_label(starts[-1])}, on {ensemble.start_days}",
        "leads": f"{len(ensemble.every_lead)}, for {ensemble.reach}",
        "members": str(part.member_count) if part.member_count > 1 else "one, or their mean",
        "grid": grid_in_words(*(axis.values for axis in part.grid)) if part.grid else "",
        "stations": f"{len(part.stations):,}" if part.stations else "",
        "levels": ", ".join(f"{level:g}" for level in part.levels),
        "notes": "; ".join(ensemble.remarks),
    }
    title = f"{ensemble.variable}: {ensemble.units or 'no units'}"
    return [title, *(f"  {name}: {fact}" for name, fact in facts.items() if fact)]
