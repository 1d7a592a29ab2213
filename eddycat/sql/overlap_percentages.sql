-- `overlap` in percent, with intervals.
-- * measure: `a_in_b`, `b_in_a` or `jaccard`
-- * percent: That measure, times 100
WITH
by_snapshot AS (
    SELECT run, snapshot, sum(volume_a) AS a, sum(volume_b) AS b, sum(volume_both) AS part
    FROM stored_overlap
    WHERE run IN (SELECT run FROM overlap_runs)
    GROUP BY ALL
),
timed AS (
    SELECT *, ntile(32) OVER (PARTITION BY run ORDER BY sequence, frame) - 1 AS block,
           a AS a_in_b, b AS b_in_a, a + b - part AS jaccard
    FROM by_snapshot
    JOIN overlap_runs USING (run)
    JOIN snapshots USING (snapshot)
),
overlap_blocks AS (
    SELECT {'family_a': family_a, 'family_b': family_b, 'measure': measure} AS key, block,
           sum(part) AS part, sum(whole) AS whole
    FROM timed UNPIVOT (whole FOR measure IN (a_in_b, b_in_a, jaccard))
    GROUP BY ALL
)
SELECT unnest(key), 100 * share AS percent, 100 * low AS low, 100 * high AS high
FROM block_intervals('overlap_blocks')
ORDER BY ALL
