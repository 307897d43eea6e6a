"""What one attempt to print teaches the next.

Most IR prints in one quick attempt. When an attempt meets something that it should have known earlier, such as a
rule that fails or a variable that escapes the frame a rule gave it, it notes that here and the printer starts again.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from .dialect import PrintRule


@dataclass(slots=True)
class Plan:
    careful: bool = False
    """Journal everything, so that a rule can be rolled back, and go to any depth."""
    check_docs: bool = False
    """Look inside each rule's result, since some rule made a Doc that cannot be rendered."""
    explicit_unknowns: bool = False
    """Unknown constants would share indices with known ones, so spell them out."""
    pinned: set[int] = field(default_factory=set)
    """Variables to declare at the top."""
    reserved: set[str] = field(default_factory=set)
    hints: dict[int, str] = field(default_factory=dict)
    """Name hints to use in place of the variables' own."""
    shared: set[int] = field(default_factory=set)
    failed: dict[tuple[int, PrintRule], str | None] = field(default_factory=dict)
    """Rules not to try again on a node, with the fault to report; None if the rule merely declined."""
    statement_rules: set[PrintRule] = field(default_factory=set)
    """Rules found to give statements, which are of no use inside an expression."""
    keep_alive: list[object] = field(default_factory=list)
    """Nodes that a rule may have made, whose `id` must not pass to others."""


class StartAgain(BaseException):
    """Abandons a quick attempt. It is no Exception, so that a rule cannot catch it by accident."""
