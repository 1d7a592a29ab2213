"""The kinds of run: the command that makes each, and what it has stored once it is finished."""

from typing import NamedTuple

from eddycat.catalog import closure_schema as closure
from eddycat.catalog import schema
from eddycat.catalog.declaring import Table
from eddycat.catalog.runs import Run


class Kind(NamedTuple):
    command: str
    by_snapshot: tuple[Table, ...] = ()
    """They hold the same snapshots, and are published in this order."""
    once: tuple[Table, ...] = ()
    has_weights: bool = False


# In this order a structure is never seen without its labels.
SEGMENT_TABLES = (schema.LABELS, schema.STRUCTURES, schema.UV_ROWS, schema.SEGMENTATIONS)
VALUE_TABLES = (schema.ATTRIBUTIONS, schema.EXPLANATIONS)
TRACK_TABLES = (schema.TRACK_STEPS, schema.TRACKS)
TEST_TABLES = (schema.TRAINING_CURVES, schema.PREDICTION_ERRORS)
_PREDICTED = (closure.PROFILES, closure.ERRORS)

KINDS = {
    "series": Kind("ingest", once=(schema.SNAPSHOTS, schema.STATISTICS)),
    "structures": Kind("ingest", SEGMENT_TABLES),
    "percolation": Kind("ingest --percolation", once=(schema.PERCOLATION,)),
    "overlap": Kind("ingest", (schema.OVERLAP,)),
    "model": Kind("train", once=TEST_TABLES, has_weights=True),
    "pointwise": Kind("explain --method pointwise"),
    "explain": Kind("explain", VALUE_TABLES),
    "shifted": Kind("explain --shifted", VALUE_TABLES),
    "deletion": Kind("explain --deletion", (schema.DELETIONS,)),
    "links": Kind("track", (schema.LINKS,)),
    "tracks": Kind("track", TRACK_TABLES),
    "case": Kind("closure add", once=(closure.CASE_PROFILES,)),
    "field": Kind("closure add", once=(closure.CASE_CELLS,)),
    "solution": Kind("closure solve", once=_PREDICTED),
    "bound": Kind("closure bound", once=(*_PREDICTED, closure.STATES)),
    "calibration": Kind("closure calibrate", once=(closure.SAMPLES, closure.FITS)),
    "prediction": Kind("closure calibrate", once=_PREDICTED),
    "average": Kind("closure calibrate", once=(*_PREDICTED, closure.WEIGHTS)),
    "inversion": Kind("closure invert", once=_PREDICTED),
    "correction": Kind("closure invert", has_weights=True),
    "corrected": Kind("closure invert", once=_PREDICTED),
    "learner": Kind("closure learn", once=(closure.IMPORTANCE,), has_weights=True),
    "stresses": Kind("closure learn", once=(closure.STRESSES, closure.SCORES)),
    "markers": Kind("closure mark", once=(closure.MARKERS, closure.MARKER_SCORES)),
    "duct": Kind("closure duct", once=(closure.DUCT_FLOWS, closure.DUCT_SCORES)),
}


def command_for(run: Run) -> str:
    is_pointwise = run.name == "shap" and run.kind in ("structures", "percolation")
    return KINDS["pointwise" if is_pointwise else run.kind].command
