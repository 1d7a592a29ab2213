"""The tables of docs/reproduction.md, from the catalogs that `reproduce.py` has made."""

import eddycat
from harness import as_markdown

LOSSES = ("points", "energy")
LAGS = (1, 2, 5)
CLASSES = ("ejection", "sweep")


def run_of(catalog, **settings):
    return catalog.sql("FROM explain_runs WHERE family = 'q'").filter(**settings)["run"][-1]


def choose(catalog, **settings):
    """Have the views show the Q events' explain run with these settings."""
    eddycat.use(catalog, run := run_of(catalog, **settings))
    return run


def explained(catalog, loss):
    """`importance` with more of each structure, and `advection`'s values under the same loss."""
    return f"""(
        SELECT *, abs(carried) / volume_plus AS advection_per_volume,
               points / volume_plus AS points_per_volume
        FROM importance
        JOIN (SELECT snapshot, structure_id, points, dx_plus, dy_plus FROM q_values)
            USING (snapshot, structure_id)
        JOIN (SELECT snapshot, structure_id, shap AS carried FROM stored_attributions
              WHERE run = '{run_of(catalog, model="advection", loss=loss)}')
            USING (snapshot, structure_id)
    )"""


def spelled(value, low=None, high=None, *, style=".1%"):
    if value is None:
        return "–"
    margin = "" if low is None else f" ± {(high - low) / 2:{style}}".removesuffix("%")
    return f"{value:{style}}".removesuffix("%") + margin + "%" * style.endswith("%")


def estimate(catalog, statistic, source, style=".1%", **ranks):
    """Any aggregate with its 95% interval, by the jackknife over 32 blocks in time.

    Its pseudo-values go through `block_intervals`, so it gets an interval by the same rule as a
    share. Each of the `ranks` names the percent rank by a column, taken anew in each replicate.
    """
    ranked = (f"percent_rank() OVER (PARTITION BY n ORDER BY {c}) AS {r}" for r, c in ranks.items())
    query = f"""
        WITH
        rows AS (
            SELECT *, (dense_rank() OVER (ORDER BY snapshot) - 1) * 32
                // count(DISTINCT snapshot) OVER () AS own_block
            FROM {source}
        ),
        left_out AS (SELECT own_block AS n FROM rows UNION SELECT -1),
        replicates AS (
            SELECT n, ({statistic})::DOUBLE AS value
            FROM (SELECT *, {", ".join(ranked)} FROM rows JOIN left_out ON own_block != n)
            GROUP BY n
        ),
        pseudo AS (
            SELECT 0 AS key, n AS block, -31 * value AS part, 1 AS whole
            FROM replicates WHERE n >= 0
        )
        SELECT value, low, high FROM replicates, block_intervals('pseudo') WHERE n = -1"""
    return spelled(*(catalog.sql(query).rows() or [[None]])[0], style=style)


def share(catalog, measure, type, part="all"):
    rows = catalog.sql("FROM share_estimates").filter(measure=measure, type=type, part=part)
    return spelled(*rows.select("share", "low", "high").row(0))


def errors(catalog, model, column="error", style=".2%"):
    rows = catalog.sql("FROM prediction_errors").filter(model=model).sort("component")
    return ", ".join(spelled(value, style=style) for value in rows[column].head(3))


def of_the_channel(catalog, loss):
    """Rows of (quantity, the paper's figure, ours)."""
    choose(catalog, model="unet", loss=loss)
    source, both = explained(catalog, loss), "ejections and sweeps"
    small = """(FROM snapshot_blocks LEFT JOIN (
        SELECT snapshot, sum(volume_plus) AS part FROM structures WHERE small GROUP BY ALL
    ) USING (snapshot))"""
    yield (
        "volume in small structures",
        "0.77%",
        estimate(catalog, "sum(part) / sum(volume_plus)", small, ".2%"),
    )
    for name, paper, measure in (
        (f"volume in attached {both}", "6.9%", "volume_fraction"),
        ("their `uv_point_fraction`", "37.3%", "uv_point_fraction"),
        ("their `uv_fraction`", "", "uv_fraction"),
    ):
        yield name, paper, share(catalog, measure, both, "attached")
    yield "prediction error in u, v, w", "2%", errors(catalog, "unet")
    for name, measure, papers in (
        ("SHAP", "shap_share", ("75%", "22%")),
        ("SHAP per volume", "shap_per_volume_share", ("42%", "44%")),
    ):
        for type, paper in zip(CLASSES, papers, strict=True):
            yield f"{name} in {type}s", paper, share(catalog, measure, type)
    others = "sum(importance_per_volume * (quadrant % 2)) / sum(importance_per_volume)"
    yield "SHAP per volume in the others", "14%", estimate(catalog, others, source)
    yield f"SHAP in attached {both}", "95.7%", share(catalog, "shap_share", both, "attached")
    yield (
        "correlation of SHAP with uv",
        "strong",
        estimate(catalog, "corr(importance, uv)", source, ".3f"),
    )
    per_volume = "corr(importance_per_volume, uv_per_volume)"
    yield "the same per volume", "nearly none", estimate(catalog, per_volume, source, ".2f")
    foremost = f"FROM {source} QUALIFY percent_rank() OVER (ORDER BY importance) > 0.99"
    ends = catalog.sql(f"SELECT quantile_cont(dx_plus / dy_plus, [0.25, 0.75]) FROM ({foremost})")
    yield (
        "Δx/Δy of the most important 1%: quartiles",
        "3 to 6",
        "{:.1f} to {:.1f}".format(*ends.item()),
    )


