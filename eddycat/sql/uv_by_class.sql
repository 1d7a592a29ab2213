-- Each class's part of the uv profile, with v mirrored row by row. With `small`, for the small
-- structures of all classes, and `background`, the parts add up to the profile.
-- * y_plus: From the nearer wall; with no wall, the coordinate [ν/u_τ]
-- * type: A class, `small` or `background`
-- * uv_plus: Its part of the mean of uv at that height [u_τ²]
-- * share: The same, over that mean
WITH
sums AS (
    SELECT y_plus, block, sum(area) AS area, sum(COLUMNS('^uv_'))
    FROM stored_uv_rows
    JOIN (FROM snapshot_blocks WHERE family = 'q') USING (snapshot)
    WHERE run = (SELECT run FROM runs WHERE current AND kind = 'structures' AND name = 'q')
    GROUP BY ALL
),
uv_blocks AS MATERIALIZED (
    SELECT {'y_plus': y_plus, 'type': name[4:]} AS key, block, area, part,
           sum(part) OVER (PARTITION BY y_plus, block) AS whole
    FROM sums UNPIVOT (part FOR name IN (COLUMNS('^uv_')))
)
SELECT unnest(key), uv_plus, share, low, high
FROM block_intervals('uv_blocks')
JOIN (SELECT key, sum(part) / nullif(sum(area), 0) AS uv_plus FROM uv_blocks GROUP BY key) USING (key)
ORDER BY ALL
