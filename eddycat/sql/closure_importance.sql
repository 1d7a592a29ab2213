-- The features that each learned model relies on.
SELECT method, trained_on, stored.* EXCLUDE (run), run
FROM stored_closure_importance AS stored
JOIN closure_runs USING (run)
ORDER BY method, trained_on, shap DESC
