-- `importance`, with each structure's region by the rule of `region_limits`.
-- * region: `A`, `B` or `C`
-- * high_uv: Whether it is in the twentieth with the most uv per volume, as all of B is
SELECT importance.*,
       uv_per_volume > least_uv_per_volume AS high_uv,
       CASE WHEN importance_per_volume > least_importance_per_volume THEN 'C'
            WHEN high_uv THEN 'B'
            ELSE 'A' END AS region
FROM importance
CROSS JOIN region_limits
