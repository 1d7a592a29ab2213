-- How each calibration went.
SELECT model, method, trained_on, stored.* EXCLUDE (run), run
FROM stored_closure_fits AS stored
JOIN closure_runs USING (run)
ORDER BY model, method, trained_on
