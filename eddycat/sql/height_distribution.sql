-- The joint distribution of each class's `y_min_plus` and `y_max_plus`, in square bins a fortieth of
-- the grid's height wide.
-- * y_min_plus: The middle of the bin [ν/u_τ]
-- * y_max_plus: The middle of the bin [ν/u_τ]
-- * structures: How many lie in it
-- * density: Their share of the class, over the bin's area
WITH
bins AS (SELECT (max(y_plus) - min(y_plus)) / 40 AS width FROM statistics),
binned AS (
    SELECT quadrant, floor(y_min_plus / width)::INTEGER AS nearest,
           floor(y_max_plus / width)::INTEGER AS farthest, count(*) AS structures
    FROM q_values, bins
    GROUP BY ALL
)
SELECT type, (nearest + 0.5) * width AS y_min_plus, (farthest + 0.5) * width AS y_max_plus, structures,
       structures / sum(structures) OVER (PARTITION BY quadrant) / width ^ 2 AS density
FROM binned
JOIN classes USING (quadrant)
CROSS JOIN bins
ORDER BY quadrant, nearest, farthest
