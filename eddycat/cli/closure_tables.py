"""What a `closure` command prints: the rows of its view that it was asked for."""

from pathlib import Path

from eddycat.cli.sql import sql

_ERROR_COLUMNS = """SELECT model, method, case_name, round(re_tau) AS re_tau, held_out,
                    round(COLUMNS('^(centre_plus|error|width|coverage)$'), 3), failures,
                    CASE WHEN length(trained_on) > 40 THEN trained_on[:37] || '...' ELSE trained_on
                    END AS trained_on
             FROM closure_errors"""


def show_errors(catalog: Path, models: str, *methods: str, only: str = "true") -> None:
    """Beside the published models."""
    sql(
        catalog,
        f"""{_ERROR_COLUMNS} WHERE list_has_all({_list(models.lower())}, model.split(','))
            AND method IN {_list("standard", *methods)} AND ({only})
            QUALIFY bool_or(method != 'standard') OVER (PARTITION BY case_name, re_tau)
            ORDER BY re_tau, case_name, model, method != 'standard', method, trained_on""",
    )


def show_coefficients(catalog: Path, models: str, method: str, cases: list[str] | None) -> None:
    sql(
        catalog,
        f"""SELECT model, trained_on, coefficient, round(COLUMNS('^(standard|median|low|high)$'), 4)
            FROM closure_coefficients
            WHERE method IN {_list(method)} AND model IN {_list(models.lower())}
                  {f"AND trained_on IN {_list(*cases)}" if cases else ""}""",
    )


def show_scores(catalog: Path, view: str, numbers: str, cases: list[str], method: str = "") -> None:
    """Markers have no `method`."""
    first, own = ("method", f"AND method IN {_list(method)}") if method else ("marker", "")
    sql(
        catalog,
        f"""SELECT {first}, test_case, round(COLUMNS('^({numbers})$'), 4),
                   len(trained_on.split(', ')) AS training_cases
            FROM {view} WHERE test_case IN {_list(*cases)} {own}""",
    )


def flows(cases: list[str] | None, tests: list[str] | None, re_tau: float | None) -> str:
    """The condition for the flows that a command worked on. With no `cases`, that is every case."""
    named = (
        "case_name IS NOT NULL" if cases is None else f"case_name IN {_list(*cases, *tests or ())}"
    )
    return named + f" OR case_name IS NULL AND re_tau = {re_tau}" * (re_tau is not None)


def _list(*names: str) -> str:
    from eddycat.catalog.database import quote  # `--help` should not wait for DuckDB

    return f"[{', '.join(quote(name.strip()) for each in names for name in each.split(','))}]"
