-- The importance of Q events over their lives. It takes the explained snapshots of tracks that are not
-- cut short, not always small, and seen at least five times; also those in which they are small.
-- * life: The middle of each fifth of a life, from 0 to 1
-- * structures: How many
-- * importance: Their mean abs(shap) [of the loss]
-- * importance_per_volume: Their mean abs(shap_per_volume)
-- * mean_volume_plus: Their mean [(ν/u_τ)³]
WITH
lives AS MATERIALIZED (
    SELECT snapshot, structure_id, type, (floor(5 * (age + 0.5) / snapshots) + 0.5) / 5 AS life
    FROM track_paths
    JOIN tracks USING (family, track_id)
    WHERE family = 'q' AND NOT cut_short AND NOT small AND snapshots >= 5
),
explained AS (
    SELECT snapshot, structure_id, abs(shap) AS shap
    FROM stored_attributions
    WHERE run = (SELECT run FROM runs WHERE current AND kind = 'explain' AND name = 'q')
),
sized AS (
    SELECT snapshot, structure_id, volume_plus
    FROM stored_structures
    WHERE run = (SELECT run FROM runs WHERE current AND kind = 'structures' AND name = 'q')
)
SELECT type, life, count(*) AS structures, avg(shap) AS importance,
       avg(shap / volume_plus) AS importance_per_volume, avg(volume_plus) AS mean_volume_plus
FROM lives
JOIN explained USING (snapshot, structure_id)
JOIN sized USING (snapshot, structure_id)
GROUP BY ALL
ORDER BY ALL
