"""Text that people type."""

import unicodedata

_JOINERS = "\u200c\u200d"  # Persian and Indic scripts need them.


def is_plain(text: str) -> bool:
    """Whether it is one visible line. `isprintable` would refuse every space but ASCII's."""
    return bool(text.strip()) and all(
        each.isprintable() or unicodedata.category(each) == "Zs" or each in _JOINERS
        for each in text
    )
