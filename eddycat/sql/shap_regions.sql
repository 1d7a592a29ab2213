-- What each class has in each region. If uv told what matters, all of C would be `high_uv`.
-- * structures: How many
-- * high_uv: How many of them are in the twentieth with the most uv per volume
-- * mean_volume_plus: Their mean volume [(ν/u_τ)³]
-- * mean_importance_per_volume: Their mean
-- * mean_uv_per_volume: Their mean [u_τ²]
WITH regions AS (
    SELECT region, quadrant,
           count(*) AS structures,
           count(*) FILTER (high_uv) AS high_uv,
           avg(volume_plus) AS mean_volume_plus,
           avg(importance_per_volume) AS mean_importance_per_volume,
           avg(uv_per_volume) AS mean_uv_per_volume
    FROM structure_regions
    GROUP BY ALL
)
SELECT region, type, regions.* EXCLUDE (region, quadrant)
FROM regions
JOIN classes USING (quadrant)
ORDER BY region, quadrant
