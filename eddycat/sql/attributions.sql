-- The values of every explain run, current or not. Structure 0 is the background.
-- A `structure_id` means the same only in rows with the same `segmentation`.
SELECT run,
       parent AS segmentation,
       runs.name AS family,
       settings ->> 'model' AS model,
       settings ->> 'method' AS method,
       settings ->> 'loss' AS loss,
       current,
       snapshot, structure_id, shap, shap_error
FROM stored_attributions
JOIN runs USING (run)
WHERE kind = 'explain'
