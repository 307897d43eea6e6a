"""How many terminal columns a piece of text takes."""


def display_width(text: str) -> int:
    """Wide characters count twice; combining marks and control characters not at all."""
    if text.isascii() and text.isprintable():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
