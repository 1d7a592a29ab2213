-- Every state behind a bound, also those with no solution.
SELECT model, method, case_name, re_tau, stored.* EXCLUDE (run), run
FROM stored_closure_states AS stored
JOIN closure_runs USING (run)
