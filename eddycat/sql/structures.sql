-- Every structure, with the values of its family's current explain run: NULL until explained.
-- * shap_per_volume: `shap` over `volume_plus`
WITH
explained AS (
    SELECT name AS family, snapshot, structure_id, shap, shap_error
    FROM stored_attributions
    JOIN runs USING (run)
    WHERE current AND kind = 'explain'
),
tracked AS (SELECT family, snapshot, structure_id, track_id FROM track_paths)
SELECT found.* EXCLUDE (run), shap, shap_error, shap / volume_plus AS shap_per_volume, track_id
FROM stored_structures AS found
LEFT JOIN explained USING (family, snapshot, structure_id)
LEFT JOIN tracked USING (family, snapshot, structure_id)
WHERE found.run IN (SELECT run FROM runs WHERE current)
