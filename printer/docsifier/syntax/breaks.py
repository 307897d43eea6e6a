"""Where to break one line of code so that it looks as black would leave it.

A piece that is too long breaks at its loosest operators or commas if it stands in brackets, and otherwise at a pair
of brackets: the first for a `def`, else the last that lets the text before it fit. Pieces are ranges of an Outline,
and each step looks only at the outermost words of its range, so the work is near linear in the line.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .outline import CLOSE, COMMA, DOT, NO_BREAK, OPEN, OPTIONAL_CLOSE, OPTIONAL_OPEN, Outline


class Cut(NamedTuple):
    """One physical line: a slice of the code, and the punctuation to add on either side."""

    level: int
    before: str
    start: int
    end: int
    after: str


class _Piece(NamedTuple):
    first: int
    stop: int
    level: int
    bracket: int | None = None  # the opener it stands in, if it may break at operators
    comma: bool = False  # a comma is added after it
    explode: bool = False  # one item to a line, even if all would fit


def plan_cuts(code: str, level: int, comment_width: int, width: int, indent_spaces: int) -> list[Cut]:
    """The physical lines of `code`, of which the last is followed by `comment_width` columns of comment."""
    try:
        outline = Outline(code)
    except ValueError:
        return [Cut(level, "", 0, len(code), "")]
    breaker = _Breaker(outline, comment_width, width, indent_spaces)
    return [breaker.cut(piece) for piece in breaker.best_layout(_Piece(0, len(outline.words), level))]


class _Breaker:
    def __init__(self, outline: Outline, comment_width: int, width: int, indent_spaces: int) -> None:
        self._outline = outline
        self._words, self._kinds, self._partners = outline.words, outline.kinds, outline.partners
        self._lefts, self._rights = outline.lefts, outline.rights
        self._comment_width = comment_width
        self._width = width
        self._indent = indent_spaces
        self._deepest = width // max(indent_spaces, 1)
        self._needs_parentheses: dict[int, bool] = {}

    def best_layout(self, line: _Piece) -> list[_Piece]:
        pieces = self._layout(line, parenthesise=False)
        if self._words[0] == "def":
            return self._hug_annotation(line, pieces)
        if self._fits(pieces[0]) or OPTIONAL_OPEN not in self._kinds:
            return pieces
        if any(self._kinds[piece.first] == OPTIONAL_CLOSE for piece in pieces):
            return pieces
        other = self._layout(line, parenthesise=True)
        return other if all(map(self._fits, other)) else pieces

    def cut(self, piece: _Piece) -> Cut:
        before = ")" if self._kinds[piece.first] == OPTIONAL_CLOSE else ""
        after = "," if piece.comma else "(" if self._kinds[piece.stop - 1] == OPTIONAL_OPEN else ""
        return Cut(piece.level, before, self._outline.starts[piece.first], self._outline.ends[piece.stop - 1], after)

    def _hug_annotation(self, line: _Piece, pieces: list[_Piece]) -> list[_Piece]:
        """If only the return annotation has items on lines of their own, the signature breaks there first."""
        first_comma = next((piece.first for piece in pieces if piece.comma), 0)
        if "->" not in self._words[:first_comma]:
            return pieces
        opener = self._choose_bracket(line, line.stop, parenthesise=False)
        if opener is None:
            return pieces
        head, body, tail = self._at_bracket(line, opener)
        explode = body.explode or any(piece.comma and piece.bracket == opener for piece in pieces)
        parts = (head, body._replace(explode=explode), tail)
        return [piece for part in parts for piece in self._layout(part, parenthesise=False)]

    def _layout(self, line: _Piece, parenthesise: bool) -> list[_Piece]:
        done, pending = [], [line]
        while pending:
            piece = pending.pop()
            parts = None
            if piece.explode or (piece.level < self._deepest and not self._fits(piece)):
                parts = self._split(piece, parenthesise)
            if parts:
                pending += reversed(parts)
            else:
                done.append(piece)
        return done

    def _room(self, first: int, stop: int, level: int) -> int:
        """The columns left over when these words stand on a line of their own."""
        used = self._rights[stop - 1] - self._lefts[first] + level * self._indent
        used += (self._kinds[first] == OPTIONAL_CLOSE) + (self._kinds[stop - 1] == OPTIONAL_OPEN)
        return self._width - used - (self._comment_width if stop == len(self._kinds) else 0)

    def _fits(self, piece: _Piece) -> bool:
        return self._room(piece.first, piece.stop, piece.level) >= piece.comma

    def _split(self, piece: _Piece, parenthesise: bool) -> list[_Piece] | None:
        if piece.bracket is not None and (parts := self._at_operators(piece, piece.bracket)):
            return parts
        if piece.first == 0 and self._words[0] == "def":
            opener = self._signature_bracket(piece)
        else:
            opener = self._trailing_bracket(piece, parenthesise)
        return None if opener is None else self._at_bracket(piece, opener)

    # Breaking at operators and commas

    def _loosest(self, first: int, stop: int) -> tuple[int, list[int]]:
        """The best priority outside brackets, and the words that have it."""
        kinds, partners, priorities = self._kinds, self._partners, self._outline.priorities
        places: list[int] = []
        best, index = NO_BREAK, first
        while True:
            index = (partners[index] if OPEN <= kinds[index] <= OPTIONAL_OPEN else index) + 1
            if index >= stop:
                return best, places
            priority = priorities[index]
            if priority > best:
                best, places = priority, [index]
            elif priority and priority == best:
                places.append(index)

    def _at_operators(self, piece: _Piece, bracket: int) -> list[_Piece] | None:
        priority, places = self._loosest(piece.first, piece.stop)
        if not places or (priority == DOT and len(places) == 1):
            return None
        starts = [piece.first, *places]
        comma = piece.comma
        if priority == COMMA and self._words[piece.stop - 1] != ",":
            unpacks = any(self._words[start] in ("*", "**") for start in starts)
            comma = not unpacks or self._outline.is_display(bracket)
        parts = [_Piece(first, stop, piece.level, bracket) for first, stop in pairwise(starts)]
        return [*parts, _Piece(places[-1], piece.stop, piece.level, bracket, comma)]

    # Breaking at brackets

    def _at_bracket(self, piece: _Piece, opener: int) -> list[_Piece]:
        closer, words = self._partners[opener], self._words
        comma = explode = False
        if words[0] == "from":
            comma, explode = True, self._loosest(opener + 1, closer)[0] == COMMA
        elif self._outline.is_display(opener):
            explode = self._loosest(opener + 1, closer)[0] == COMMA
        elif piece.first == 0 and words[0] == "def" and words[opener] == "(" and "->" not in words[:opener]:
            comma = self._loosest(opener + 1, closer)[0] != COMMA
        return [
            _Piece(piece.first, opener + 1, piece.level),
            _Piece(opener + 1, closer, piece.level + 1, opener, comma, explode),
            _Piece(closer, piece.stop, piece.level, None, piece.comma),
        ]

    def _signature_bracket(self, piece: _Piece) -> int | None:
        """The parameters; if there are none, the return annotation; failing that, the type parameters."""
        found, index = None, 0
        while index < piece.stop:
            closer = self._partners[index]
            if OPEN <= self._kinds[index] <= OPTIONAL_OPEN and closer < piece.stop:
                if closer > index + 1:
                    if self._words[index] != "[":
                        return index
                    found = index
                index = closer
            index += 1
        return found

    def _trailing_bracket(self, piece: _Piece, parenthesise: bool) -> int | None:
        """The last bracket with a head that fits, among those with a tail that fits; or else the very last."""
        last = self._choose_bracket(piece, piece.stop, parenthesise)
        if last is None or self._room(piece.first, last + 1, piece.level) >= 0:
            return last
        for limit in self._shorter_heads(piece):
            opener = self._choose_bracket(piece, limit, parenthesise)
            if opener is None or self._room(piece.first, opener + 1, piece.level) >= 0:
                return opener
        return last

    def _shorter_heads(self, piece: _Piece) -> Iterator[int]:
        """Each closing bracket but the last, from the right, while all from there on fits on one line."""
        if self._comment_width and piece.stop == len(self._kinds):
            return
        kinds, index, passed_one = self._kinds, piece.stop - 1, False
        while index > piece.first and self._room(index, piece.stop, piece.level) >= piece.comma:
            if kinds[index] >= CLOSE and self._partners[index] < index - 1:
                if passed_one:
                    yield index + 1
                if kinds[index] == CLOSE:
                    index, passed_one = self._partners[index], True
            index -= 1

    def _last_bracket(self, piece: _Piece, stop: int, limit: int) -> int | None:
        """The opener of the last pair that closes before `stop`. A written pair must also close before `limit`."""
        index = stop - 1
        while index >= piece.first:
            if self._kinds[index] >= CLOSE:
                opener = self._partners[index]
                if opener < piece.first:
                    return None
                if opener < index - 1 and (index < limit or self._kinds[index] == OPTIONAL_CLOSE):
                    return opener
                index = opener
            index -= 1
        return None

    def _choose_bracket(self, piece: _Piece, limit: int, parenthesise: bool) -> int | None:
        opener = self._last_bracket(piece, piece.stop, limit)
        return opener if opener is None or parenthesise else self._avoid_parentheses(piece, opener, limit)

    def _avoid_parentheses(self, piece: _Piece, opener: int, limit: int) -> int | None:
        """Instead of an optional bracket, an earlier one, where that looks as good."""
        if self._kinds[opener] == OPEN or self._words[0] == "from":
            return opener
        closer = self._partners[opener]
        if opener not in self._needs_parentheses:
            self._needs_parentheses[opener] = not self._breaks_well_bare(opener + 1, closer, piece.level + 1)
        if self._needs_parentheses[opener]:
            return opener
        earlier = self._last_bracket(piece, closer, limit)
        if earlier is not None:
            if self._spoils_assignment(piece, opener, earlier):
                return opener
            if (chosen := self._avoid_parentheses(piece, earlier, limit)) is not None:
                return chosen
        word = self._words[opener + 1]
        if closer > opener + 2 or ("." in word and word.partition(".")[0].isidentifier()):
            return opener
        if closer + 1 == len(self._kinds) and self._room(piece.first, closer, piece.level) >= 0:
            return None  # only the comment is too long
        return opener if self._room(opener + 1, closer, piece.level + 1) >= 0 else None

    def _breaks_well_bare(self, first: int, stop: int, level: int) -> bool:
        """Whether an expression has at most one loosest operator, with brackets to break at on its far side."""
        priority, places = self._loosest(first, stop)
        if len(places) != 1 or priority == DOT:
            return len(places) <= 1
        kinds, partners = self._kinds, self._partners
        if kinds[first] == OPEN and partners[first] > first + 1:
            rest = partners[first]
            reach = next((index + 1 for index in range(rest, stop) if kinds[index] == OPEN), stop)
            if self._room(rest, reach, level) >= 0:
                return True
        opener = partners[stop - 1]
        if kinds[stop - 1] != CLOSE or opener == stop - 2:
            return False
        if self._words[opener] == "[" and not self._outline.is_display(opener):
            return False
        return OPEN in kinds[first:opener] or self._room(first, opener + 1, level) >= 0

    def _spoils_assignment(self, piece: _Piece, value: int, earlier: int) -> bool:
        """Whether breaking at `earlier` would tear a target that fits, or leave the first line too long."""
        if value == 0 or self._words[value - 1] != "=" or not any(self._kinds[piece.first : value]):
            return False
        if self._room(piece.first, value + 1, piece.level) < 0:
            return False
        if earlier < value:
            return True
        keyword = max((index for index in range(value, earlier) if self._words[index] == "="), default=value)
        return CLOSE not in self._kinds[keyword:earlier] and self._room(piece.first, earlier + 1, piece.level) < 0