def of_the_claim(catalog, loss):
    """Rows of (quantity, ours)."""
    run, source = choose(catalog, model="unet", loss=loss), explained(catalog, loss)
    rivals = {"uv": "uv", "energy": "kinetic energy", "advection": "SHAP under `advection`"}
    for column, name in (rivals | {"points": "grid points"}).items():
        correlation = f"corr(importance_per_volume, {column}_per_volume)"
        yield f"correlation per volume with {name}", estimate(catalog, correlation, source, ".3f")
    for column, name in rivals.items():
        ranks = {"own": "importance_per_volume", "rival": f"{column}_per_volume"}
        found = "avg((rival > 0.95)::INT) FILTER (own > 0.95)"
        name = f"region C that is in the top twentieth by {name}"
        yield name, estimate(catalog, found, source, ".0%", **ranks)

    def control(table, kind):
        own = f"SELECT run FROM runs WHERE kind = '{kind}' AND parent = '{run}'"
        return f"SELECT * EXCLUDE (run) FROM stored_{table} WHERE run IN ({own})"

    shifted = control("attributions", "shifted")
    moved = f"(FROM importance JOIN ({shifted}) USING (snapshot, structure_id))"
    for name, quadrants in {"ejections": "2", "sweeps": "4", "the others": "1, 3"}.items():
        own = f"(quadrant IN ({quadrants}))::INT"
        ratio = f"sum(importance * {own}) / sum(abs(shap) * {own})"
        yield (
            f"SHAP of {name} over that of the same shapes, shifted",
            estimate(catalog, ratio, moved, ".1f"),
        )
    rises = f"""(
        SELECT *, loss - min(loss) FILTER (removed_share = 0) OVER (PARTITION BY snapshot) AS rise
        FROM ({control("deletions", "deletion")})
    )"""
    rise = "sum(rise) FILTER (ordering = '{}' AND removed_share = 0.02)".format
    for ordering in ("uv", "energy", "volume", "random"):
        name = f"loss from deleting the top 2% of structures by `{ordering}`, over that by SHAP"
        yield name, estimate(catalog, f"{rise(ordering)} / {rise('shap')}", rises)


def by_loss(rows_for, catalog, *headings):
    columns = [list(rows_for(catalog, loss)) for loss in LOSSES]
    return [
        dict(zip(("", *headings, "`points`", "`energy`"), (*row, other[-1]), strict=True))
        for row, other in zip(*columns, strict=True)
    ]


def class_shares(catalog):
    return {
        name: ", ".join(share(catalog, measure, type) for type in CLASSES)
        for name, measure in {
            "SHAP: ejections, sweeps": "shap_share",
            "the same per volume": "shap_per_volume_share",
        }.items()
    }


def of_the_lags(catalog):
    for lag in LAGS:
        choose(catalog, model=f"lag{lag}")
        alike = catalog.sql(f"FROM compare_runs('lag{lag}', 'lag{LAGS[-1]}') WHERE type = 'all'")
        yield {
            "Δt⁺": lag,
            "prediction error": errors(catalog, f"lag{lag}"),
            **class_shares(catalog),
            "correlation per volume with Δt⁺ = 5": f"{alike['correlation_per_volume'][0]:.3f}",
        }


def of_the_planes(catalog):
    hole = "{:.2f}".format
    rows = [
        ("H of Q events", "0.54", hole(catalog.family_run("q").settings["hole"])),
        ("H of SHAP structures", "0.55", hole(catalog.family_run("shap").settings["hole"])),
    ]
    overlaps = catalog.sql(
        "SELECT measure, COLUMNS('percent|low|high') / 100 FROM overlap_percentages"
    )
    for measure, name, order in (
        ("a_in_b", "Q events within SHAP structures", "q"),
        ("b_in_a", "SHAP structures within Q events", "shap"),
    ):
        chance = catalog.sql("FROM overlap").filter(family_a=order)["chance"][0]
        ours = spelled(*overlaps.filter(measure=measure).row(0)[1:])
        rows.append((name, "about 70%", f"{ours}; by chance {chance:.0%}"))
    rows.append(("prediction error in u, v", "about 2%", errors(catalog, "unet")))
    for model in ("unet", "advection"):
        rows.append(
            (f"relative L2 error of `{model}`", "", errors(catalog, model, "relative_l2", ".0%"))
        )
    rows += [(name, "", ours) for name, ours in class_shares(catalog).items()]
    return [dict(zip(("", "paper", "ours"), row, strict=True)) for row in rows]


def write_findings(folder):
    """It leaves the channel's views on the paper's loss."""
    channel, lags, planes = (eddycat.open(folder / n) for n in ("channel", "lags", "planes"))
    tables = {
        "The channel": by_loss(of_the_channel, channel, "paper"),
        "Does SHAP find what uv misses?": by_loss(of_the_claim, channel),
        "The time step": list(of_the_lags(lags)),
        "Planes": of_the_planes(planes),
    }
    text = "\n".join(f"## {title}\n\n{as_markdown(rows)}\n" for title, rows in tables.items())
    (folder / "findings.md").write_text(text, "utf-8")
    print(f"\n{text}")
    for loss in reversed(LOSSES):
        choose(channel, model="unet", loss=loss)
        eddycat.report(channel, folder / f"channel-{loss}.html")
    for catalog in (lags, planes):
        eddycat.report(catalog, catalog.path.with_suffix(".html"))
