"""Docs and their text: rendering and parsing. Nothing here knows any IR."""
