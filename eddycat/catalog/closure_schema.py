"""The stored tables of `eddycat closure`."""

from eddycat.catalog.declaring import LENGTH, RUN, STRESS, VELOCITY, Column, Table

PAIRS = ("uu", "vv", "ww", "uv", "uw", "vw")
SLOPES = tuple(f"d{component}_d{axis}" for component in "uvw" for axis in "xyz")

_Y = Column("y_plus", "DOUBLE", "Distance from the wall", LENGTH)
_CELL = Column("cell", "INTEGER", "Its row in the file, from 0")
_LIMITS = tuple(enumerate(("one", "two", "three"), 1))


def _numbers(unit: str = "", **meanings: str) -> tuple[Column, ...]:
    return tuple(Column(name, "DOUBLE", meaning, unit) for name, meaning in meanings.items())


def _barycentric(ending: str = "", of: str = "") -> tuple[Column, ...]:
    return tuple(
        Column(f"c{i}{ending}", "DOUBLE", f"Barycentric weight of the {limit}-component limit{of}")
        for i, limit in _LIMITS
    )


CASE_PROFILES = Table(
    "case_profiles",
    "The statistics of a channel, from the wall to the centre. NULL where a source has none.",
    (
        RUN,
        _Y,
        *_numbers(VELOCITY, u_plus="Mean velocity"),
        *(Column(f"{c}{c}_plus", "DOUBLE", f"Variance of {c}", STRESS) for c in "uvw"),
        *_numbers(STRESS, uv_plus="Covariance, which is negative", k_plus="Kinetic energy"),
        *_numbers("u_τ⁴/ν", dissipation_plus="Of k; positive"),
        *_barycentric(),
    ),
)

CASE_CELLS = Table(
    "case_cells",
    "A RANS solution and its reference, cell by cell, in the units of its file.",
    (
        RUN,
        _CELL,
        *(Column(axis, "DOUBLE", "The cell's centre") for axis in "xyz"),
        *_numbers(volume="Of the cell", wall_distance="To the nearest wall", nu="Viscosity"),
        *(Column(component, "DOUBLE", "RANS velocity") for component in "uvw"),
        *_numbers(k="RANS kinetic energy", omega="RANS ω", nut="RANS eddy viscosity"),
        *(Column(name, "DOUBLE", "RANS velocity gradient") for name in SLOPES),
        *(Column(f"d{f}_d{axis}", "DOUBLE", f"Gradient of {f}") for f in "kp" for axis in "xyz"),
        *(Column(f"normal_{axis}", "DOUBLE", "Gradient of the wall distance") for axis in "xyz"),
        *(Column(f"{component}_dns", "DOUBLE", "Reference velocity") for component in "uvw"),
        *(Column(f"{pair}_dns", "DOUBLE", "Reference covariance") for pair in PAIRS),
        *(Column(f"{name}_dns", "DOUBLE", "Reference velocity gradient") for name in SLOPES),
        Column("realizable", "BOOLEAN", "Whether the reference stress is; NULL if there is none"),
        *_barycentric("_baseline", ", in the RANS solution"),
        *_barycentric("_dns", ", in the reference where that is realizable"),
    ),
)

PROFILES = Table(
    "closure_profiles",
    "What a model gives for a channel. An interval is NULL where the method has none.",
    (
        RUN,
        _Y,
        *_numbers(
            VELOCITY,
            u_plus="Mean velocity; for a bound, the unperturbed model's",
            u_low="The lower end of its bound or 95% interval",
            u_high="The upper end",
        ),
        *_numbers(STRESS, uv_plus="Covariance", k_plus="Kinetic energy"),
        *_numbers("u_τ²/ν", omega_plus="Specific dissipation"),
        *_numbers("ν", nut_plus="Eddy viscosity"),
        *_numbers(
            beta="The multiplier on production",
            beta_low="The lower end of its 95% interval",
            beta_high="The upper end",
        ),
    ),
)

ERRORS = Table(
    "closure_errors",
    "Each profile in a few numbers. It is set against up to 60 rows of its case, even in ln y⁺.",
    (
        RUN,
        *_numbers(
            VELOCITY,
            bulk_plus="Bulk velocity",
            centre_plus="Centreline velocity",
            error="Rms difference from the case's U⁺; NULL with no case",
            width="The interval's mean width",
        ),
        *_numbers(coverage="The share of the case's rows that the interval covers"),
        Column("failures", "INTEGER", "States or samples with no converged solution"),
    ),
)

STATES = Table(
    "closure_states",
    "Every state that a bound was taken over.",
    (
        RUN,
        Column("state", "VARCHAR", "The limit, the coefficients or the sample"),
        Column("outcome", "VARCHAR", "`converged`, `laminar` if turbulence died out, or `failed`"),
        *_numbers(VELOCITY, bulk_plus="Bulk velocity", centre_plus="Centreline velocity"),
    ),
)

