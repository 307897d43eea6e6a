"""The library's entry points. They supply the default dialect, and take foreign objects as well as IR."""

from __future__ import annotations

from typing import Any

from . import engine
from .bridges import adopt, is_live
from .dialects import default_dialect, format_of, recognise
from .engine import Options
from .engine.formats import Input
from .engine.tables import Dialects, listed
from .ir import equality
from .ir import verify as verifying
from .ir.copies import Lockstep
from .ir.stack import collector_paused
from .syntax.errors import UNLIMITED, Limits, ParseError
from .syntax.parse import normalise_line_ends
from .syntax.size import check_size

_LOOKED_AT = 1 << 15  # characters


def script(ir: object, dialect: Dialects | None = None, **options: Any) -> str:
    """The text of any IR, sound or not. `options` are the fields of `Options`.

    Nodes know their dialects, so `dialect` is needed only for rules that they do not bring themselves.
    """
    chosen = Options().updated(**options)
    if is_live(ir):
        with collector_paused():  # until the converted IR is gone, or the collector would go through it all
            return _script_live(ir, dialect, chosen)
    return engine.script(adopt(ir), dialect, chosen, default_dialect)


def _script_live(live: object, dialect: Dialects | None, options: Options) -> str:
    from .bridges.tvm.underlining import with_targets

    ir, options = with_targets(live, options)
    return engine.script(ir, dialect, options, default_dialect)


def show(ir: object, dialect: Dialects | None = None, **options: Any) -> None:
    """Print `script(ir)`, highlighted on a terminal or in Jupyter. Metadata is left out unless `show_meta=True`."""
    from .syntax.highlight import display

    display(script(ir, dialect, **{"show_meta": False, **options}))


def parse(
    text: str,
    dialect: Dialects | None = None,
    *,
    spans: bool = False,
    filename: str = "<string>",
    limits: Limits | None = None,
) -> Any:
    """The IR of one program. Nothing in the text is run. Raises ParseError.

    Without a dialect, it is TVMScript unless it shows itself to be MLIR, or the script of MLIR or ONNX. Every statement
    gets a span; with `spans=True`, every node of a script does. `filename` appears in spans and errors.
    """
    if dialect is None and isinstance(text, str):
        dialect, is_script = recognise(text[:_LOOKED_AT].removeprefix("\ufeff").split("\n")) or (None, True)
        if not is_script and (format := format_of(dialect)) is not None:
            text = normalise_line_ends(text)
            try:
                check_size(text, limits or Limits())
                return format.read(Input(text, filename, limits or Limits()))
            except ParseError as error:
                raise error.locate(text, filename) from None
    return engine.parse(
        text, default_dialect() if dialect is None else dialect, spans=spans, filename=filename, limits=limits
    )


def equal(a: object, b: object) -> bool:
    """Whether two pieces of IR are the same up to renaming. Spans and hints do not count."""
    return equality.equal(adopt(a), adopt(b))


def fingerprint(ir: object) -> str:
    """Forty hexadecimal digits that are the same for equal IR, in every process."""
    return equality.fingerprint(adopt(ir))


def verify(ir: object) -> list[verifying.Diagnostic]:
    """The faults of scope and shape in some IR, then what its dialects' lints find. Empty if all is well."""
    return verifying.verify(adopt(ir))


def assert_roundtrip(ir: object, dialect: Dialects | None = None) -> None:
    """Raise AssertionError unless the IR reads back equal, both from its usual text and from its generic form."""
    __tracebackhide__ = True
    ir = adopt(ir)
    assert_reads_back(ir, dialect)
    assert_reads_back(ir, dialect, generic=True)


def assert_reads_back(
    ir: object,
    dialect: Dialects | None,
    *,
    generic: bool = False,
    text: str | None = None,
    memo: dict[Any, Any] | None = None,
) -> None:
    """As `assert_roundtrip`, for one of the two forms. The generic one takes several times the time and memory.

    A caller that has printed it already gives the `text`, and all its dialects.
    """
    __tracebackhide__ = True
    dialects = [*listed(dialect), *([] if text else engine.dialects_of(ir))] or None
    form, text = "generic form" if generic else "text", text or script(ir, dialects, generic=generic)
    try:
        again = engine.parse(text, dialects or default_dialect(), limits=UNLIMITED, memo=memo)
    except ParseError as error:
        raise AssertionError(f"the {form} does not parse:\n{error}") from None
    if not (Lockstep().copies(again, ir) or equal(again, ir)):
        raise AssertionError(f"the {form} reads back as different IR:\n{_contrast(ir, again, dialects, text)}")


def _contrast(ir: object, again: object, dialects: Dialects | None, text: str) -> str:
    """The start of the text, and where the generic forms part."""
    from difflib import unified_diff

    before, after = (script(each, dialects, generic=True, show_meta=False).splitlines() for each in (ir, again))
    changes = list(unified_diff(before, after, "the IR", "read back", n=1, lineterm=""))
    return "\n".join(line[:400] for line in [*text.splitlines()[:20], "", *changes[:40]])
