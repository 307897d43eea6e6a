"""Finding the strings, comments and open brackets of text that may not be valid Python."""

from __future__ import annotations

import re

_LONG = r'"""(?:[^"\\]++|\\.?|"(?!""))*+(?:""")?' + "|" + r"'''(?:[^'\\]++|\\.?|'(?!''))*+(?:''')?"
_SHORT = r'"(?:[^"\\\n]++|\\.?)*+"?' + "|" + r"'(?:[^'\\\n]++|\\.?)*+'?"
STRING_OR_COMMENT = re.compile(rf"{_LONG}|{_SHORT}|#[^\n]*", re.DOTALL)


def masked(text: str) -> str:
    """The code alone: comments go, every string is `""`, and one that is never closed is `"`."""

    def mask(match: re.Match[str]) -> str:
        word = match[0]
        quote = word[:3] if word.startswith(('"""', "'''")) else word[0]
        return "" if quote == "#" else '""' if word[len(quote) :].endswith(quote) else '"'

    return STRING_OR_COMMENT.sub(mask, text)


def left_open(code: str) -> int:
    """How many more brackets open than close."""
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


def inside_strings(text: str) -> set[int]:
    """The lines, counted from 0, that begin inside a string."""
    found: set[int] = set()
    if '"""' in text or "'''" in text:
        line, offset = 0, 0
        for match in STRING_OR_COMMENT.finditer(text):
            if "\n" in match[0]:
                line += text.count("\n", offset, match.start())
                offset = match.start()
                found.update(range(line + 1, line + 1 + match[0].count("\n")))
    return found
