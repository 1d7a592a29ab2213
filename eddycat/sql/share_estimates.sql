-- Every share of every class of Q event, a row each: what `class_shares` shows side by side.
-- * quadrant: 1 to 4; NULL for ejections and sweeps together
-- * part: `all` of the class, or its `attached` or `detached` structures
-- * measure: A column of `class_shares`
-- * total: The class's sum, of which `share` is the share
WITH
blocks AS MATERIALIZED (FROM snapshot_blocks WHERE family = 'q'),
by_snapshot AS (
    SELECT snapshot, quadrant, attached,
           count(*)::DOUBLE AS count_share,
           sum(volume_plus) AS volume_fraction,
           sum(uv_fraction) AS uv_fraction,
           sum(uv_point_fraction) AS uv_point_fraction,
           sum(abs(shap)) AS shap_share,
           sum(abs(shap_per_volume)) AS shap_per_volume_share
    FROM q_values
    GROUP BY ALL
),
by_block AS (
    SELECT quadrant, attached, block, shap_block, sum(COLUMNS('_share$|_fraction$'))
    FROM by_snapshot
    JOIN blocks USING (snapshot)
    GROUP BY ALL
),
sums AS MATERIALIZED (
    SELECT quadrant, attached, measure, total,
           CASE WHEN measure LIKE 'shap%' THEN shap_block ELSE block END AS block
    FROM by_block UNPIVOT (total FOR measure IN (COLUMNS('_share$|_fraction$')))
),
wholes AS (
    SELECT measure, block, sum(whole) AS whole
    FROM (
        SELECT measure, block, total AS whole FROM sums WHERE measure LIKE '%share'
        UNION ALL SELECT 'count_share', block, 0 FROM blocks
        UNION ALL SELECT 'volume_fraction', block, volume_plus FROM blocks
        UNION ALL SELECT unnest(['uv_fraction', 'uv_point_fraction']), block, 1 FROM blocks
        UNION ALL SELECT unnest(['shap_share', 'shap_per_volume_share']), shap_block, 0 FROM blocks
    )
    WHERE block IS NOT NULL
    GROUP BY ALL
),
groups AS (
    SELECT quadrant, type, [quadrant] AS members FROM classes
    UNION ALL SELECT NULL, 'ejections and sweeps', [2, 4]::TINYINT[]
),
parts (part, attached) AS (VALUES ('all', NULL), ('attached', true), ('detached', false)),
class_blocks AS MATERIALIZED (
    SELECT {'quadrant': groups.quadrant, 'type': type, 'part': parts.part, 'measure': wholes.measure} AS key,
           wholes.block, whole,
           coalesce(sum(total) FILTER (parts.part = 'all' OR sums.attached = parts.attached), 0) AS part
    FROM wholes
    CROSS JOIN groups
    CROSS JOIN parts
    LEFT JOIN sums
        ON sums.measure = wholes.measure AND sums.block = wholes.block AND list_contains(members, sums.quadrant)
    WHERE parts.part = 'all' OR EXISTS (FROM sums WHERE attached IS NOT NULL)
    GROUP BY key, wholes.block, whole
)
SELECT unnest(key), total, share, low, high
FROM block_intervals('class_blocks')
JOIN (SELECT key, sum(part) AS total FROM class_blocks GROUP BY key) USING (key)
