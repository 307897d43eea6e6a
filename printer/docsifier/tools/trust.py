"""Telling the recordings that this user made, and their reproducers, from those that came from elsewhere.

Replaying one runs the code that it names, which a file from elsewhere must not choose. So each is signed with a key
that never leaves the user's own folder, as Jupyter does with notebooks.
"""

from __future__ import annotations

import dataclasses
import functools
import hmac
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path

import click

from ..passes import Reproducer

_KEY_BYTES = 32


@functools.cache
def _key(folder: str) -> bytes | None:
    path = Path(folder, "key")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=functools.partial(os.open, mode=0o600)) as file:
            file.write(secrets.token_bytes(_KEY_BYTES))
    with suppress(OSError):
        return key if len(key := path.read_bytes()) == _KEY_BYTES else None
    return None


def signature(*facts: object) -> str:
    """Empty where no key can be kept."""
    key = _key(click.get_app_dir("docsifier"))
    return "" if key is None else hmac.digest(key, json.dumps(facts).encode(), "sha256").hex()[:32]


def is_own(given: str, *facts: object) -> bool:
    return bool(given) and hmac.compare_digest(given.encode(), signature(*facts).encode())


def _facts(reproducer: Reproducer) -> tuple[object, ...]:
    return reproducer.passes, reproducer.config, reproducer.target, reproducer.text.split()


def signed(reproducer: Reproducer) -> Reproducer:
    """One that names only registered passes needs no signature."""
    needs_one = any(":" in spec for spec in reproducer.passes)
    return dataclasses.replace(reproducer, signature=signature(*_facts(reproducer)) if needs_one else "")


def is_signed(reproducer: Reproducer) -> bool:
    return is_own(reproducer.signature, *_facts(reproducer))
