-- A scatter too large to draw, as counts: from a table of (quadrant, x, y), in bins on log axes.
-- * x: The middle of the bin
-- * y: The middle of the bin
-- * structures: How many lie in it
CREATE MACRO log_bins(points, per_decade := 25) AS TABLE
WITH binned AS (
    SELECT quadrant, floor(per_decade * log10(x))::INTEGER AS i, floor(per_decade * log10(y))::INTEGER AS j,
           count(*) AS structures
    FROM query_table(points)
    WHERE x > 0 AND y > 0
    GROUP BY ALL
)
SELECT type, 10 ^ ((i + 0.5) / per_decade) AS x, 10 ^ ((j + 0.5) / per_decade) AS y, structures
FROM binned
JOIN classes USING (quadrant)
