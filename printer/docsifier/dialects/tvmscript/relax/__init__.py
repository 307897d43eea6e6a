"""Relax: types, dataflow blocks, branches and `R.function`."""
