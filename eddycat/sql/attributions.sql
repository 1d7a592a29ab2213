-- The values of every explain run, current or not. Structure 0 is the background.
-- A `structure_id` means the same only in rows with the same `segmentation`.
SELECT explain_runs.* EXCLUDE (started, finished), snapshot, structure_id, shap, shap_error
FROM stored_attributions
JOIN explain_runs USING (run)
