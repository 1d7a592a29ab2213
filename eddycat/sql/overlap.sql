-- How much of each family's volume lies in each other's, small structures included.
-- `chance` is the `a_in_b` of two unrelated families with the same volume at each y.
SELECT family_a, family_b,
       sum(volume_both) / nullif(sum(volume_a), 0) AS a_in_b,
       sum(volume_both) / nullif(sum(volume_b), 0) AS b_in_a,
       sum(volume_both) / nullif(sum(volume_a + volume_b - volume_both), 0) AS jaccard,
       sum(volume_by_chance) / nullif(sum(volume_a), 0) AS chance
FROM overlap_volumes
GROUP BY ALL
ORDER BY ALL
