"""The options that a PassContext's `config` may set, each with a type."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..engine.options import did_you_mean

_TRUTHS = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


class ConfigError(ValueError):
    """An option that nobody registered, or a value of the wrong type."""


@dataclass(frozen=True, slots=True)
class _Option:
    type: type
    default: object
    description: str


_options: dict[str, _Option] = {}


def register_config(key: str, value_type: type, default: object = None, description: str = "") -> None:
    """Let `config` hold `key`. An option of type `list` or `tuple` takes either. Registering it alike again is fine."""
    if not isinstance(value_type, type):
        raise TypeError(f"the type of config option '{key}' must be a class, not {value_type!r}")
    option = _Option(value_type, None if default is None else _converted(key, value_type, default), description)
    known = _options.get(key, option)
    if (known.type, known.default) != (option.type, option.default):
        raise ConfigError(f"config option '{key}' is already registered, as {known.type.__name__} = {known.default!r}")
    _options[key] = option


def list_configs() -> dict[str, dict[str, Any]]:
    """For each option, its `type` by name, its `default` and its `description`."""
    return {
        key: {"type": option.type.__name__, "default": option.default, "description": option.description}
        for key, option in sorted(_options.items())
    }


def default_of(key: str) -> Any:
    return _option(key).default


def validated(config: Mapping[str, object]) -> dict[str, Any]:
    return {key: _converted(key, _option(key).type, value) for key, value in config.items()}


def from_text(key: str, text: str) -> object:
    """An option's value as a command line spells it. The items of a list are separated by commas."""
    wanted = _option(key).type
    try:
        if wanted is bool:
            return _TRUTHS[text.strip().lower()]
        if wanted in (list, tuple):
            return wanted(item.strip() for item in text.split(",") if item.strip())
        if wanted in (int, float, str):
            return wanted(text)
        import json

        return _converted(key, wanted, json.loads(text))
    except (KeyError, ValueError, RecursionError):
        raise ConfigError(f"config option '{key}' takes {wanted.__name__}, not {text!r}") from None


def _option(key: str) -> _Option:
    if key not in _options:
        known = sorted(_options)
        hint = did_you_mean(str(key), known) or "."
        raise ConfigError(f"unknown config option {key!r}{hint} The candidates are: {', '.join(known)}")
    return _options[key]


def _converted(key: str, wanted: type, value: Any) -> object:
    if wanted is bool and type(value) is int and value in (0, 1):
        return bool(value)
    if wanted is float and type(value) is int:
        return float(value)
    if wanted in (list, tuple) and isinstance(value, list | tuple):
        return wanted(value)
    if value is None or not isinstance(value, wanted) or (wanted is int and isinstance(value, bool)):
        raise ConfigError(f"config option '{key}' takes {wanted.__name__}, not {type(value).__name__}")
    return value


IMMUTABLE_MODULE = "testing.immutable_module"
ENABLE_SPAN_BUILDER = "ir.enable_si_builder"

register_config(IMMUTABLE_MODULE, bool, False, "Fail a pass that changes its input in place.")
register_config(ENABLE_SPAN_BUILDER, bool, False, "Let span builders carry spans over to new nodes.")
