-- Every model's profiles in a channel, with their intervals.
SELECT model, method, trained_on, case_name, re_tau, stored.* EXCLUDE (run), run
FROM stored_closure_profiles AS stored
JOIN closure_runs USING (run)
ORDER BY re_tau, model, method, run, y_plus
