from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from eddycat.flow.grid import Axis
from eddycat.ingest.overlap import shared_volumes
from eddycat.ingest.segment import segment
from flows import channel, in_slabs, noise, unit_family


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.001, 0.3, 1e9]), st.sampled_from([0.001, 0.3]))
def test_overlap_of_stretches_is_the_count_on_label_arrays(seed, hole_a, hole_b):
    grid = replace(channel((7, 5, 9)), x=Axis(np.arange(9) ** 2))
    a, b = (
        segment(in_slabs(noise(grid.shape, [seed, i])), unit_family(grid), hole=hole)[0]
        for i, hole in enumerate((hole_a, hole_b))
    )
    in_a, in_b = a.to_array(grid.shape) > 0, b.to_array(grid.shape) > 0
    cells = np.einsum("j,k,i->jki", *(axis.widths for axis in grid.axes))
    expected = [(cells * inside).sum((1, 2)) for inside in (in_a, in_b, in_a & in_b)]
    assert_allclose(shared_volumes(a, b, grid), expected)
