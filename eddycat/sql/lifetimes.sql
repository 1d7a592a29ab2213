-- How many tracks last how long, among those that were not small all their lives.
-- * tracks: How many
-- * mean_largest_volume_plus: Their mean [(ν/u_τ)³]
-- * mean_speed_plus: Their mean [u_τ]
SELECT family, type, cut_short, snapshots, lifetime_plus,
       count(*) AS tracks,
       avg(largest_volume_plus) AS mean_largest_volume_plus,
       avg(speed_plus) AS mean_speed_plus
FROM tracks
WHERE NOT small
GROUP BY ALL
ORDER BY ALL
