"""What the tools ask of a dialect: how its programs stand in logs, folders and Python files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ..ir.verify import Diagnostic

_NEVER = "(?!)"


class Dump(NamedTuple):
    """A file in a folder of dumps."""

    path: str
    label: str
    when: Literal["before", "after"] | None
    run: str | None = None
    """Which compilation, where the folder holds several."""


class Conventions(NamedTuple):
    """Facts, then hooks. The defaults declare nothing. The names of a default's parameters are its arguments."""

    headers: Sequence[str] = ()
    """Patterns of what announces a dump at the end of a line, with a group `label`, and perhaps `when`."""
    header_words: Sequence[str] = ("",)
    """Each header holds one of these. Other lines are not searched, which saves time."""
    decorator: str = _NEVER
    """A pattern of the names of the decorators that mark a program, whatever a file imports."""
    statement: str = _NEVER
    """A pattern of what only a program's line has. A logger's prefix is learned from such lines."""
    half_statement: str = _NEVER
    """A pattern of a last line that reads, although it is surely cut short."""
    banners: tuple[str, ...] = ()
    """How the comments begin that stand for imports above a printout."""
    first_banners: tuple[str, ...] = ()
    """Those that no other comes before."""
    attached_comments: tuple[str, ...] = ()
    """How the comments begin that belong to the definition under them."""
    standalone: bool = False
    """Whether a program never has other statements beside its one decorated definition."""
    dump_names: Sequence[str] = ()
    """Examples of what `dumps_in` finds, for a message."""
    package: str = ""
    """The Python package that holds the dialect's `modules`."""
    macros: Sequence[str] = ()
    """The last words of the dialect's decorators that mark no program."""
    variable_maker: str = _NEVER
    """A pattern of the names that, called with nothing in a Python file, declare a variable for its scripts."""

    dumps_in: Callable[[str, Sequence[str]], Sequence[Dump]] = lambda _folder, _entries: ()
    """The dumps among a folder's entries, in the order in which they were written."""
    foreign_format: Callable[[str], str | None] = lambda _text: None
    """For a text in a format that is often taken for this one: what it is, and what to do. Needs `standalone`."""
    is_cut_short: Callable[[str], bool | None] = lambda _text: None
    """Whether a dump stops before its end, or None if nothing shows that."""
    lacks_body: Callable[[str, str], bool] = lambda _last, _around: False
    """Whether a block has only its head, from the last line and the one under which that is indented."""
    elisions: Callable[[Any], Iterable[object]] = lambda _ir: ()
    """The nodes for a `...` that stands for something left out."""
    function_kind: Callable[[Sequence[str], Sequence[str]], str | None] = lambda _decorators, _body: None
    """`"program"` or `"macro"` for a Python function with other decorators, which are given by their full names.

    The body is given as lines. Macros are programs in a file that has no others.
    """
    banner_for: Callable[[Mapping[str, str], Mapping[str, str]], Iterable[str]] = lambda _imports, _aliases: ()
    """Lines that tell the reader of a Python file's imports, which `r.text` has above the script.

    Both arguments map names: to paths, and to usual prefixes.
    """
    notes: Callable[[Any, str, str], list[Diagnostic]] = lambda _ir, _text, _banner: []
    """What `check` reports beside the faults."""
    alike: Callable[[Any, Any, bool], bool | None] = lambda _first, _second, _same_detail: None
    """Whether two traces hold the same function, as far as both can show. None leaves it to fingerprints."""
    rewrites: Callable[[str | None], tuple[Callable[[Any], Any], ...]] = lambda _spelling: ()
    """What `fmt --in-place` may change: each brings a node of Python's `ast` into one of its equivalent forms."""
    spelling: Callable[[str], object] = lambda name: name
    """What prints as the usual name of a spelling. Raises ValueError if there is no such one."""
    not_converted: Callable[[Any, str], Iterable[tuple[int | None, str]]] = lambda _ir, _spelling: ()
    """The line and the message for each thing that the spelling cannot express."""
    converted_imports: Callable[[str, str], Iterable[tuple[int, str]]] = lambda _text, _spelling: ()
    """The offset and the new text, of as many lines, of each import that the spelling needs changed."""
    takes_spelling: Callable[[str, str | None, str], bool] = lambda _path, _prefix, _spelling: True
    """Whether the module that is imported for a usual prefix has the words of the spelling."""
