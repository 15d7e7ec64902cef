import json
from pathlib import Path

import pytest

from algorithms import Algorithm
from algorithms.registry import REGISTRY

PAGE = Path(__file__).parents[2] / "docs" / "algorithms.md"


def rows(variant):
    shown = {key: field for key, field in variant.model_fields.items() if key != "name"}
    return [
        f"| `{key}` | `{json.dumps(field.default)}` | {field.description} |".replace(
            "`null`", "none"
        )
        for key, field in shown.items()
    ]


def table_under(title):
    sections = PAGE.read_text(encoding="utf-8").split("\n## ")
    (section,) = (text for text in sections if title in text.splitlines()[0])
    table = section.partition("| Parameter |")[2].split("\n\n")[0]
    return table.splitlines()[2:]


def test_the_shared_parameters_are_listed():
    assert table_under("What all share") == rows(Algorithm)


@pytest.mark.parametrize("name", REGISTRY)
def test_a_variant_lists_what_it_adds_or_changes(name):
    own = [row for row in rows(REGISTRY[name]) if row not in rows(Algorithm)]
    assert table_under(f"`{name}`") == own
