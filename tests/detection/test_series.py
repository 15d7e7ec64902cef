import numpy as np
import pytest

from inspector.detection.series import middle


@pytest.mark.parametrize("axis", range(3))
def test_middle_is_the_upper_median_for_every_length(axis):
    rng = np.random.default_rng(axis)
    for count in range(1, 70):
        values = rng.normal(size=np.roll([count, 5, 7], axis)).astype(np.float32)
        assert (middle(values, axis) == np.quantile(values, 0.5, axis, method="higher")).all()
