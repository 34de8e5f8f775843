"""Where the fitting happens."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any

from sstcast.errors import InputError
from sstcast.models import Model
from sstcast.models.cluster import dask_fitter
from sstcast.models.fitting import Fitter, fit_here


def check_compute(config: dict[str, Any], model: Model) -> None:
    if config["compute"]["name"] == "dask" and not find_spec("distributed"):
        raise InputError("compute=dask needs the dask extra: pip install '.[dask]' in the checkout")
    _gpus(config, model)


def open_fitter(config: dict[str, Any], model: Model) -> AbstractContextManager[Fitter]:
    compute = config["compute"]
    if compute["name"] == "local":
        return nullcontext(fit_here)
    return dask_fitter(compute["address"], workers=compute["workers"], gpus=_gpus(config, model))


def _gpus(config: dict[str, Any], model: Model) -> int:
    """Of this machine, that the run will use. A cluster elsewhere has its own."""
    if "device" not in model.get_params(deep=False) or config["compute"].get("address"):
        return 0
    from sstcast.models.nets.devices import gpu_count

    return gpu_count(config["device"])
