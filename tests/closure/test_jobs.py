import inspect
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import eddycat
from closure_cases import duct_table, write_profile
from eddycat import EddycatError, closure, figures
from eddycat.cli.closure import app
from eddycat.closure import bounds
from eddycat.closure.rans.channel import Channel
from eddycat.closure.rans.newton import NoSolutionError
from flows import contents


@pytest.fixture
def own(closures, tmp_path):
    return eddycat.open(shutil.copytree(closures.path, tmp_path / "own"))


def run(*arguments):
    command = [sys.executable, "-m", "eddycat", "closure", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_solve_prints_json():
    printed = json.loads(run("solve", "--model", "sa", "--re-tau", 550, "--format", "json"))
    assert (printed["bulk_plus"], printed["centre_plus"]) == pytest.approx((18.42, 20.73), rel=1e-3)
    assert len(printed["u_plus"]) == 200


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("bound --case channel-600", "eigenspace"),
        ("calibrate --method map --test channel-600", "map average"),
        ("invert --test channel-600", "learned"),
        ("learn --method symbolic --test middle", "(s w - w s)"),
        ("apply --case middle", "forest"),
        ("mark --test middle", "strong_anisotropy"),
        ("duct --test middle", "correlation"),
    ],
)
def test_a_command_shows_its_results_and_does_not_repeat_what_is_stored(arguments, shown, own):
    command, *options = arguments.split()
    before = contents(own.path)
    assert shown in run(command, own.path, *options)
    assert contents(own.path) == before


@pytest.mark.parametrize("command", app.registered_commands, ids=lambda c: c.callback.__name__)
def test_every_command_is_a_function_with_the_same_options_and_defaults(command):
    parameters = inspect.signature(getattr(closure, command.callback.__name__)).parameters
    for option in inspect.signature(command.callback).parameters.values():
        assert option.name == "format" or parameters[option.name].default == option.default


def test_a_command_shows_only_the_results_that_it_was_asked_for(own):
    assert "forest" not in run("apply", own.path, "--case", "middle", "--method", "symbolic")
    assert "middle" not in run("apply", own.path, "--case", "slow")
    assert "channel-600" not in run("bound", own.path, "--case", "channel-200")
    fit = "calibrate", own.path, "--method", "least-squares", "--coefficients", "a1"
    run(*fit, "--case", "channel-600")
    held_out = run(*fit, "--case", "channel-200", "--test", "channel-600")
    assert "channel-600" in held_out
    assert not re.search(r"channel-600 +│( a1|$)", held_out, re.MULTILINE)


def test_a_bound_with_no_case_shows_its_ends_at_the_centre(own):
    shown = run("bound", own.path, "--re-tau", 300)
    centre = own.sql("FROM closure_profiles WHERE re_tau = 300 AND u_low > 0 ORDER BY y_plus")[-1]
    assert all(str(round(centre[end].item(), 3)) in shown for end in ("u_low", "u_high"))


@pytest.mark.parametrize(
    ("method", "option"),
    [("eigenspace", "samples"), ("random-matrix", "strength"), ("coefficients", "dispersion")],
)
def test_an_option_of_another_method_is_refused(method, option, own):
    with pytest.raises(eddycat.EddycatError, match=f"--{option} has no effect"):
        closure.bound(own, method=method, **{option: 0.3})


def test_held_out_profiles_improve_and_are_covered(closures):
    rows = closures.sql("FROM closure_errors WHERE case_name = 'channel-600'")
    by = {row["method"]: row for row in rows.to_dicts()}
    assert all(rows["held_out"])
    assert by["learned"]["error"] < by["standard"]["error"] / 5
    assert by["map average"]["coverage"] > 0.95
    assert closures.sql("SELECT sum(weight) FROM closure_weights").item() == pytest.approx(1)
    assert not eddycat.check(closures).problems


