"""Small cases for the closures, made from the models themselves."""

from functools import cache

import numpy as np
import polars as pl

from eddycat import closure
from eddycat.catalog.closure_schema import PAIRS, SLOPES
from eddycat.closure.rans.duct import solve_sst
from eddycat.closure.rans.section import Section, Side
from eddycat.closure.reading import fields
from eddycat.closure.stresses.features import inputs_of


def bump(y_plus):
    return 1 + 0.3 * np.exp(-0.5 * np.log(y_plus / 40) ** 2)


def write_profile(path, re_tau, **options):
    """SST's profile with a planted β, and normal stresses that are like a channel's."""
    found = closure.solve(re_tau=re_tau, **{"beta": bump} | options).profiles
    y, k = found["y_plus"], found["k_plus"] if found["k_plus"] is not None else np.nan
    across = 0.5 * y / (y + 30)
    columns = {"y/h": y / re_tau, "y+": y, "U+": found["u_plus"], "uv+": found["uv_plus"]}
    columns |= {"uu+": k * (1.4 - across), "vv+": k * across, "ww+": 0.6 * k + 0 * y}
    pl.DataFrame(columns).write_csv(path)
    return path


def section(cells, aspect=1):
    def side(length, count):
        return Side(length * np.tanh(2.8 * np.linspace(0, 1, count + 1)) / np.tanh(2.8))

    return Section(side(aspect, cells + 2), side(1, cells))


def planted(inputs):
    """b = -0.6 strain s + 0.25 (s w - w s) + 0.2 wall_omega dev(s s)"""
    strain, wall_omega = inputs.features[:, 0, None, None], inputs.features[:, 5, None, None]
    basis = inputs.basis
    return -0.6 * strain * basis[:, 0] + 0.25 * basis[:, 1] + 0.2 * wall_omega * basis[:, 2]


@cache
def duct_table(reynolds, aspect=1, cells=18):
    """SST in a duct, with a `planted` reference anisotropy."""
    mesh, nu = section(cells, aspect), 1 / reynolds
    u, k, omega, nut, _ = solve_sst(mesh, nu, 1.0)
    j, i = np.indices(u.shape)
    du_dy, du_dz = mesh.slopes(u)
    columns = dict.fromkeys(["x", "v", "w", "p", *SLOPES, "v_dns", "w_dns"], 0 * u)
    columns |= {"i": i, "j": j, "y": mesh.y.centres[i], "z": mesh.z.centres[j], "nu": nu + 0 * u}
    columns |= {"volume": mesh.areas, "wall_distance": mesh.wall_distance, "u": u, "u_dns": u}
    columns |= {"k": k, "omega": omega, "nut": nut, "du_dy": du_dy, "du_dz": du_dz}
    columns = {name: np.ravel(values).astype(float) for name, values in columns.items()}
    inputs = inputs_of(cells_of(columns))
    stress = 2 * inputs.k_scale[:, None, None] * (planted(inputs) + np.eye(3) / 3)
    at = {pair: ("uvw".index(pair[0]), "uvw".index(pair[1])) for pair in PAIRS}
    return pl.DataFrame(columns | {f"{p}_dns": stress[:, *at[p]] for p in PAIRS})


def cells_of(columns):
    columns = {name: np.asarray(values) for name, values in dict(columns).items()}
    return fields.to_cells(fields.to_rows(columns, fields.neighbours(columns)))


def write_cases(folder):
    folder.mkdir(exist_ok=True)
    for re_tau in (200, 600, 1500):
        write_profile(folder / f"channel-{re_tau}.csv", re_tau)
    for name, reynolds in {"slow": 2500, "middle": 3500, "fast": 5000}.items():
        duct_table(reynolds).write_parquet(folder / f"{name}.parquet")
    return folder


def run_every_job(catalog):
    channels = {"case": "channel-200,channel-1500", "test": "channel-600"}
    closure.bound(catalog, case="channel-600")
    closure.calibrate(catalog, method="map", **channels)
    closure.invert(catalog, **channels)
    closure.learn(catalog, method="forest,symbolic", test="middle")
    closure.mark(catalog, test="middle")
    return closure.duct(catalog, test="middle")
