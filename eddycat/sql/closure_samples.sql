-- Draws of the coefficients from each calibration.
SELECT model, method, trained_on, stored.* EXCLUDE (run), run
FROM stored_closure_samples AS stored
JOIN closure_runs USING (run)
