"""A synthetic PIV recording, and the tables that programs would export it as."""

import numpy as np

from flows import noise

NY, NX = 14, 22
X, Y = 3 + 0.5 * np.arange(NX), 1 + 0.5 * np.arange(NY)
"""In mm."""
DT = 1e-3
"""In it the flow, at 1 m/s, crosses two cells."""


def recording(count=6, seed=0, *, cells=2, invalid_share=0.05):
    """(time, component, y, x) in m/s: frozen eddies pass through the view. Invalid ones are NaN."""
    eddies = 0.1 * noise((NY, 1, NX + cells * count), seed, 1.5)[:2, :, 0]
    frames = np.array([eddies[..., cells * i : cells * i + NX] for i in range(count)])[::-1].copy()
    frames[:, 0] += 1
    invalid = np.random.default_rng(seed).random((count, 1, NY, NX)) < invalid_share
    invalid[:, :, 9:12, 15:18] = invalid_share > 0
    return np.where(invalid, np.nan, frames.astype(np.float64).round(5))


def rows(frame, *, fill=np.nan, flags=None, y_fastest=False, descending=False, mm=1.0):
    """`flags` holds a column's value for a good vector and for a bad one."""
    invalid = np.isnan(frame[0])
    columns = [*np.meshgrid(X * mm, Y * mm), *np.where(invalid, fill, frame)]
    columns += [np.where(invalid, bad, good) for good, bad in flags or []]
    columns = [column[:: -1 if descending else 1] for column in columns]
    table = zip(*(column.ravel("F" if y_fastest else "C") for column in columns), strict=True)
    return [[v if isinstance(v, str) else f"{v:.8g}" for v in row] for row in table]


def text(header, table, separator):
    return header + "".join(separator.join(row) + "\n" for row in table)


def plain(frame):
    return text("x[mm]\ty[mm]\tU[m/s]\tV[m/s]\n", rows(frame), "\t")


def dantec(frame, status=(0, 16)):
    header = (
        f">>*HEADER*<<\nFileID:DSExport.CSV\nGridSize:{{Width={NX}, Height={NY}}}\n>>*DATA*<<\n"
        'x,y,"x (pix)[pix]","U pix[pix]","x (mm)[mm]","y (mm)[mm]",U[m/s],V[m/s],Status\n'
    )
    table = rows(frame, fill=7, flags=[status])
    return text(
        header, [[str(i % NX), str(i // NX), "8", "9", *r] for i, r in enumerate(table)], ","
    )


DIALECTS = {
    "OpenPIV": lambda f: text(
        "# x\ty\tu\tv\tflags\tmask\n",
        rows(f, fill=7, flags=[(0, 1), (0, 0)], descending=True),
        "\t",
    ),
    "OpenPIV with a mask": lambda f: text("# x y u v mask\n", rows(f, fill=7, flags=[(0, 1)]), " "),
    "no header": lambda f: text("", [["", *row, ""] for row in rows(f, flags=[(30, 88)])], "  "),
    "DaVis 8": lambda f: text(
        f'#DaVis 8.1.6 2D-vector 32 {NY} {NX} "position" "mm" "position" "mm" "velocity" "m/s"\n',
        [[field.replace(".", ",") for field in row] for row in rows(f, fill=0, descending=True)],
        "\t",
    ),
    "DaVis 10": lambda f: text(
        "x [mm];y [mm];Velocity u [m/s];Velocity v [m/s];isValid\n",
        rows(f, fill=0, flags=[(1, 0)]),
        ";",
    ),
    "TSI Insight": lambda f: text(
        'TITLE="E:\\a.vec" VARIABLES="X mm", "Y mm", "U m/s", "V m/s", "CHC", '
        f'DATASETAUXDATA TimeUnit="ms" ZONE I={NX}, J={NY}, F=POINT\n',
        rows(f, fill=7, flags=[(1, -3)], descending=True),
        ", ",
    ),
    "PIVlab": lambda f: text(
        "PIVlab, ASCII chart output\nFRAME: 1, conversion factor xy (px -> m): 0.5\n"
        "x [m] y [m] u [m/s] v [m/s] Vector type [-]\n",
        rows(f, fill=7, flags=[(1, 2)], y_fastest=True, mm=1e-3),
        " ",
    ),
    "PIVview": lambda f: text(
        "# Software: PIVTEC PIVview\n"
        + "".join(f"# var: '{a}' - in [{'mm' if a in 'xy' else 'm/s'}]\n" for a in "xyuv")
        + f'VARIABLES = "x", "y", "u", "v", "w", "flag"\nZONE I={NX}, J={NY}, K=1, F=POINT\n',
        rows(f, fill=7, flags=[(0, 0), (3, 2)]),
        " ",
    ),
    "Dantec": dantec,
    "Dantec with words": lambda f: dantec(f, ('"Valid"', '"Rejected"')),
    "other columns first, units below": lambda f: text(
        "v,u,y,x\nmm/s,mm/s,cm,cm\n", [row[::-1] for row in rows(1e3 * f, mm=0.1)], ","
    ),
}


def export(folder, frames, writer=plain, numbers=None):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in zip(numbers or range(len(frames)), frames, strict=True):
        (folder / f"B{number:05}.txt").write_bytes(writer(frame).encode())
    return folder
