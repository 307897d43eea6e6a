"""Python's own `ast` classes as a foreign IR. `python python_ast.py FILE` prints a module in generic form."""

import ast
import sys
from pathlib import Path

import docsifier as ds

py = ds.Dialect("py")

_DEPRECATED = {"Num", "Str", "Bytes", "NameConstant", "Ellipsis", "Index", "ExtSlice"}

for name, cls in vars(ast).items():
    if isinstance(cls, type) and issubclass(cls, ast.AST) and name == cls.__name__ and name not in _DEPRECATED:
        # Any value may stand in a field: Python 3.13's own annotations deny the None that `Dict.keys` can hold.
        py.register(cls, dict.fromkeys(cls._fields, object), statement=issubclass(cls, ast.stmt))

if __name__ == "__main__":
    ds.show(ast.parse(Path(sys.argv[1]).read_bytes()), width=100)
