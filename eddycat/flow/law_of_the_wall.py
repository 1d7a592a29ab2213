"""The mean velocity near a smooth wall, where no measurement says otherwise."""

import numpy as np

from eddycat.flow.grid import Floats


def reichardt(y_plus: Floats) -> Floats:
    """U⁺ by Reichardt (1951), which holds from the wall through the logarithmic layer."""
    damping = 1 - np.exp(-y_plus / 11) - y_plus / 11 * np.exp(-y_plus / 3)
    return np.log1p(0.41 * y_plus) / 0.41 + 7.8 * damping
