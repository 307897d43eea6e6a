"""A trace as one HTML page that needs nothing else."""

from .page import TITLE, html_report

__all__ = ["TITLE", "html_report"]
