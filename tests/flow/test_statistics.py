from functools import reduce
from operator import add

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eddycat.flow.scan import slab_statistics


@pytest.mark.parametrize("homogeneous", [(1, 2), (1,), (2,), ()])
def test_merged_statistics_are_those_of_all_the_data(homogeneous):
    rng = np.random.default_rng(0)
    data = (1e4 + rng.standard_normal((5, 3, 4, 6, 7))).astype(np.float32)
    merged = reduce(add, (slab_statistics(list(snapshot), homogeneous) for snapshot in data))

    exact, axes = data.astype(np.float64), (0, *(2 + axis for axis in homogeneous))
    deviation = exact - exact.mean(axes, keepdims=True)
    product = deviation[:, :1] * deviation[:, 1:2]
    assert_allclose(merged.mean, exact.mean(axes, keepdims=True)[0], rtol=1e-14)
    assert_allclose(merged.rms, exact.std(axes, keepdims=True)[0], rtol=1e-10)
    assert_allclose(merged.uv, product.mean(axes, keepdims=True)[0, 0], atol=1e-10)
    assert_allclose(merged.least, exact.min(axes, keepdims=True)[0], rtol=0)
    assert_allclose(merged.greatest, exact.max(axes, keepdims=True)[0], rtol=0)


def test_a_steady_field_has_an_rms_of_exactly_zero():
    steady = slab_statistics([np.full((2, 3, 5), 0.1, np.float32)] * 3, (1, 2))
    assert not (steady + steady + steady).rms.any()
