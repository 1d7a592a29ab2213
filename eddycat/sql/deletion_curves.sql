-- The mean loss as structures are removed in each order. The steeper, the better the ranking.
-- * family: The family of structures
-- * snapshots: How many the means are over
SELECT runs.name AS family, ordering, removed_share,
       avg(removed_volume_fraction) AS removed_volume_fraction,
       avg(loss) AS loss,
       count(*) AS snapshots
FROM stored_deletions
JOIN runs USING (run)
WHERE current
GROUP BY ALL
ORDER BY ALL
