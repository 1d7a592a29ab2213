"""Plotly figures of a catalog. Each holds the query that it is drawn from as `layout.meta`."""

from eddycat.app.figures.channel_closures import barycentric_map, beta, closure_profiles, posterior
from eddycat.app.figures.curves import (
    coincidence,
    deletion_curves,
    overlap_by_height,
    percolation,
    profiles,
    training_curves,
    uv_by_class,
)
from eddycat.app.figures.field_closures import (
    anisotropy_maps,
    closure_scores,
    feature_importance,
    markers,
    secondary_flow,
)
from eddycat.app.figures.lives import conditional_average, importance_by_age, lifetimes, pairs
from eddycat.app.figures.predictions import prediction
from eddycat.app.figures.scatters import (
    scatter,
    shap_against_energy,
    shap_against_uv,
    shap_against_volume,
)
from eddycat.app.figures.shares import class_shares
from eddycat.app.figures.sizes import aspect_ratios, height_distribution, size_distribution
from eddycat.app.figures.slices import overlap_slice, structures_in_slice, velocity_slice
from eddycat.app.figures.surfaces import structures

__all__ = [
    "anisotropy_maps",
    "aspect_ratios",
    "barycentric_map",
    "beta",
    "class_shares",
    "closure_profiles",
    "closure_scores",
    "coincidence",
    "conditional_average",
    "deletion_curves",
    "feature_importance",
    "height_distribution",
    "importance_by_age",
    "lifetimes",
    "markers",
    "overlap_by_height",
    "overlap_slice",
    "pairs",
    "percolation",
    "posterior",
    "prediction",
    "profiles",
    "scatter",
    "secondary_flow",
    "shap_against_energy",
    "shap_against_uv",
    "shap_against_volume",
    "size_distribution",
    "structures",
    "structures_in_slice",
    "training_curves",
    "uv_by_class",
    "velocity_slice",
]
