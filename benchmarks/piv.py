"""PIV text: parsing beside pivpy, a long series, and the whole job on a folder of frames.

python benchmarks/piv.py [FOLDER --dt T]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pivpy import io
from scipy.ndimage import gaussian_filter

from eddycat.flow.readers.description import Description
from eddycat.flow.readers.recording import open_recording
from harness import machine, show, timed

NX, NY = 163, 47
FORMS = {
    "OpenPIV": ("txt", "# x\ty\tu\tv\tflags\tmask", "%.4e", "\t", [0, 0]),
    "TSI Insight": (
        "vec",
        'TITLE="a" VARIABLES="X mm", "Y mm", "U m/s", "V m/s", "CHC", DATASETAUXDATA '
        f'MicrosecondsPerDeltaT="1000.0" ZONE I={NX}, J={NY}, F=POINT',
        "%.6f",
        ", ",
        [1],
    ),
    "DaVis": (
        "txt",
        f'#DaVis 8.1.6 2D-vector 32 {NY} {NX} "position" "mm" "position" "mm" "velocity" "m/s"',
        "%.6g",
        "\t",
        [],
    ),
}


def write_frames(folder, form, count):
    suffix, header, number, separator, flags = FORMS[form]
    folder.mkdir()
    rng = np.random.default_rng(0)
    x, y = np.meshgrid(1 + np.arange(NX) / 2, 1 + np.arange(NY) / 2)
    line = separator.join([number] * (4 + len(flags))) + "\n"
    for frame in range(count):
        u, v = gaussian_filter(rng.standard_normal((2, NY, NX)), (0, 1.5, 3))
        rows = np.stack([x, y, 1 + u, v, *(np.full_like(x, flag) for flag in flags)], -1)
        body = (line * x.size) % tuple(rows.ravel().tolist())
        (folder / f"B{frame:05}.{suffix}").write_text(f"{header}\n{body}")
    return sorted(folder.iterdir())


def ours(path):
    with open_recording(path, Description()) as recording:
        return np.concatenate([np.array(slab) for _, slab in recording.slabs(0)], 1)[0, :, 0]


def theirs(path):
    return io.read_piv(path)["u"].to_numpy()[..., 0]


def parse(name, files):
    """The best of five rounds, taken in turn."""
    if ours(files[0]).size != theirs(files[0]).size:
        sys.exit(f"The two readers disagree on {files[0]}")
    rounds = [
        [timed(lambda read=read: list(map(read, files)))[0] for read in (ours, theirs)]
        for _ in range(5)
    ]
    mine, peer = 1e3 * np.min(rounds, axis=0) / len(files)
    times = {"eddycat, ms": f"{mine:.2f}", "pivpy, ms": f"{peer:.2f}"}
    return {"files": name, **times, "ratio": f"{peer / mine:.1f}"}


def command(*words):
    run = [sys.executable, "-m", "eddycat", *map(str, words)]
    seconds, _ = timed(lambda: subprocess.run(run, check=True, stderr=subprocess.DEVNULL))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    title = " ".join(word for word in map(str, words) if "/" not in word)
    return {"command": title, "seconds": f"{seconds:.1f}", "peak so far, MB": f"{peak:.0f}"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--dt", default="0.0005")
    parser.add_argument("--frames", type=int, default=6000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        rows = [parse(form, write_frames(scratch / form, form, 50)) for form in FORMS]
        show(f"A frame of {NX} x {NY} vectors, on {machine()}", rows)

        write_frames(scratch / "long", "OpenPIV", options.frames)
        row = command("ingest", scratch / "long", "--into", scratch / "long-catalog")
        show(f"{options.frames} such frames", [row])

        if options.folder:
            catalog = scratch / "catalog"
            steps = [
                ("ingest", options.folder.resolve(), "--into", catalog, "--dt", options.dt),
                ("train", catalog),
                ("explain", catalog),
                ("explain", catalog, "--method", "pointwise"),
                ("sql", catalog, "FROM overlap"),
            ]
            show(f"The whole job on {options.folder.name}", [command(*step) for step in steps])


if __name__ == "__main__":
    main()
