"""A reproducer as a Python file that needs TVM alone."""

from __future__ import annotations

import inspect
import json
import re
import textwrap
from typing import Any

from ... import engine
from ...dialects.tvmscript import Module
from ...engine import Options
from ...passes import Reproducer
from ...passes.specs import arguments_in, name_in
from .catalogue import CODE_GENERATORS, VM_CODE_GENERATOR, full_name, passes
from .contexts import config_types
from .emitting import to_json
from .installed import Live, tvm
from .loading import complaint_about, to_tvm
from .program import from_tvm

_IMPORT = re.compile(r"^# (?=from [\w.]+ import )", re.MULTILINE)
_ERROR_LINES = 12


def _call(spec: str) -> str:
    """The Python that applies a pass to `mod`."""
    if not spec.startswith("tvm:"):
        raise ValueError(f"{name_in(spec)} is not one of TVM's own passes, so TVM alone cannot run it")
    name, (args, keywords) = full_name(name_in(spec).removeprefix("tvm:")), arguments_in(spec)
    if name == VM_CODE_GENERATOR:
        return 'tvm.get_global_func("relax.VMCodeGen")(tvm.relax.ExecBuilder(), mod)'
    if name.startswith(CODE_GENERATORS):
        target = next(iter([*args, *keywords.values()]), name.removeprefix(CODE_GENERATORS))
        return f"tvm.get_global_func({name!r})(mod, tvm.target.Target({target!r}))"
    if name not in passes():
        raise ValueError(f"{name} is a pipeline; record it, and reduce the pass in it that fails")
    names = list(inspect.signature(passes()[name]).parameters)
    written = [
        f"{label}{f'tvm.target.Target({value!r})' if key == 'target' else repr(value)}"
        for key, label, value in [
            *((key, "", each) for key, each in zip(names, args, strict=False)),
            *((key, f"{key}=", each) for key, each in keywords.items()),
        ]
    ]
    return f"mod = {'' if name.startswith('tilelang.') else 'tvm.'}{name}({', '.join(written)})(mod)"


def _as_script(module: Live) -> tuple[list[str], str]:
    text = _IMPORT.sub("", engine.script(from_tvm(module), None, Options()))
    flags = "" if complaint_about(module) is None else "(check_well_formed=False)"
    lines = text.replace("@I.ir_module\n", f"@I.ir_module{flags}\n").splitlines()
    imports = [line for line in lines if line.startswith("from ")]
    return imports, "\n".join(line for line in lines if line not in imports).strip() + "\n\n\nmod = Module"


def _as_json(module: Live) -> tuple[list[str], str]:
    shown = textwrap.indent(engine.script(from_tvm(module), None, Options(show_meta=False)), "# ", lambda _: True)
    return (
        [],
        f"# TVM's parser cannot load this exactly.\n{shown}\nmod = tvm.ir.load_json({to_json(module)!r})",
    )


def bug_reports(ir: Any, saved: Reproducer) -> list[str]:
    """The file with the module as TVMScript, and with it as JSON. Only running the first tells if it will do."""
    calls = [_call(spec) for spec in saved.passes]
    module = to_tvm(ir if isinstance(ir, Module) else Module((ir,)))
    settings = {"opt_level": saved.opt_level != 2 and saved.opt_level, "required_pass": list(saved.required_pass)}
    settings |= {"disabled_pass": list(saved.disabled_pass)}
    settings |= {"config": {key: value for key, value in saved.config.items() if key in config_types()}}
    stated = ", ".join(f"{key}={value!r}" for key, value in settings.items() if value or value is saved.opt_level)
    target = json.loads(saved.target) if saved.target.startswith("{") else saved.target
    contexts = [f"tvm.target.Target({target!r})"] * bool(target) + [f"tvm.transform.PassContext({stated})"] * bool(
        stated
    )
    run = "\n".join(calls)
    run = f"with {', '.join(contexts)}:\n{textwrap.indent(run, '    ')}" if contexts else run
    first = ["import tilelang"] * any("tilelang" in call for call in calls) + ["import tvm"]
    return [
        "\n".join([*first, *imports, "", "", program, run, ""])
        for imports, program in (_as_script(module), _as_json(module))
    ]


def with_outcome(report: str, error: str) -> str:
    """With the version and the error at its top."""
    lines = [
        f"With TVM {tvm.__version__} this fails:",
        "",
        *(f"  {line}" for line in error.splitlines()[:_ERROR_LINES]),
    ]
    return "".join(f"# {line}".rstrip() + "\n" for line in lines) + "\n" + report