def test_the_model_that_made_the_data_gets_the_weight(tmp_path):
    profile = write_profile(tmp_path / "sa.csv", 550, model="sa", beta=None)
    catalog = closure.add(profile, tmp_path / "c")
    closure.calibrate(catalog, model="sa,k-omega", method="map", re_tau=1000, noise=0.001)
    assert catalog.sql("FROM closure_weights WHERE member = 'sa'")["weight"].item() > 0.99
    closure.calibrate(catalog, model="sa", method="least-squares", coefficients="kappa")
    best = catalog.sql("FROM closure_coefficients WHERE method = 'least-squares'")
    assert best.select("median", "low").row(0) == (pytest.approx(0.41), None)


def test_states_with_no_turbulent_solution_are_reported(own, monkeypatch, capsys):
    closure.bound(own, model="k-omega", re_tau=300, strength=1)
    states = own.sql("FROM closure_states WHERE re_tau = 300")
    assert states["outcome"].to_list().count("laminar") == 3
    assert states["centre_plus"].max() == pytest.approx(150, rel=1e-3)

    solve = Channel.solve

    def fail_for_a_large_kappa(problem, start=None):
        if problem.coefficients.get("kappa", 0) > 0.44:
            raise NoSolutionError(start)
        return solve(problem, start)

    monkeypatch.setattr(bounds.Channel, "solve", fail_for_a_large_kappa)
    closure.bound(own, model="sa", method="coefficients", re_tau=400, ranges="kappa=0.4:0.45")
    states = own.sql("FROM closure_states WHERE re_tau = 400")
    failed = len(states.filter(outcome="failed"))
    assert (len(states), failed) == (202, pytest.approx(41, abs=2))
    assert f"{failed} of 202 states have no converged solution" in capsys.readouterr().err


def test_a_stored_beta_is_used_by_solve(own):
    stored = own.sql("FROM closure_errors WHERE method = 'learned' AND held_out")
    solved = closure.solve(re_tau=600, learned=own, into=own)
    assert solved.bulk_plus == pytest.approx(stored["bulk_plus"].item())
    assert len(own.sql("FROM closure_errors WHERE method = 'learned' AND case_name IS NULL")) == 1


def test_replacing_a_case_takes_what_was_made_from_it_out_of_the_views(own, tmp_path):
    closure.add(write_profile(tmp_path / "channel-200.csv", 200, beta=None), own)
    left = own.sql(
        "FROM closure_runs WHERE 'channel-200' IN (case_name, trained_on.split(', ')[-1])"
    )
    assert left.is_empty()
    with pytest.raises(EddycatError, match="has been replaced"):
        closure.solve(re_tau=600, learned=own)
    assert len(own.sql("FROM closure_errors WHERE method = 'eigenspace'")) == 1


def test_use_brings_back_a_calibration_with_its_predictions_and_prune_keeps_those(own):
    before = own.sql("FROM closure_errors")
    earlier = own.sql("SELECT run FROM closure_fits")["run"]
    closure.calibrate(own, method="map", test="channel-600", noise=0.05)
    assert not own.sql("FROM closure_errors").equals(before)
    for each in earlier:
        eddycat.use(own, each)
    eddycat.prune(own)
    assert_frame_equal(own.sql("FROM closure_errors"), before)


def test_repeating_a_command_makes_its_model_the_latest(own):
    first = closure.formula(own)
    assert closure.formula(closure.learn(own, method="symbolic", train="middle")) != first
    assert closure.formula(closure.learn(own, method="symbolic", test="middle")) == first


def test_a_copy_of_a_held_out_case_is_held_out_too(own, tmp_path):
    duct_table(3500).write_parquet(tmp_path / "twin.parquet")
    closure.learn(closure.add(tmp_path / "twin.parquet", own), method="symbolic", test="middle")
    assert set(own.sql("FROM closure_scores")["trained_on"]) == {"fast, slow"}


def test_an_inversion_that_misses_its_data_says_so(tmp_path, capsys):
    rows = pl.read_csv(write_profile(tmp_path / "a.csv", 300))
    noisy = rows["U+"] * np.random.default_rng(0).normal(1, 0.02, len(rows))
    rows.with_columns(noisy).write_csv(tmp_path / "a.csv")
    catalog = closure.invert(closure.add(tmp_path / "a.csv", tmp_path / "c"), noise=0.02)
    assert "times its noise" not in capsys.readouterr().err
    closure.invert(catalog, noise=0.002)
    assert "times its noise" in capsys.readouterr().err


