"""Compare `width=` with black: the share of statements that break alike, and the speed.

    python benchmarks/wrapping.py FILE... [--width 88 --width 80] [--show 5]

Agreement is counted over the distinct statements that are too long for one line, and over all statements. Two
layouts agree when they have the same lines and indentation; spacing inside a line and the kind of quotes, which
black restyles and `width=` keeps, are ignored. Speed is that of black on the unwrapped text against a whole `render`.
"""

from __future__ import annotations

import argparse
import io
import re
import time
import tokenize
from pathlib import Path

import black

from docsifier.syntax.errors import ParseError
from docsifier.syntax.parse import parse_script
from docsifier.syntax.render import render

_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_NOT_CODE = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


def statements(text: str) -> list[str]:
    """The text of each logical line."""
    lines, found, first = text.split("\n"), [], None
    for token in tokenize.generate_tokens(io.StringIO(text + "\n").readline):
        if token.type == tokenize.NEWLINE:
            found.append("\n".join(lines[first : token.start[0]]))
            first = None
        elif first is None and token.type not in _NOT_CODE:
            first = token.start[0] - 1
    return found


def layout(statement: str) -> list[tuple[int, str]]:
    lines = _STRING.sub('""', statement).replace("e+", "e").split("\n")
    return [(len(line) - len(line.lstrip()), line.replace(" ", "")) for line in lines]


def compare(files: list[Path], width: int, show: int) -> None:
    total = differing = size = 0
    black_seconds = our_seconds = 0.0
    long: dict[str, bool] = {}
    for file in files:
        try:
            docs = parse_script(file.read_text("utf-8"), utf8_escapes=True)
        except ParseError as error:
            print(f"skipped {file}: {error.message}")
            continue
        plain = render(docs)
        start = time.process_time()
        theirs = black.format_str(plain, mode=black.Mode(line_length=width))
        middle = time.process_time()
        ours = render(docs, width=width)
        our_seconds += time.process_time() - middle
        black_seconds += middle - start
        size += len(plain)
        for line, mine, other in zip(statements(plain), statements(ours), statements(theirs), strict=True):
            same = layout(mine) == layout(other)
            total += 1
            differing += not same
            if not same and line not in long and show > 0:
                show -= 1
                print(f"--- {file}\n{mine}\n--- black\n{other}\n")
            if len(line) > width or not same:
                long[line] = same
    print(
        f"width {width}: {1 - differing / max(total, 1):.2%} of {total:,} statements agree; "
        f"{sum(long.values()) / max(len(long), 1):.2%} of {len(long):,} distinct long ones\n"
        f"  black {size / black_seconds / 1e6:.3f} MB/s, render {size / our_seconds / 1e6:.2f} MB/s: "
        f"{black_seconds / our_seconds:.0f} times as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="scripts to wrap")
    parser.add_argument("--width", type=int, action="append", help="may be repeated (default: 88 and 80)")
    parser.add_argument("--show", type=int, default=0, help="print this many disagreements")
    arguments = parser.parse_args()
    for width in arguments.width or (88, 80):
        compare(arguments.files, width, arguments.show)


if __name__ == "__main__":
    main()
