"""The statistics that both the report and the app show: a figure, a caption and any tables."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import plotly.graph_objects as go

from eddycat.app import figures
from eddycat.catalog.catalog import Catalog


class Topic(NamedTuple):
    draw: Callable[[Catalog], go.Figure]
    caption: str
    tables: tuple[str, ...] = ()
    shows_shap: bool = False


INTERVALS = (
    "Error bars are 95% intervals. A bar with none is not exact: the series is too short to tell. "
    "Shares of uv mean little in a flow whose uv changes sign."
)
_BINNED = "Where there are many structures, a marker stands for a bin and grows with its count."

TOPICS = {
    "Class shares": Topic(
        figures.class_shares, f"The paper's figure 1. {INTERVALS}", shows_shap=True
    ),
    "Attached and detached": Topic(
        partial(figures.class_shares, by_attachment=True),
        f"Attached structures reach below y⁺ = 20; hatched bars are detached. {INTERVALS}",
        shows_shap=True,
    ),
    "SHAP and volume": Topic(
        figures.shap_against_volume, f"The paper's figures 4 and 6. {_BINNED}", shows_shap=True
    ),
    "SHAP and uv": Topic(
        figures.shap_against_uv,
        "The paper's figures 5 and 7. C is the twentieth with the most SHAP per volume, and B what "
        "is left of the twentieth with the most uv per volume. The paper finds a strong "
        f"correlation on the left, and nearly none on the right. {_BINNED}",
        ("FROM shap_regions",),
        shows_shap=True,
    ),
    "SHAP and energy": Topic(
        figures.shap_against_energy,
        "An absent structure is set to zero, so a good predictor's SHAP follows kinetic energy. "
        "The table has the correlations with volume and uv beside it.",
        ("FROM shap_correlations",),
        shows_shap=True,
    ),
    "Sizes": Topic(figures.size_distribution, "Dotted lines are for truncated structures."),
    "Aspect ratios": Topic(
        figures.aspect_ratios,
        "Boxes hold half of the structures that are not truncated, and whiskers 90%. A black bar "
        "holds half of their most important tenth. "
        "The paper finds 3 to 6 in Δx/Δy for the top ejections.",
        shows_shap=True,
    ),
    "Heights": Topic(figures.height_distribution, "The nearest and farthest wall distance."),
    "Profiles": Topic(
        figures.profiles, "One-point statistics, against the nearer wall's distance."
    ),
    "uv by class": Topic(
        figures.uv_by_class, "Each class's part of the uv profile, with 95% bands."
    ),
    "Overlap": Topic(
        figures.overlap_by_height,
        "How much of each family lies in the other, beside what chance would give.",
        ("FROM overlap_percentages",),
    ),
    "Coincidence": Topic(figures.coincidence, "Unrelated families would lie on the dashed line."),
    "Pairs": Topic(figures.pairs, "Where each attached ejection's nearest sweep lies."),
    "Lifetimes": Topic(
        figures.lifetimes, "Tracks that are cut short or always small are left out."
    ),
    "Importance and age": Topic(
        figures.importance_by_age,
        "Means over whole tracks that are seen at least five times.",
        shows_shap=True,
    ),
    "Percolation": Topic(figures.percolation, "Dashed lines mark the thresholds in use."),
    "Deletion": Topic(
        figures.deletion_curves, "The steeper the curve, the better the ranking.", shows_shap=True
    ),
}
