-- The shapes of bounding boxes by class, with truncated structures apart. The important ones are
-- the tenth of each row with the largest abs(shap).
-- * ratio: `dx/dy` or, in a volume, `dz/dy`
-- * structures: How many
-- * p05: The 5th percentile
-- * p25: The lower quartile
-- * median: The median
-- * p75: The upper quartile
-- * p95: The 95th percentile
-- * important_p25: The lower quartile of the important ones; NULL until explained
-- * important_p75: Their upper quartile
WITH
shapes AS MATERIALIZED (
    SELECT quadrant, truncated, abs(shap)::FLOAT AS importance,
           (dx_plus / dy_plus)::FLOAT AS long, (dz_plus / dy_plus)::FLOAT AS wide
    FROM q_values
),
tenths AS (SELECT quadrant, truncated, quantile_disc(importance, 0.9) AS least FROM shapes GROUP BY ALL),
ranges AS (
    SELECT quadrant, truncated, count(*) AS structures,
           unnest(['dx/dy', 'dz/dy']) AS ratio,
           unnest([quantile_cont(long, [0.05, 0.25, 0.5, 0.75, 0.95]),
                   quantile_cont(wide, [0.05, 0.25, 0.5, 0.75, 0.95])]) AS every,
           unnest([quantile_cont(long, [0.25, 0.75]) FILTER (importance >= least),
                   quantile_cont(wide, [0.25, 0.75]) FILTER (importance >= least)]) AS important
    FROM shapes
    JOIN tenths USING (quadrant, truncated)
    GROUP BY quadrant, truncated
)
SELECT type, ratio, truncated, structures,
       every[1] AS p05, every[2] AS p25, every[3] AS median, every[4] AS p75, every[5] AS p95,
       important[1] AS important_p25, important[2] AS important_p75
FROM ranges
JOIN classes USING (quadrant)
WHERE every IS NOT NULL
ORDER BY ratio, truncated, quadrant
