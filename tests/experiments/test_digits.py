import math

import pytest

from relift.experiments.digits import number_text


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.95321, 0, "0.953"),
        (0.0041236, math.nan, "0.00412"),
        (-53.14, 2, "-53.1"),
        (9.9996, 0, "10.0"),
        (1946.876, 30, "1,947"),
        (1946.876, 0.05, "1,946.88"),
        (20, 1e-14, "20.0"),
        (-1e-16, 0, "0"),
        (0, 0.03, "0.00"),
    ],
)
def test_a_number_has_three_digits_or_as_many_as_its_error_needs(value, error, text):
    assert number_text(value, error) == text
