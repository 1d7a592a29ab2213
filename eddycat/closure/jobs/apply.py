"""`closure apply`: a stored model's stresses for a case, which needs no reference."""

from pathlib import Path

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.closure_schema import STRESSES
from eddycat.catalog.damage import for_a_job
from eddycat.closure.jobs.cases import named
from eddycat.closure.jobs.learn import latest, store_stresses
from eddycat.closure.reading.openfoam import write_stresses
from eddycat.errors import EddycatError
from eddycat.files import PathLike


def apply(
    catalog: PathLike, *, case: str, method: str = "forest", openfoam: PathLike | None = None
) -> Catalog:
    """Store the stresses of a method's latest model in `learned_stresses`.

    `openfoam` is a new file, such as `case/2000/Rlearned`, to write them to as a field.
    """
    cat = for_a_job(catalog)
    cases, model = named(cat, "field", case), latest(cat, method)
    if openfoam is not None and len(cases) != 1:
        raise EddycatError("--openfoam writes one field. Name one --case.")
    progress.note(f"Using `{method}`, trained on {', '.join(model.settings['trained_on'])}.")
    for each in cases:
        run = store_stresses(cat, model, each)
        if openfoam is not None:
            write_stresses(Path(openfoam).expanduser(), cat.store.read_whole(STRESSES, run.id))
    return open(catalog)
