-- Pearson's correlation of importance with size, Reynolds stress and kinetic energy, for each class
-- and for `all`. Importance is nearly proportional to energy, so read the others beside that.
-- * structures: How many explained ones
-- * volume: Of importance with `volume_plus`
-- * uv: Of importance with abs(uv_plus)
-- * energy: Of importance with `energy_plus`
-- * volume_per_volume: Of importance per volume with `volume_plus`
-- * uv_per_volume: Of importance with abs(uv_plus), both per volume
-- * energy_per_volume: Of importance with `energy_plus`, both per volume
WITH correlations AS (
    SELECT quadrant,
           count(*) AS structures,
           corr(importance, volume_plus) AS volume,
           corr(importance, uv) AS uv,
           corr(importance, energy_plus) AS energy,
           corr(importance_per_volume, volume_plus) AS volume_per_volume,
           corr(importance_per_volume, uv_per_volume) AS uv_per_volume,
           corr(importance_per_volume, energy_per_volume) AS energy_per_volume
    FROM importance
    GROUP BY ROLLUP (quadrant)
)
SELECT coalesce(type, 'all') AS type, correlations.* EXCLUDE (quadrant)
FROM correlations
LEFT JOIN classes USING (quadrant)
WHERE structures > 0
ORDER BY quadrant NULLS FIRST
