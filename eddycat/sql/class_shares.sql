-- Each class of Q event's share of the count, the domain, the Reynolds stress and the importance.
-- Small structures are left out, and the SHAP shares count explained snapshots only.
WITH
classes (quadrant, type) AS (VALUES (1, 'outward'), (2, 'ejection'), (3, 'inward'), (4, 'sweep')),
segmented AS (
    SELECT count(*) AS snapshots, sum(volume_plus) AS volume
    FROM stored_segmentations
    JOIN runs USING (run)
    WHERE current AND name = 'q'
),
sums AS (
    SELECT quadrant,
           count(*) AS structures,
           sum(volume_plus) AS volume,
           sum(uv_fraction) AS uv,
           sum(abs(shap)) AS shap,
           sum(abs(shap_per_volume)) AS shap_per_volume
    FROM q_events
    GROUP BY quadrant
)
SELECT type,
       coalesce(structures, 0) AS structures,
       coalesce(structures, 0) / sum(structures) OVER () AS count_share,
       coalesce(sums.volume, 0) / nullif(segmented.volume, 0) AS volume_fraction,
       coalesce(uv, 0) / nullif(snapshots, 0) AS uv_fraction,
       coalesce(shap, 0) / nullif(sum(shap) OVER (), 0) AS shap_share,
       coalesce(shap_per_volume, 0) / nullif(sum(shap_per_volume) OVER (), 0) AS shap_per_volume_share
FROM classes
LEFT JOIN sums USING (quadrant)
CROSS JOIN segmented
WHERE snapshots > 0
ORDER BY quadrant
