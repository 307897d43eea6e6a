"""Our diff in the report of a failed `tvm.ir.assert_structural_equal`. The traceback has its operands."""

from __future__ import annotations

import traceback

_LINES_KEPT = 2


def explanation(error: BaseException) -> str | None:
    """The start of TVM's message and the diff, if this is that assertion's error and the diff has something to say."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    for frame in frames:
        is_of_tvm = str(frame.f_globals.get("__name__")).startswith("tvm.")
        if is_of_tvm and frame.f_code.co_name == "assert_structural_equal" and {"lhs", "rhs"} <= frame.f_locals.keys():
            from ..tools.diff import diff

            try:
                report = diff(frame.f_locals["lhs"], frame.f_locals["rhs"])
                lines = str(error).splitlines()[:_LINES_KEPT]
                return "\n".join([*lines, "", "docsifier's diff (- lhs, + rhs):", str(report)]) if report else None
            except Exception:  # TVM's own message will do
                return None
    return None
