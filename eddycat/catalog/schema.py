"""Every stored table and column, declared once: Parquet files, views and docs all follow this."""

from eddycat.catalog.closure_schema import CLOSURE_TABLES
from eddycat.catalog.declaring import LENGTH, RUN, STRESS, VELOCITY, VOLUME, Column, Table

CLASSES = ("outward", "ejection", "inward", "sweep")
"""In the order of their quadrants."""

_SNAPSHOT = Column("snapshot", "INTEGER", "Position in the series, from 0")
_STRUCTURE = Column(
    "structure_id",
    "INTEGER",
    "From 1 within a snapshot and family, in (y, z, x) order of first points; 0 is the background",
)

RUN_LOG = Table(
    "run_log",
    "A row for each thing that happens to a run. The `runs` view sums it up.",
    (
        Column("entry", "INTEGER", "Position in the log"),
        RUN,
        Column("event", "VARCHAR", "`started`, `finished`, `chosen` by `use`, or `pruned`"),
        Column("kind", "VARCHAR", "What the run makes"),
        Column("name", "VARCHAR", "The family or model that it is for"),
        Column("parent", "VARCHAR", "The run that it builds on"),
        Column("settings", "VARCHAR", "Everything that decides its rows, as JSON"),
        Column("version", "VARCHAR", "The version of eddycat"),
        Column("time", "TIMESTAMP", "When, in UTC"),
    ),
)

SOFTWARE = Table(
    "software",
    "The versions that a run was started with, and any others that it was resumed with.",
    (
        RUN,
        Column("package", "VARCHAR", "eddycat, Python, or a library that its numbers depend on"),
        Column("version", "VARCHAR", "Its version"),
    ),
)

TALLIES = Table(
    "tallies",
    "How many snapshots a run held each time that a job on it ended, so that a loss shows.",
    (RUN, Column("snapshots", "INTEGER", "In each of its tables")),
)

SNAPSHOTS = Table(
    "snapshots",
    "Where each snapshot is, and when. A later revision of a row replaces an earlier one.",
    (
        RUN,
        _SNAPSHOT,
        Column("revision", "INTEGER", "Rises each time that files are added or found elsewhere"),
        Column("file", "VARCHAR", "Its path; relative to the catalog if it lies inside"),
        Column("place", "INTEGER", "Which of the file's snapshots it is"),
        Column("number", "DOUBLE", "The number that the file gives it, if any"),
        Column("time_plus", "DOUBLE", "Its time; NULL with no time step", "ν/u_τ²"),
        Column("sequence", "INTEGER", "Files named alike but for a number share a sequence"),
        Column("frame", "DOUBLE", "Its time within the sequence, in time steps"),
        Column("bytes", "BIGINT", "The file's size, with that of any data files that it names"),
        Column("modified_ns", "BIGINT", "When it was last written; for several files, a checksum"),
        Column("fingerprint", "VARCHAR", "A hash of its velocity values"),
    ),
)

STATISTICS = Table(
    "statistics",
    "The one-point statistics that fix the fluctuations and thresholds; v is not mirrored.",
    (
        RUN,
        Column("y_plus", "DOUBLE", "From the lower wall, if there is one", LENGTH),
        *(Column(f"{axis}_plus", "DOUBLE", "NULL where averaged over", LENGTH) for axis in "zx"),
        *(Column(f"{c}_mean_plus", "DOUBLE", f"Mean of {c}", VELOCITY) for c in "uvw"),
        *(Column(f"{c}_rms_plus", "DOUBLE", f"Rms of {c}, divisor n", VELOCITY) for c in "uvw"),
        Column("uv_plus", "DOUBLE", "Covariance of u and v", STRESS),
        Column("wall_distance_plus", "DOUBLE", "From the nearer wall", LENGTH),
        Column("mirror", "DOUBLE", "The sign that turns v away from that wall; 0 at the centre"),
        Column("samples", "BIGINT", "The valid vectors that these are taken over"),
    ),
)

