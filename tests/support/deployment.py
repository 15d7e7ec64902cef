"""The files that a plant copies."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def replaced(text, replacements):
    """The text with a test's own paths and ports."""
    for old, new in replacements.items():
        assert old in text, old
        text = text.replace(old, str(new))
    return text
