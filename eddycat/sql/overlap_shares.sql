-- What `overlap` and `overlap_by_height` show: `y_plus` is NULL in the rows for all heights together.
-- By chance, two families that fill fractions a and b of a row of y would share a × b of it.
-- * a_in_b: The shared volume, over that of the first family
-- * b_in_a: The same, over that of the second
-- * jaccard: The same, over that of their union
-- * chance: The `a_in_b` of unrelated families with the same volume at each y
WITH
pooled AS (
    SELECT family_a, family_b, y_plus,
           sum(volume_a) AS a,
           sum(volume_b) AS b,
           sum(volume_both) AS shared,
           sum(volume_a) * sum(volume_b) / sum(volume) AS by_chance
    FROM stored_overlap
    JOIN overlap_runs USING (run)
    GROUP BY family_a, family_b, "row", y_plus
),
both_ways AS (
    FROM pooled
    UNION ALL
    SELECT family_b, family_a, y_plus, b, a, shared, by_chance FROM pooled
)
SELECT family_a, family_b, y_plus,
       sum(shared) / nullif(sum(a), 0) AS a_in_b,
       sum(shared) / nullif(sum(b), 0) AS b_in_a,
       sum(shared) / nullif(sum(a + b - shared), 0) AS jaccard,
       sum(by_chance) / nullif(sum(a), 0) AS chance
FROM both_ways
GROUP BY family_a, family_b, ROLLUP (y_plus)
