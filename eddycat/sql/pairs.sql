-- Each attached ejection's nearest sweep of the same wall, by centroids and across periodic seams.
-- Small ones are left out. Where the data does not tell attachment, every ejection counts.
-- * ejection_id: Its `structure_id`
-- * sweep_id: That of the nearest sweep
-- * offset_x_plus: From the ejection to the sweep [ν/u_τ]
-- * offset_y_plus: The same, away from the wall [ν/u_τ]
-- * offset_z_plus: The same; NULL in a plane [ν/u_τ]
-- * distance_plus: Between them [ν/u_τ]
WITH
periods AS (
    SELECT (settings ->> '$.grid.x.period')::DOUBLE AS lx, (settings ->> '$.grid.z.period')::DOUBLE AS lz
    FROM runs
    WHERE current AND kind = 'series'
),
events AS MATERIALIZED (
    SELECT snapshot, structure_id, quadrant, wall = 'upper' AND wall IS NOT NULL AS upper, x_plus, y_plus, z_plus
    FROM stored_structures
    WHERE run = (SELECT run FROM runs WHERE current AND kind = 'structures' AND name = 'q')
      AND NOT small AND (quadrant = 4 OR quadrant = 2 AND attached IS NOT false)
),
offsets AS (
    SELECT snapshot, e.structure_id AS ejection_id, s.structure_id AS sweep_id,
           s.x_plus - e.x_plus - coalesce(lx * round((s.x_plus - e.x_plus) / lx), 0) AS x,
           s.y_plus - e.y_plus AS y,
           s.z_plus - e.z_plus - coalesce(lz * round((s.z_plus - e.z_plus) / lz), 0) AS z,
           x * x + y * y + coalesce(z * z, 0) AS square
    FROM events AS e
    JOIN events AS s USING (snapshot, upper)
    CROSS JOIN periods
    WHERE e.quadrant = 2 AND s.quadrant = 4
)
SELECT snapshot, ejection_id,
       arg_min(sweep_id, square) AS sweep_id,
       arg_min(x, square) AS offset_x_plus,
       arg_min(y, square) AS offset_y_plus,
       arg_min(z, square) AS offset_z_plus,
       sqrt(min(square)) AS distance_plus
FROM offsets
GROUP BY ALL
