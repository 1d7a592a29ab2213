-- The stresses that each method gives for each case. Join `case_cells` on `case_name` and `cell`.
SELECT method, trained_on, case_name, stored.* EXCLUDE (run), run
FROM stored_learned_stresses AS stored
JOIN closure_runs USING (run)
