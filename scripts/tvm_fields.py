"""Record, for the installed TVM, which fields of each type its JSON format writes as plain integers.

Every other integer there is a reference to another node. Run this under each supported release; it updates
printer/docsifier/dialects/tvmscript/tvm_fields.json.
"""

import json
from pathlib import Path

import tvm
import tvm.relax
import tvm_ffi
from tvm_ffi.core import _lookup_or_register_type_info_from_type_key as type_info

TARGET = Path(__file__).parents[1] / "printer/docsifier/dialects/tvmscript/tvm_fields.json"
IR_NAMESPACES = ("ir.", "prim.", "tirx.", "s_tir.", "relax.", "target.")
NOT_IR = ("meta_schedule", ".transform.", ".dpl.", "Frame", ".vm.", ".Exec", "Config", "Schedule")


def integer_fields(type_key):
    names = []
    info = type_info(type_key)
    while info is not None:
        names += [f.name for f in info.fields or () if json.loads(f.metadata["type_schema"])["type"] == "int"]
        info = info.parent_type_info
    return sorted(names)


def main():
    keys = map(str, tvm_ffi.registry.get_registered_type_keys())
    wanted = sorted(key for key in keys if key.startswith(IR_NAMESPACES) and not any(word in key for word in NOT_IR))
    table = json.loads(TARGET.read_text()) if TARGET.exists() else {}
    table[".".join(tvm.__version__.split(".")[:2])] = {key: integer_fields(key) for key in wanted}
    releases = [
        f'"{release}": {{\n' + ",\n".join(f'  "{key}": {json.dumps(names)}' for key, names in types.items()) + "\n}"
        for release, types in sorted(table.items())
    ]
    TARGET.write_text("{" + ",\n".join(releases) + "}\n")


if __name__ == "__main__":
    main()
