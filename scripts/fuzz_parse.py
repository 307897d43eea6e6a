"""Fuzz `parse` with atheris: `python scripts/fuzz_parse.py SEED_FOLDER -max_total_time=300`.

Only ParseError may escape, and whatever parses must print and read back equal.
"""

import sys

import atheris

with atheris.instrument_imports(include=["docsifier"]):
    import docsifier as ds
    from docsifier import api  # noqa: F401  (imported here to be instrumented)
    from docsifier.dialects import tvmscript  # noqa: F401


def one_input(data):
    try:
        ir = ds.parse(data.decode("utf-8", "replace"), spans=len(data) % 2 == 1)
    except ds.ParseError as error:
        assert error.__cause__ is None or "ts." in str(error) or "ds." in str(error), "a rule crashed"
        return
    ds.verify(ir)
    ds.assert_roundtrip(ir)


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
