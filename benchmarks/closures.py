"""The closure solvers' speed, and every method on cases that it has not seen.

    python benchmarks/closures.py PROFILES FIELDS FOLDER [--only solver|channel|stresses|ducts]

PROFILES holds the published channel statistics, and FIELDS the paired hills and ducts.
"""

import argparse
from pathlib import Path

import numpy as np

from eddycat import closure
from eddycat.closure.rans.channel import Channel
from eddycat.closure.rans.models import MODELS
from eddycat.closure.stresses.learner import METHODS
from harness import machine, show, timed

ALL_MODELS = ",".join(MODELS)
TRAINING = [f"lee-moser-{label}" for label in (180, 550, 2000)]


def table(title, catalog, query):
    show(title, catalog.sql(query).to_dicts())


def names(catalog, like):
    return catalog.sql("FROM cases WHERE case_name LIKE ?", [like])["case_name"].to_list()


def solver(_catalog):
    rows = []
    for name, model in MODELS.items():
        solves, gradients = [], []
        for _ in range(20):
            seconds, solution = timed(Channel(model, 550.0).solve)
            solves.append(seconds)
            gradients.append(timed(lambda: every_derivative(solution))[0])  # noqa: B023
        fine = Channel(model, 550.0, points=3200).solve()
        rows.append(
            {
                "model": name,
                "bulk, centre U+": f"{solution.bulk_plus:.2f}, {solution.centre_plus:.2f}",
                "on 3,200": f"{fine.bulk_plus:.2f}, {fine.centre_plus:.2f}",
                "ms a cold solve": f"{1e3 * np.median(solves):.1f}",
                "ms a gradient": f"{1e3 * np.median(gradients):.1f}",
            }
        )
    show("Re_tau 550", rows)


def every_derivative(solution):
    gradient = solution.gradient([solution.problem.re_tau])
    return gradient.by_beta(), gradient.by_coefficients(tuple(solution.coefficients))


def channel(catalog):
    cases = catalog.sql("FROM cases WHERE flow = 'channel'")["case_name"]
    tests = [name for name in cases if name not in TRAINING]
    for method in ("eigenspace", "random-matrix", "coefficients"):
        models = ALL_MODELS if method == "coefficients" else "k-omega,sst"
        closure.bound(catalog, model=models, method=method, case=tests, samples=200)
    for method in ("least-squares", "map", "mcmc"):
        closure.calibrate(catalog, model=ALL_MODELS, case=TRAINING, method=method, test=tests)
    closure.invert(catalog, model=ALL_MODELS, case=TRAINING, test=tests)
    closure.invert(catalog, model=ALL_MODELS, case=tests)
    closure.invert(catalog, model=ALL_MODELS, case=TRAINING, method="ensemble")
    table(
        f"Over {len(tests)} held-out cases",
        catalog,
        f"""SELECT method, model, round(avg(COLUMNS('^(error|width|coverage)$')), 2),
                   round(min(coverage), 2) AS least, sum(failures) AS failures
            FROM closure_errors WHERE held_out AND case_name IN {tuple(tests)}
            GROUP BY ALL ORDER BY ALL""",
    )
    cuts = """FROM closure_errors JOIN (
                  SELECT model, case_name, error AS before
                  FROM closure_errors WHERE method = 'standard'
              ) USING (model, case_name)"""
    table(
        "Inversion cuts the error by",
        catalog,
        f"""SELECT method, model, round(min(before / error)), round(max(before / error)) {cuts}
            WHERE method IN ('adjoint', 'ensemble') GROUP BY ALL ORDER BY ALL""",
    )
    table(
        "The learned correction cuts it by",
        catalog,
        f"""PIVOT (SELECT model, re_tau, case_name, before / error AS cut {cuts}
                   WHERE method = 'learned')
            ON model IN {tuple(MODELS)} USING round(first(cut), 1) ORDER BY re_tau""",
    )
    table("Posteriors", catalog, "SELECT * EXCLUDE (run) FROM closure_fits WHERE method = 'mcmc'")


def stresses(catalog):
    hills, ducts, longest = names(catalog, "hill%"), names(catalog, "duct%"), {}
    for method in METHODS:
        splits = [(None, [case]) for case in hills + ducts] + [(hills, ducts), (ducts, hills)]
        longest[method] = round(
            max(
                timed(lambda: closure.learn(catalog, method=method, train=train, test=test))[0]  # noqa: B023
                for train, test in splits
            )
        )
    for case in hills + ducts:
        closure.mark(catalog, test=case)
    scores = "SELECT *, len(trained_on.split(',')) AS cases FROM closure_scores"
    for column in ("rmse", "volume_rmse", "k_error", "outside_share", "coverage"):
        before = f"{column}_baseline" if "rmse" in column or "k_" in column else "NULL"
        table(
            column,
            catalog,
            f"""PIVOT (SELECT cases, test_case, round({before}, 3) AS sst, method, {column}
                       FROM ({scores}))
                ON method IN {METHODS} USING round(first({column}), 3)
                ORDER BY cases DESC, test_case""",
        )
    show("The longest `learn`, in seconds", [longest])
    numbers = "round(COLUMNS('share|accuracy'), 3)"
    table("Markers", catalog, f"SELECT marker, test_case, {numbers} FROM marker_scores")


def ducts(catalog):
    rows = []
    for case in names(catalog, "duct%"):
        for method in ("sst", *METHODS):
            seconds, _ = timed(lambda: closure.duct(catalog, test=case, method=method))  # noqa: B023
            numbers = "round(COLUMNS('error|baseline|strength|correlation'), 4)"
            query = f"SELECT test_case, method, {numbers} FROM duct_scores"
            found = catalog.sql(query).filter(test_case=case, method=method).to_dicts()
            rows.append(found[0] | {"s": round(seconds)})
    show("Ducts", rows)


def main():
    parts = {part.__name__: part for part in (solver, channel, stresses, ducts)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("profiles", "fields", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    catalog = closure.add([options.profiles, options.fields], options.folder)
    for name in [options.only] if options.only else parts:
        parts[name](catalog)
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
