"""Take the models of the onnx package's backend tests to script and back. The protobufs must be equal, names and all.

Usage: python scripts/check_onnx.py [MODEL.onnx...]

Those are its stored models, and the ones that its node tests build.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx.backend.test.case.node import collect_testcases

import docsifier as ds
from docsifier.bridges.onnx import from_onnx, to_onnx
from docsifier.dialects.onnx import dialect


def models(paths: list[str]) -> Iterator[tuple[str, str, onnx.ModelProto]]:
    for path in map(Path, paths) if paths else sorted(Path(onnx.__file__).parent.glob("backend/test/data/**/*.onnx")):
        yield "stored", str(path), onnx.load(path, load_external_data=False)
    with warnings.catch_warnings(action="ignore"):
        cases = [] if paths else collect_testcases(None)
    yield from (("built", case.name, case.model) for case in cases if case.model is not None)


def problem_with(model: onnx.ModelProto) -> str | None:
    ir = from_onnx(model)
    again = ds.parse(ds.script(ir, strict=True), dialect)
    if not ds.equal(ir, again):
        return "the script reads back as other IR"
    if to_onnx(again).SerializeToString() != model.SerializeToString():
        return "the protobufs differ"
    return next((f"has a fault: {each}" for each in ds.verify(ir)), None)


def main(paths: list[str]) -> int:
    results: dict[str, list[bool]] = {}
    for kind, name, model in models(paths):
        problem = problem_with(model)
        results.setdefault(kind, []).append(problem is None)
        if problem:
            print(f"{name}: {problem}")
    for kind, each in results.items():
        print(f"{kind}: {sum(each)} of {len(each)} models come back equal")
    return int(not all(map(all, results.values())))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
