-- `overlap` against the distance from the nearer wall, with both halves of a channel pooled.
SELECT family_a, family_b, y_plus,
       sum(volume_both) / nullif(sum(volume_a), 0) AS a_in_b,
       sum(volume_both) / nullif(sum(volume_b), 0) AS b_in_a,
       sum(volume_both) / nullif(sum(volume_a + volume_b - volume_both), 0) AS jaccard,
       sum(volume_by_chance) / nullif(sum(volume_a), 0) AS chance
FROM overlap_volumes
GROUP BY ALL
ORDER BY ALL
