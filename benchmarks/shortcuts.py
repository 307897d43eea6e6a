"""What each shortcut gains over its plain counterpart: `python benchmarks/shortcuts.py MODULE.tvmscript`."""

import sys
from pathlib import Path

from timing import in_turns, report

import docsifier as ds
from docsifier.engine.print import fast_path, script
from docsifier.ir.copies import Lockstep
from docsifier.ir.stack import collector_paused
from docsifier.passes import functions_of
from docsifier.passes.changes import Version
from docsifier.syntax.parse import parse_script


def gain(what, plain, quick):
    with collector_paused():
        slow, fast = in_turns(5, plain, quick)
    return report(what, slow / fast, at_least=1.5)


def gains(text):
    ir, copy, options = ds.parse(text), ds.parse(text), ds.Options()
    pairs = list(zip(functions_of(ir).values(), functions_of(copy).values(), strict=True))
    large = max(functions_of(ir).values(), key=lambda function: len(function.body))
    edited = ds.replace(large, body=large.body[:-1] + large.body[:1])

    def fast():
        return fast_path.script(ir, None, options)

    yield gain("fast path, against the careful printer", lambda: script.script(ir, None, options), fast)
    yield gain(
        "fast path, against itself with the scope analysis",
        lambda: fast_path.after_analysis(script.analyse(ir, None, options, None)),
        fast,
    )
    yield gain("lexer, against the precise one", lambda: parse_script(text, precise=True), lambda: parse_script(text))
    yield gain(
        "a change in a large function found side by side, against fingerprints",
        lambda: Version(large).content == Version(edited).content,
        lambda: Version(large).same_as(Version(edited)),
    )
    yield gain(
        "copies set aside by the diff, against equal",
        lambda: [ds.equal(*pair) for pair in pairs],
        lambda: [Lockstep().copies(*pair) for pair in pairs],
    )


if __name__ == "__main__":
    sys.exit(not all([*gains(Path(sys.argv[1]).read_text("utf-8"))]))
