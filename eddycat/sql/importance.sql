-- The Q events that have been explained, with the magnitudes that the paper sets against each other.
-- * importance: abs(shap) [of the loss]
-- * uv: abs(uv_plus) [u_τ² (ν/u_τ)³]
-- * importance_per_volume: `importance` over `volume_plus` [of the loss, over (ν/u_τ)³]
-- * uv_per_volume: `uv` over `volume_plus` [u_τ²]
-- * energy_per_volume: `energy_plus` over `volume_plus` [u_τ²]
SELECT snapshot, structure_id, quadrant, type, attached, truncated, volume_plus, energy_plus,
       abs(shap) AS importance,
       abs(uv_plus) AS uv,
       importance / volume_plus AS importance_per_volume,
       uv / volume_plus AS uv_per_volume,
       energy_plus / volume_plus AS energy_per_volume
FROM q_values
-- With IS NOT NULL the join becomes an inner one, which DuckDB builds on its far larger side.
WHERE coalesce(importance, -1) >= 0
