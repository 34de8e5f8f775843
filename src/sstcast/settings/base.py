"""A dataclass of settings: checked as it is made, and turned into a config's dictionary and back."""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, field, fields
from typing import Any, Self

from sstcast.errors import InputError
from sstcast.settings.limits import fault, is_list

LONGEST_SHOWN = 80  # characters of a wrong value


class Settings:
    """Subclasses are dataclasses. A field's type states its limits; see `limits`."""

    def __post_init__(self) -> None:
        for declared in _fields(type(self)):
            _check(declared, getattr(self, declared.name), prefix="")

    @classmethod
    def config_keys(cls) -> list[str]:
        """Those that a config may hold."""
        return [declared.name for declared in _fields(cls) if declared.metadata.get("in_config", True)]

    @classmethod
    def from_config(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """An error names the key after `prefix`, as in `model.hidden`. A key that is left out has its default."""
        declarations = {declared.name: declared for declared in _fields(cls)}
        arguments = {}
        for key, value in values.items():
            if key not in cls.config_keys():
                raise unknown_key(prefix, key, cls.config_keys())
            kind = declarations[key].type
            if isinstance(kind, type) and issubclass(kind, Settings):
                if not isinstance(value, Mapping):
                    raise InputError(f"{prefix}{key} is not one value; it has {', '.join(kind.config_keys())}")
                value = kind.from_config(value, f"{prefix}{key}.")
            _check(declarations[key], value, prefix)
            arguments[key] = value
        for key, declared in declarations.items():
            if key not in values and declared.default is MISSING and declared.default_factory is MISSING:
                raise InputError(f"{prefix}{key} is missing")
        try:
            return cls(**arguments)
        except InputError as error:  # of several settings together
            raise InputError(f"{prefix}{error}") from None

    def to_config(self, keys: Iterable[str] | None = None) -> dict[str, Any]:
        """As plain values, lists and dictionaries."""
        declarations = {declared.name: declared for declared in _fields(type(self))}
        config = {}
        for key in keys or self.config_keys():
            value = getattr(self, key)
            if isinstance(value, Settings):
                config[key] = value.to_config(declarations[key].metadata.get("offered"))
            else:
                config[key] = plain(value)
        return config


def section(kind: type[Settings], *offered: str) -> Any:
    """A field that holds more settings. A config lists those `offered`, or else all; a `+` adds any other."""
    return field(default_factory=kind, metadata={"offered": offered})


def run_wide(default: Any) -> Any:
    """A constructor's argument that a config sets once for the whole run, such as `seed`."""
    return field(default=default, metadata={"in_config": False})


def plain(value: Any) -> Any:
    """With lists for tuples and arrays, and Python's numbers for NumPy's."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if is_list(value):
        return [plain(item) for item in value]
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return value.item()
    return value


def under(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those whose dotted keys begin with the prefix, without it."""
    return {key.removeprefix(prefix): value for key, value in values.items() if key.startswith(prefix)}


def unknown_key(prefix: str, key: str, known: Iterable[str]) -> InputError:
    choices = ", ".join(name for name in known if name not in ("name", "_target_", "hydra"))
    owner = f"this {prefix[:-1]}" if prefix else "the config"
    advice = "; for another model's, name it, as in model=ridge" if prefix == "model." else ""
    return InputError(f"unknown key {prefix}{key}; {owner} has {choices or 'no settings'}{advice}")


def _fields(kind: Any) -> tuple[Field[Any], ...]:
    return fields(kind)


def _check(declared: Field[Any], value: Any, prefix: str) -> None:
    if cause := fault(declared.type, value):
        shown = "null" if value is None else " ".join(str(value).split())[:LONGEST_SHOWN]
        raise InputError(f"{prefix}{declared.name}={shown}: {cause}")
