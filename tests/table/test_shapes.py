"""Parsing one number of each shape gives what parsing each would, to the last bit."""

import random

import numpy as np
import pytest

from nearkin.table import Hints, Schema, as_table
from nearkin.table.numbers import parse_bound, parse_number
from nearkin.table.shapes import Shapes

DRESSES = ["{}", "${}", "-${}", "({})", "{}%", "{} kg", "{} €", "{}-", "<{}", "−{}", " {}\n"]
DRESSES += ["{}e3", "{}E-2", "{} m²", "Rs. {}", "{}°C", "１{}", "{}x1", "{} 000"]


def amount(rng):
    size = rng.choice([0, rng.random(), rng.uniform(0, 10 ** rng.randint(1, 17))])
    text = f"{size:{rng.choice(['', ',', '07'])}.{rng.randint(0, 4)}f}"
    marks = rng.choice([",.", ".,", " ,", "'.", "\xa0,"])
    return text.translate(str.maketrans(",.", marks))


@pytest.mark.parametrize("mark", ".,")
def test_shapes_agree_with_parsing_each_text(mark):
    rng = random.Random(mark)
    texts = [*{rng.choice(DRESSES).format(amount(rng)): 0 for _ in range(20_000)}, "", "inf", "?"]
    numbers = {text: parse_number(text) or parse_bound(text) for text in texts}
    values = {text: number.value(mark) if number else np.nan for text, number in numbers.items()}
    forms = {text: n and (n.unit, n.mark, n.ambiguous) for text, n in numbers.items()}
    shapes = Shapes(texts)
    assert len(shapes.samples) < 0.7 * len(texts)
    assert [forms[shapes.samples[code]] for code in shapes.codes] == list(forms.values())
    sampled = np.array([values[text] for text in shapes.samples])
    percent = np.array([text.endswith("%") for text in shapes.samples])
    np.testing.assert_array_equal(shapes.values(sampled, percent), list(values.values()))


def test_a_named_gap_may_be_shaped_like_the_numbers():
    table = as_table({"price": ["$999", "$120", "$345"]}, Hints(missing="$999"))
    np.testing.assert_array_equal(Schema.learn(table).read(table)[:, 0], [np.nan, 120, 345])
    gaps = as_table({"price": ["$999"]})
    assert np.isnan(Schema.learn(table).read(gaps)).all()
