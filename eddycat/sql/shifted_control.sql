-- Each class's importance, beside that of the same shapes shifted at random in x and z.
-- A ratio near 1 would mean that size and height alone account for the importance.
-- * structures: How many
-- * importance: Their mean abs(shap)
-- * shifted_importance: The same, once shifted
-- * ratio: The first over the second
WITH shifted AS (
    SELECT runs.name AS family, snapshot, structure_id, shap AS shifted_shap
    FROM stored_attributions
    JOIN runs USING (run)
    WHERE current AND kind = 'shifted'
)
SELECT family, type,
       count(*) AS structures,
       avg(abs(shap)) AS importance,
       avg(abs(shifted_shap)) AS shifted_importance,
       importance / nullif(shifted_importance, 0) AS ratio
FROM structures
JOIN shifted USING (family, snapshot, structure_id)
WHERE NOT small
GROUP BY family, type, quadrant
ORDER BY family, quadrant