def test_the_scores_are_the_plain_rmse_of_the_stored_stresses(closures):
    rows = closures.sql(
        """FROM learned_stresses JOIN case_cells USING (case_name, cell)
           WHERE method = 'forest' AND realizable"""
    )

    def anisotropy(ending):
        names = "uu", "uv", "uw", "uv", "vv", "vw", "uw", "vw", "ww"
        stress = rows.select(
            pl.col(n + ending).alias(str(i)) for i, n in enumerate(names)
        ).to_numpy()
        return stress / stress[:, ::4].sum(axis=1, keepdims=True) - np.eye(3).ravel() / 3

    scores = closures.sql("FROM closure_scores WHERE method = 'forest'").row(0, named=True)
    assert scores["rmse"] == pytest.approx(
        np.sqrt(np.mean((anisotropy("") - anisotropy("_dns")) ** 2))
    )
    assert (scores["test_case"], scores["trained_on"]) == ("middle", "fast, slow")


def test_a_stored_model_applies_to_a_case_with_no_reference(own, tmp_path):
    duct_table(3500).select(pl.exclude("^.*_dns$")).write_csv(tmp_path / "new.csv", separator=";")
    closure.apply(closure.add(tmp_path / "new.csv", own), case="new")
    query = "SELECT uu, uv, vw FROM learned_stresses WHERE method = 'forest' AND case_name = ?"
    assert_frame_equal(own.sql(query, ["new"]), own.sql(query, ["middle"]))
    with pytest.raises(EddycatError, match="no reference stresses"):
        closure.learn(own, train="new")


def test_sst_in_a_duct_gives_the_stored_solution_whatever_the_order_of_its_cells(tmp_path):
    duct_table(2500).sample(fraction=1, shuffle=True, seed=0).write_parquet(tmp_path / "a.parquet")
    catalog = closure.duct(closure.add(tmp_path, tmp_path / "c"), test="a", method="sst")
    assert catalog.sql("FROM duct_scores")["from_baseline"].item() < 1e-3


@pytest.mark.parametrize(
    ("job", "options", "message"),
    [
        ("learn", {"test": "middle", "train": "middle,slow"}, "both trained and tested"),
        ("learn", {"test": "channel-200"}, "no case 'channel-200'. Its RANS fields are: fast"),
        ("learn", {"test": "slow,middle,fast"}, "no case left"),
        ("bound", {"model": "sa"}, "has no k"),
        ("bound", {"method": "coefficients", "ranges": "a1=0.3"}, "a1=LOW:HIGH"),
        ("calibrate", {"coefficients": "kappa"}, "no coefficient 'kappa'"),
        ("invert", {"noise": 0}, "--noise"),
        ("apply", {"case": "slow", "method": "tbnn"}, "no learned `tbnn` model"),
    ],
)
def test_mistakes_are_named_and_store_nothing(job, options, message, own):
    before = contents(own.path)
    with pytest.raises(EddycatError, match=message):
        getattr(closure, job)(own, **options)
    assert contents(own.path) == before


def test_the_figures_draw_what_the_views_hold(closures):
    profiles = closures.sql("FROM closure_profiles WHERE method = 'eigenspace' AND y_plus > 0.5")
    bands = [trace for trace in figures.closure_profiles(closures).data if trace.fill]
    assert max(bands[0].y) == profiles["u_high"].max()
    scores = {bar.name: bar.y[0] for bar in figures.closure_scores(closures).data}
    assert scores["forest"] == closures.sql("FROM closure_scores")["rmse"][0]
    learned = figures.anisotropy_maps(closures, method="symbolic").data
    assert np.abs(np.subtract(learned[1].z, learned[2].z, dtype=int)).max() <= 2
    assert np.abs(np.subtract(learned[0].z, learned[2].z, dtype=int)).mean() > 10