SAMPLES = Table(
    "closure_samples",
    "Draws from each posterior; for least squares, the one best fit.",
    (
        RUN,
        Column("sample", "INTEGER", "From 0"),
        Column("coefficient", "VARCHAR", "Or the discrepancy's amplitude or length"),
        *_numbers(value="In this draw", standard="The published value, or the prior's median"),
    ),
)

FITS = Table(
    "closure_fits",
    "How each calibration went. The diagnostics of chains are NULL but for `mcmc`.",
    (
        RUN,
        *_numbers(
            log_evidence="ln of the data's probability under the model",
            autocorrelation="The longest autocorrelation time, in steps",
            effective_samples="Samples over that time",
            r_hat="The largest split R̂",
            acceptance="The share of proposals accepted",
        ),
        Column("converged", "BOOLEAN", "Chains are 50 autocorrelation times long, and R̂ ≤ 1.03"),
        Column("solves", "INTEGER", "Of the channel"),
        Column("failures", "INTEGER", "Those that did not converge, and were rejected"),
        *_numbers("s", seconds="The time that it took"),
    ),
)

WEIGHTS = Table(
    "closure_weights",
    "What each calibration counts for in an average.",
    (
        RUN,
        Column("member", "VARCHAR", "The model"),
        Column("scenario", "VARCHAR", "The case that it was calibrated on"),
        *_numbers(weight="Its probability in that scenario, over the number of scenarios"),
    ),
)

STRESSES = Table(
    "learned_stresses",
    "The stresses that a learned model gives, made realizable.",
    (
        RUN,
        _CELL,
        *(Column(pair, "DOUBLE", "Covariance, in the case's units") for pair in PAIRS),
        *_barycentric(),
        *_numbers(map_error="For `gp`, the standard deviation of the place in the barycentric map"),
        Column("outside", "BOOLEAN", "Whether the cell's features lie outside the training data"),
    ),
)

SCORES = Table(
    "closure_scores",
    "Errors over a case's realizable reference cells; NULL for a case with no reference.",
    (
        RUN,
        *_numbers(
            rmse_baseline="Of the RANS anisotropy, over its nine components, with no weights",
            rmse="The same for the learned anisotropy",
            volume_rmse_baseline="Weighted by cell volume",
            volume_rmse="Weighted by cell volume",
            k_error_baseline="Relative L2 error of the RANS k, by volume",
            k_error="The same for the learned k",
            outside_share="Of all cells, those outside the training data",
            coverage="For `gp`, the cells within two `map_error` of the reference",
        ),
    ),
)

IMPORTANCE = Table(
    "closure_importance",
    "What each learned model relies on.",
    (
        RUN,
        Column("feature", "VARCHAR", "As in docs/learned-stresses.md"),
        *_numbers(
            shap="The mean size of its Shapley value for the anisotropy, over training cells"
        ),
    ),
)

MARKERS = Table(
    "closure_markers",
    "Where a linear eddy viscosity is likely to fail.",
    (
        RUN,
        _CELL,
        *_numbers(
            nonparallel="Departure from parallel shear, times k/U²",
            negative_viscosity="The probability that the true eddy viscosity is negative",
            strong_anisotropy="The probability that b:b > 1/6",
        ),
        Column("negative_viscosity_dns", "BOOLEAN", "The same in the reference"),
        Column("strong_anisotropy_dns", "BOOLEAN", "The same in the reference"),
    ),
)

MARKER_SCORES = Table(
    "marker_scores",
    "Each classifier on a held-out case.",
    (
        RUN,
        Column("marker", "VARCHAR", "`negative_viscosity` or `strong_anisotropy`"),
        *_numbers(
            marked_share="Of the reference's cells",
            accuracy="The share classed rightly",
            accuracy_common="That of always guessing this case's common class",
            balanced_accuracy="The mean over the two classes, in which guessing scores 0.5",
        ),
    ),
)

DUCT_FLOWS = Table(
    "duct_flows",
    "A duct's mean flow, solved with SST or with learned stresses.",
    (RUN, _CELL, *(Column(c, "DOUBLE", "Velocity, in the case's units") for c in "uvw")),
)

DUCT_SCORES = Table(
    "duct_scores",
    "That flow beside the reference. Norms are L2 by area.",
    (
        RUN,
        *_numbers(
            error_baseline="Relative error of the stored RANS velocity",
            error="Relative error of this velocity",
            from_baseline="Its largest relative difference in u from the stored RANS, in any cell",
            strength="The norm of its secondary flow, over the reference's",
            correlation="Of the two secondary flows; 1 if they turn alike everywhere",
        ),
    ),
)

CLOSURE_TABLES = (
    *(CASE_PROFILES, PROFILES, ERRORS, STATES, SAMPLES, FITS, WEIGHTS),
    *(CASE_CELLS, STRESSES, SCORES, IMPORTANCE, MARKERS, MARKER_SCORES, DUCT_FLOWS, DUCT_SCORES),
)
