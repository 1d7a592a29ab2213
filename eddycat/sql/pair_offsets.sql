-- Where the sweeps of `pairs` lie about their ejections, in square bins a tenth of the median distance.
-- * along_plus: The middle of the bin in x [ν/u_τ]
-- * across_plus: The same in z or, in a plane, in y [ν/u_τ]
-- * pairs: How many lie in it
WITH
found AS MATERIALIZED (FROM pairs),
bins AS (SELECT median(distance_plus) / 10 AS width FROM found)
SELECT width * round(offset_x_plus / width) + 0 AS along_plus,
       width * round(coalesce(offset_z_plus, offset_y_plus) / width) + 0 AS across_plus,
       count(*) AS pairs
FROM found, bins
GROUP BY ALL
ORDER BY ALL