STRUCTURES = Table(
    "structures",
    "One row for each structure.",
    (
        RUN,
        _SNAPSHOT,
        Column("family", "VARCHAR", "`q`, `shap`, `streak`, `vortex` or one of your own"),
        _STRUCTURE,
        Column("quadrant", "TINYINT", "1 to 4, by the signs of its mean u and mirrored v"),
        Column("type", "VARCHAR", "`outward`, `ejection`, `inward` or `sweep`: quadrants 1 to 4"),
        Column("wall", "VARCHAR", "`lower` or `upper`, whichever is nearer to its centroid"),
        Column("points", "BIGINT", "Grid points"),
        Column("volume_plus", "DOUBLE", "Sum of cell volumes; in a plane, area", VOLUME),
        Column("small", "BOOLEAN", "Volume under 30³ (in a plane, 30²) or `--small-below`"),
        Column("y_min_plus", "DOUBLE", "Wall distance of its nearest grid point", LENGTH),
        Column("y_max_plus", "DOUBLE", "Wall distance of its farthest grid point", LENGTH),
        Column("attached", "BOOLEAN", "`y_min_plus` < 20; NULL if the data has no such points"),
        *(
            Column(f"d{axis}_plus", "DOUBLE", f"Bounding box in {axis}, face to face", LENGTH)
            for axis in "xyz"
        ),
        *(
            Column(f"{axis}_min_plus", "DOUBLE", "The box's first grid point", LENGTH)
            for axis in "xz"
        ),
        Column("truncated", "BOOLEAN", "Fills a periodic axis or touches an open edge or a mask"),
        Column("x_plus", "DOUBLE", "Centroid by volume, wrapped into the box", LENGTH),
        Column("y_plus", "DOUBLE", "Centroid by volume, from its own wall", LENGTH),
        Column("z_plus", "DOUBLE", "Centroid by volume, wrapped into the box", LENGTH),
        Column("uv_plus", "DOUBLE", "∫ uv dV, with v mirrored by its wall", f"{STRESS} {VOLUME}"),
        Column("uv_fraction", "DOUBLE", "Its part of the snapshot's ∫ uv dV, mirrored by point"),
        Column("uv_point_fraction", "DOUBLE", "Its part of the sum of abs(uv) over grid points"),
        Column("energy_plus", "DOUBLE", "∫ ½(u² + v² + w²) dV", f"{STRESS} {VOLUME}"),
        *(
            Column(f"{pair}_plus", "FLOAT", f"∫ {pair} dV, like `uv_plus`", f"{STRESS} {VOLUME}")
            for pair in ("uu", "vv", "ww", "uw", "vw")
        ),
        *(
            Column(f"c{i}", "FLOAT", f"Barycentric weight of the {limit}-component limit")
            for i, limit in enumerate(("one", "two", "three"), 1)
        ),
    ),
)

LABELS = Table(
    "labels",
    "Which points each structure holds, as stretches of consecutive points along x. "
    "Its run is the name of its folder.",
    (
        _SNAPSHOT,
        Column("start", "BIGINT", "Index of the first point in the flattened (y, z, x) array"),
        Column("length", "INTEGER", "Points in the stretch"),
        _STRUCTURE,
        Column("sign_class", "UTINYINT", "From 1. Only points of one class join, or are linked"),
    ),
    bulky=True,
)

SEGMENTATIONS = Table(
    "segmentations",
    "One row for each snapshot that a family has been sought in, even in vain.",
    (
        RUN,
        _SNAPSHOT,
        Column("structures", "INTEGER", "How many were found, small ones included"),
        Column("volume_plus", "DOUBLE", "Of the points with a valid vector", VOLUME),
    ),
)

UV_ROWS = Table(
    "uv_rows",
    "At each height, the integral over x and z of uv, with v mirrored, split among the classes.",
    (
        RUN,
        _SNAPSHOT,
        Column("y_plus", "DOUBLE", "Distance from the nearer wall", LENGTH),
        Column("area", "DOUBLE", "Of the valid points at that height", "(ν/u_τ)²"),
        *(
            Column(f"uv_{part}", "FLOAT", meaning, "u_τ² (ν/u_τ)²")
            for part, meaning in {
                **{each: f"In `{each}` structures that are not small" for each in CLASSES},
                "small": "In small structures",
                "background": "In no structure",
            }.items()
        ),
    ),
)

PREDICTION_ERRORS = Table(
    "prediction_errors",
    "Errors on the test snapshots of a trained model and of the two baselines.",
    (
        RUN,
        Column("model", "VARCHAR", "The model's name, `persistence` or `advection`"),
        Column("component", "VARCHAR", "`u`, `v` or `w`"),
        Column("error", "DOUBLE", "Volume mean of abs(error) over the largest fluctuation"),
        Column("relative_l2", "DOUBLE", "Rms error over rms fluctuation"),
    ),
)

TRAINING_CURVES = Table(
    "training_curves",
    "The loss at each validation. It is 1 for the prediction that the network starts from.",
    (
        RUN,
        Column("step", "INTEGER", "Optimiser steps so far"),
        Column("seconds", "DOUBLE", "Training time so far", "s"),
        Column("train_loss", "DOUBLE", "Mean since the last validation"),
        Column("validation_loss", "DOUBLE", "On the validation snapshots"),
    ),
)

ATTRIBUTIONS = Table(
    "attributions",
    "The Shapley value of each structure, and of the background.",
    (
        RUN,
        _SNAPSHOT,
        _STRUCTURE,
        Column("shap", "DOUBLE", "Signed; negative where it helps the prediction", "of the loss"),
        Column("shap_error", "DOUBLE", "Standard error, any bias included", "of the loss"),
    ),
)

EXPLANATIONS = Table(
    "explanations",
    "How the estimate for each explained snapshot came out.",
    (
        RUN,
        _SNAPSHOT,
        Column("loss_all", "DOUBLE", "The loss with every player present"),
        Column("loss_none", "DOUBLE", "The loss with none"),
        Column("relative_error", "DOUBLE", "The stated errors relative to the values, in L2"),
        Column("stopped", "VARCHAR", "Why sampling ended: `exact`, `tolerance` or `budget`"),
        Column("passes", "INTEGER", "Fields sent through the model"),
    ),
)

