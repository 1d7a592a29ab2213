"""Symbolic regression by sparse selection (as in Schmelzer, Dwight and Cinnella, 2020).

A term is a product of up to two features and, for the anisotropy, one of Pope's first four tensors.
Terms are added, and swapped, one at a time for as long as that pays.
"""

from itertools import combinations_with_replacement

import numpy as np

from eddycat.closure.stresses.features import DEFINITIONS, Inputs
from eddycat.closure.stresses.method import Arrays, Stress
from eddycat.flow.grid import Floats

_TENSORS = ("s", "(s w - w s)", "dev(s s)", "dev(w w)")
_FACTORS = ("1", *DEFINITIONS)
_PRODUCTS = list(combinations_with_replacement(range(len(_FACTORS)), 2))
_MOST_TERMS = 8
# A term must remove this share of the error that is left.
_LEAST_GAIN = 0.02
_RIDGE = 1e-9


def fit(inputs: Inputs, target: Stress, _rng: np.random.Generator) -> Arrays:
    products, basis = _products(inputs), inputs.basis[:, : len(_TENSORS)]
    overlaps = np.einsum("cmij,cnij->mnc", basis, basis)
    gram = np.block([[products.T * pair @ products for pair in row] for row in overlaps])
    pull = np.einsum("cnij,cij->nc", basis, target.anisotropy) @ products
    b = _select(gram, pull.ravel(), float(np.sum(target.anisotropy**2)), _MOST_TERMS)
    k = target.magnitude
    return {
        "anisotropy": b.reshape(len(_TENSORS), -1),
        "magnitude": _select(products.T @ products, k @ products, float(k @ k), _MOST_TERMS // 2),
    }


def predict(model: Arrays, inputs: Inputs) -> Stress:
    products = _products(inputs)
    weights = products @ model["anisotropy"].T
    b = np.einsum("cn,cnij->cij", weights, inputs.basis[:, : len(_TENSORS)])
    return Stress(b, products @ model["magnitude"])


def formula(model: Arrays) -> str:
    sums = zip(map(_sum, model["anisotropy"]), _TENSORS, strict=True)
    b = "\n  + ".join(f"({text}) * {tensor}" for text, tensor in sums if text)
    lines = [f"b = {b or 0}", f"k_new = k_scale * exp({_sum(model['magnitude']) or 0})"]
    used = set(" ".join(lines).replace(")", " ").split())
    return "\n".join(
        [
            *lines,
            *(f"{name} = {text}" for name, text in DEFINITIONS.items() if name in used),
            "k_scale = k + 0.2 (|S| d / (1 + |S| d^2 / (35 nu)))^2",
            "s = S / sqrt(|S|^2 + |W|^2), w = W / sqrt(|S|^2 + |W|^2), |A| = sqrt(A_ij A_ij)",
            "S_ij, W_ij = (du_i/dx_j +- du_j/dx_i) / 2, dev(A) = A - tr(A) I / 3, d: wall distance",
        ]
    )


def _products(inputs: Inputs) -> Floats:
    factors = np.c_[np.ones(len(inputs.features)), inputs.features[:, : len(DEFINITIONS)]]
    return factors[:, _PRODUCTS].prod(axis=2)


def _sum(weights: Floats) -> str:
    terms = (
        " * ".join([f"{weight:+.5g}", *(_FACTORS[i] for i in product if i)])
        for weight, product in zip(weights, _PRODUCTS, strict=True)
        if weight
    )
    return " ".join(terms).removeprefix("+")


def _select(gram: Floats, pull: Floats, total: float, most: int) -> Floats:
    """The weights of all candidates, few of them not zero, from their normal equations."""
    gram = gram + _RIDGE * np.diag(gram).max() * np.eye(len(gram))
    floor = 1e-6 * total

    def left(terms: list[int]) -> float:
        return float(total - pull[terms] @ np.linalg.solve(gram[np.ix_(terms, terms)], pull[terms]))

    def with_best(terms: list[int]) -> list[int]:
        """Of candidates that do equally well, the first is the simplest."""
        options = [[*terms, new] for new in range(len(pull)) if new not in terms]
        errors = np.array([left(option) for option in options])
        return options[int(np.argmax(errors <= errors.min() + floor / 100))]

    chosen: list[int] = []
    while len(chosen) < most and left(chosen) > floor:
        more = with_best(chosen)
        for _ in range(3 * len(more)):
            more = with_best(more[1:])
        if left(more) > (1 - _LEAST_GAIN) * left(chosen):
            break
        chosen = more
    for term in list(chosen):  # a later term may have made an earlier one idle
        if left(fewer := [other for other in chosen if other != term]) <= left(chosen) + floor:
            chosen = fewer
    weights = np.zeros(len(pull))
    weights[chosen] = np.linalg.solve(gram[np.ix_(chosen, chosen)], pull[chosen])
    return weights
