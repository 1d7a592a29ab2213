-- The `n` most important Q events: in all, or with `per_volume := true` for their volume.
-- * shap_per_volume: `shap` over `volume_plus`
CREATE MACRO top_structures(n := 20, per_volume := false) AS TABLE
WITH top AS MATERIALIZED (
    SELECT snapshot, structure_id, shap, shap_error, shap_per_volume,
           abs(CASE WHEN per_volume THEN shap_per_volume ELSE shap END) AS rank
    FROM q_values
    ORDER BY rank DESC, snapshot, structure_id
    LIMIT n
)
-- The other columns are read for these few alone.
SELECT found.* EXCLUDE (run), shap, shap_error, shap_per_volume, track_id
FROM stored_structures AS found
JOIN top USING (snapshot, structure_id)
LEFT JOIN track_paths USING (family, snapshot, structure_id)
WHERE run = (SELECT run FROM runs WHERE current AND kind = 'structures' AND name = 'q')
  AND rank IS NOT NULL
ORDER BY rank DESC, snapshot, structure_id