CALIBRATIONS = Table(
    "calibrations",
    "The bias of `fast`, measured once a run against true permutations.",
    (
        RUN,
        Column("bias", "DOUBLE", "In units of the spread among a structure's samples"),
        Column(
            "half_precision", "BOOLEAN", "Whether 16-bit arithmetic proved harmless, and is used"
        ),
        Column("seconds", "DOUBLE", "The time that measuring it took", "s"),
        Column("steps", "INTEGER", "The fixed times at which `fast` stops: 4, 8 or 16"),
    ),
)

PERCOLATION = Table(
    "percolation",
    "How a family breaks up as its threshold rises, on a sample of snapshots.",
    (
        RUN,
        Column("hole", "DOUBLE", "The threshold H"),
        Column("structures", "DOUBLE", "Structures that are not small, per snapshot"),
        Column("largest_share", "DOUBLE", "The largest one's share of all intense volume"),
    ),
)

OVERLAP = Table(
    "overlap",
    "The volume that two families fill and share, in each row of y.",
    (
        RUN,
        _SNAPSHOT,
        Column("row", "INTEGER", "Index along y"),
        Column("y_plus", "DOUBLE", "Distance from the nearer wall", LENGTH),
        Column("volume", "DOUBLE", "Of the whole row, less its mean invalid part", VOLUME),
        Column("volume_a", "DOUBLE", "In the first family", VOLUME),
        Column("volume_b", "DOUBLE", "In the second family", VOLUME),
        Column("volume_both", "DOUBLE", "In both", VOLUME),
    ),
)

DELETIONS = Table(
    "deletions",
    "The loss as structures are removed, largest first by some measure.",
    (
        RUN,
        _SNAPSHOT,
        Column("ordering", "VARCHAR", "`shap`, `uv`, `energy`, `volume` or `random`"),
        Column("removed_share", "DOUBLE", "The share of the snapshot's structures removed"),
        Column("removed_volume_fraction", "DOUBLE", "Their share of the domain"),
        Column("loss", "DOUBLE", "The loss without them"),
    ),
)

LINKS = Table(
    "links",
    "Which structure of the next snapshot each one becomes.",
    (
        RUN,
        _SNAPSHOT,
        _STRUCTURE,
        Column("next_snapshot", "INTEGER", "The one a time step later"),
        Column("next_structure_id", "INTEGER", "In that snapshot"),
        Column("overlap", "DOUBLE", "The volume that they share once carried, over the smaller's"),
        Column("kind", "VARCHAR", "`continue`, `split` or `merge`"),
    ),
)

_TRACK = Column("track_id", "BIGINT", "From 1 within a family; NULL until `track` has run")
_TIME = "ν/u_τ²"

TRACK_STEPS = Table(
    "track_steps",
    "Each structure's place in its track.",
    (
        RUN,
        _SNAPSHOT,
        _STRUCTURE,
        _TRACK,
        Column("age", "INTEGER", "Time steps since the track began"),
        *(
            Column(f"travel_{axis}_plus", "FLOAT", "Since the track began, across seams", LENGTH)
            for axis in "xyz"
        ),
    ),
)

TRACKS = Table(
    "tracks",
    "One row for each chain of `continue` links.",
    (
        RUN,
        Column("snapshot", "INTEGER", "Its last"),
        _TRACK,
        Column("first_snapshot", "INTEGER", "Its first"),
        Column("snapshots", "INTEGER", "How many it is seen in"),
        Column("lifetime_plus", "DOUBLE", "From its first snapshot to its last", _TIME),
        Column("type", "VARCHAR", "Its class when it was largest"),
        Column("largest_volume_plus", "DOUBLE", "The most that it reached", VOLUME),
        Column("small", "BOOLEAN", "Whether it was small all its life"),
        *(Column(f"start_{a}_plus", "DOUBLE", "Its first centroid", LENGTH) for a in "xyz"),
        *(
            Column(f"travel_{axis}_plus", "DOUBLE", "From there to its last, across seams", LENGTH)
            for axis in "xyz"
        ),
        Column("path_plus", "DOUBLE", "The length of its centroid's path", LENGTH),
        Column("speed_plus", "DOUBLE", "`travel_x_plus` over its lifetime", VELOCITY),
        Column("began", "VARCHAR", "By `birth`, by a `split`, at an `edge`, or with the `series`"),
        Column("ended", "VARCHAR", "By `death`, in a `merge`, at an `edge`, or with the `series`"),
        Column("cut_short", "BOOLEAN", "By the series or an edge, so its true life is longer"),
    ),
)

TABLES = (
    RUN_LOG,
    SOFTWARE,
    TALLIES,
    SNAPSHOTS,
    STATISTICS,
    STRUCTURES,
    LABELS,
    SEGMENTATIONS,
    UV_ROWS,
    PREDICTION_ERRORS,
    TRAINING_CURVES,
    ATTRIBUTIONS,
    EXPLANATIONS,
    CALIBRATIONS,
    PERCOLATION,
    OVERLAP,
    DELETIONS,
    LINKS,
    TRACK_STEPS,
    TRACKS,
    *CLOSURE_TABLES,
)
