-- A duct's velocity under each method. Join `case_cells` on `case_name` and `cell`.
SELECT method, trained_on, case_name, stored.* EXCLUDE (run), run
FROM stored_duct_flows AS stored
JOIN closure_runs USING (run)
