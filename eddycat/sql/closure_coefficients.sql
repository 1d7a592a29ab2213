-- Each calibrated coefficient, with its 95% credible interval.
-- * median: Of the posterior, or the best fit
-- * low: The lower end; NULL for least squares
-- * high: The upper end
SELECT model, method, trained_on, coefficient, any_value(standard) AS standard,
       median(value) AS median,
       CASE WHEN count(*) > 1 THEN quantile_cont(value, 0.025) END AS low,
       CASE WHEN count(*) > 1 THEN quantile_cont(value, 0.975) END AS high
FROM closure_samples
GROUP BY model, method, trained_on, coefficient
ORDER BY model, method, trained_on, coefficient
