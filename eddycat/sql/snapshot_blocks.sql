-- The snapshots that each family was sought in, cut into 32 consecutive blocks in time.
-- * family: The family of structures
-- * block: From 0 to 31
-- * shap_block: The same among explained snapshots; NULL for the others
WITH explained AS (
    SELECT parent AS run, snapshot, true AS explained
    FROM stored_explanations
    JOIN runs USING (run)
    WHERE current AND kind = 'explain'
)
SELECT name AS family, snapshot, volume_plus,
       ntile(32) OVER (PARTITION BY name ORDER BY sequence, frame) - 1 AS block,
       CASE WHEN explained THEN ntile(32) OVER (PARTITION BY name, explained ORDER BY sequence, frame) - 1
       END AS shap_block
FROM stored_segmentations
JOIN runs USING (run)
JOIN snapshots USING (snapshot)
LEFT JOIN explained USING (run, snapshot)
WHERE current
