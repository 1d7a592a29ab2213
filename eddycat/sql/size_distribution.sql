-- How many Q events have each size, in five bins to a decade, with truncated ones apart.
-- * measure: `volume_plus`, `dx_plus`, `dy_plus` or `dz_plus`
-- * bin_low: Where the bin starts
-- * bin_high: Where it ends
-- * structures: How many lie in it
-- * per_decade: Their share of the class, truncated or not, over the bin's width in decades
WITH
jointly AS (
    SELECT quadrant, truncated, floor(5 * log10(COLUMNS('^(volume|d[xyz])_plus$')))::SMALLINT,
           count(*) AS found
    FROM q_values
    GROUP BY ALL
),
binned AS (
    SELECT quadrant, truncated, measure, bin, sum(found)::BIGINT AS structures
    FROM jointly AS bins (quadrant, truncated, volume_plus, dx_plus, dy_plus, dz_plus, found)
    UNPIVOT (bin FOR measure IN (volume_plus, dx_plus, dy_plus, dz_plus))
    GROUP BY ALL
)
SELECT type, measure, truncated, 10 ^ (bin / 5) AS bin_low, 10 ^ ((bin + 1) / 5) AS bin_high, structures,
       5 * structures / sum(structures) OVER (PARTITION BY quadrant, measure) AS per_decade
FROM binned
JOIN classes USING (quadrant)
ORDER BY measure, quadrant, truncated, bin
