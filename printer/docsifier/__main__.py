"""`python -m docsifier`."""

from .cli import main

main()
