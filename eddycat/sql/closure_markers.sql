-- Markers of where the RANS model fails. Join `case_cells` on `case_name` and `cell`.
SELECT trained_on, case_name, stored.* EXCLUDE (run), run
FROM stored_closure_markers AS stored
JOIN closure_runs USING (run)
