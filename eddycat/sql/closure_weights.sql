-- The weights of each average over models and scenarios.
SELECT method, case_name, re_tau, stored.* EXCLUDE (run), run
FROM stored_closure_weights AS stored
JOIN closure_runs USING (run)
ORDER BY re_tau, run, scenario, member
