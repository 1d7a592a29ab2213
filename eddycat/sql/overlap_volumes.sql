-- The volumes behind `overlap`, for each row of y, pooled over the snapshots that both families have.
-- By chance, two families that fill fractions a and b of a row would share a × b of it.
WITH
pooled AS (
    SELECT settings ->> 'family_a' AS family_a, settings ->> 'family_b' AS family_b, y_plus,
           sum(volume_a) AS volume_a,
           sum(volume_b) AS volume_b,
           sum(volume_both) AS volume_both,
           sum(volume_a) * sum(volume_b) / sum(volume) AS volume_by_chance
    FROM stored_overlap
    JOIN runs USING (run)
    WHERE current AND (settings ->> 'run_b') IN (SELECT run FROM runs WHERE current)
    GROUP BY family_a, family_b, "row", y_plus
)
FROM pooled
UNION ALL
SELECT family_b, family_a, y_plus, volume_b, volume_a, volume_both, volume_by_chance FROM pooled
