-- `q_events` without `track_id`, which the statistics built on it need not wait for.
-- * shap_per_volume: `shap` over `volume_plus`
WITH explained AS (
    SELECT snapshot, structure_id, shap, shap_error
    FROM stored_attributions
    WHERE run = (SELECT run FROM runs WHERE current AND kind = 'explain' AND name = 'q')
)
SELECT found.* EXCLUDE (run), shap, shap_error, shap / volume_plus AS shap_per_volume
FROM stored_structures AS found
LEFT JOIN explained USING (snapshot, structure_id)
WHERE run = (SELECT run FROM runs WHERE current AND kind = 'structures' AND name = 'q') AND NOT small
