-- Every structure, with the values of its family's current explain run: NULL until explained.
-- * shap_per_volume: `shap` over `volume_plus`
WITH explained AS (
    SELECT runs.parent AS run, snapshot, structure_id, shap, shap_error
    FROM stored_attributions
    JOIN runs USING (run)
    WHERE runs.current AND runs.kind = 'explain'
)
SELECT found.* EXCLUDE (run), shap, shap_error, shap / volume_plus AS shap_per_volume
FROM stored_structures AS found
LEFT JOIN explained USING (run, snapshot, structure_id)
WHERE found.run IN (SELECT run FROM runs WHERE current)
