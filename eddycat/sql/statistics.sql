-- The mean and rms profiles that fix the fluctuations and the thresholds.
SELECT * EXCLUDE (run)
FROM stored_statistics
WHERE run IN (SELECT run FROM runs WHERE current)
ORDER BY y_plus, z_plus, x_plus
