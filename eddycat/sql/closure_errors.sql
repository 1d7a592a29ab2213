-- Each profile beside its case: its error, and how much its interval covers.
SELECT model, method, trained_on, case_name, re_tau, held_out, stored.* EXCLUDE (run), options, run
FROM stored_closure_errors AS stored
JOIN closure_runs USING (run)
ORDER BY re_tau, case_name, model, method, trained_on
