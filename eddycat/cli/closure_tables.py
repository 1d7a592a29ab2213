"""What a `closure` command prints: the rows of a view that its own job stands for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from eddycat.cli.sql import sql


class Results(NamedTuple):
    catalog: Path
    runs: list[str]

    @classmethod
    def of(cls, job: Callable[..., object], options: dict[str, Any]) -> "Results":
        from eddycat.closure.jobs.results import noting_runs  # `--help` should not wait for it

        with noting_runs() as runs:
            job(**options)
        return cls(options["catalog"], runs)

    def show_errors(self) -> None:
        sql(
            self.catalog,
            f"""SELECT model, method, case_name, round(re_tau) AS re_tau, held_out,
                       round(COLUMNS('^(centre_plus|error|width|coverage)$'), 3), failures,
                       CASE WHEN length(trained_on) > 40 THEN trained_on[:37] || '...'
                            ELSE trained_on END AS trained_on
                FROM closure_errors WHERE run IN {self.runs}
                ORDER BY re_tau, case_name, model, method != 'standard', method, trained_on""",
        )

    def show_bounds(self) -> None:
        sql(
            self.catalog,
            f"""SELECT model, method, case_name, round(re_tau) AS re_tau,
                       round(COLUMNS('^(centre_.*|error|width|coverage)$'), 3), failures
                FROM closure_errors
                JOIN (
                    SELECT run, arg_max(u_low, y_plus) AS centre_low,
                           arg_max(u_high, y_plus) AS centre_high
                    FROM closure_profiles GROUP BY run
                ) USING (run)
                WHERE run IN {self.runs} AND method != 'standard'
                ORDER BY re_tau, case_name, model""",
        )

    def show_coefficients(self) -> None:
        sql(
            self.catalog,
            f"""SELECT model, trained_on, coefficient,
                       round(COLUMNS('^(standard|median|low|high)$'), 4)
                FROM closure_coefficients
                SEMI JOIN (FROM closure_runs WHERE run IN {self.runs})
                    USING (model, method, trained_on)
                ORDER BY ALL""",
        )

    def show_scores(self, view: str, numbers: str) -> None:
        sql(
            self.catalog,
            f"""SELECT COLUMNS('^(method|marker)$'), test_case, round(COLUMNS('^({numbers})$'), 4),
                       len(trained_on.split(', ')) AS training_cases
                FROM {view} WHERE run IN {self.runs}""",
        )
