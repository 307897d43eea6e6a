"""Putting the page together. It gets the trace as data, and its scripts build the elements from that."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from importlib import resources
from string import Template

from ..model import Step, Trace
from .content import content_of

TITLE = "<title>docsifier trace</title>"
"""A line near the top of every report."""

_SCRIPTS = (
    "data",
    "elements",
    "words",
    "code",
    "search",
    "view",
    "changes",
    "module",
    "detail",
    "steps",
    "plot",
    "page",
)
"""They share one scope, in this order."""


def html_report(trace: Trace, steps: Iterable[Step], function: str | None = None, dialects: Sequence[str] = ()) -> str:
    """`steps` gives the trace's, and may show progress meanwhile. The page opens filtered to `function`.

    `dialects` are as the command line named them, for the commands that the page offers.
    """
    content = content_of(trace, steps, dialects) | {"filter": function}
    script = '"use strict";\n' + "\n".join(_resource(f"{name}.js") for name in _SCRIPTS)
    return Template(_resource("page.html")).substitute(
        style=_resource("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(content, separators=(",", ":")).replace("<", "\\u003c"),  # so nothing can end the element
    )


def _resource(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")
