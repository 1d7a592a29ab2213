-- The figures that Cremades et al. give for a channel at Re_τ = 125, or for PIV of a boundary layer,
-- beside this catalog's. Their SHAP shares are under the loss `points`.
-- * quantity: What is compared
-- * paper: Their figure
-- * catalog: This catalog's; NULL until the job that gives it has run
WITH
estimates AS MATERIALIZED (FROM share_estimates),
hole AS (SELECT name, (settings ->> 'hole')::DOUBLE AS hole FROM runs WHERE current AND kind = 'structures'),
figures (position, quantity, paper, catalog, low, high) AS (
    SELECT position, quantity, paper, sum(share),
           -- The interval of a sum of classes does not follow from theirs.
           CASE count(*) WHEN 1 THEN min(low) END, CASE count(*) WHEN 1 THEN min(high) END
    FROM (VALUES
        (1, 'SHAP share of ejections', 0.75, 'shap_share', 'all', [2]),
        (2, 'SHAP share of sweeps', 0.22, 'shap_share', 'all', [4]),
        (3, 'SHAP share per volume of ejections', 0.42, 'shap_per_volume_share', 'all', [2]),
        (4, 'SHAP share per volume of sweeps', 0.44, 'shap_per_volume_share', 'all', [4]),
        (5, 'SHAP share of attached ejections and sweeps', 0.957, 'shap_share', 'attached', [2, 4]),
        (6, 'Volume in attached ejections and sweeps', 0.069, 'volume_fraction', 'attached', [2, 4]),
        (7, 'Their uv_point_fraction', 0.373, 'uv_point_fraction', 'attached', [2, 4])
    ) AS asked (position, quantity, paper, measure, part, quadrants)
    LEFT JOIN estimates
        ON asked.measure = estimates.measure AND asked.part = estimates.part
       AND list_contains(quadrants, quadrant)
    GROUP BY position, quantity, paper
    UNION ALL
    SELECT 8, 'Volume in small structures', 0.0077,
           sum(volume_plus) / (SELECT sum(volume_plus) FROM snapshot_blocks WHERE family = 'q'), NULL, NULL
    FROM stored_structures
    WHERE small AND run = (SELECT run FROM runs WHERE current AND kind = 'structures' AND name = 'q')
    UNION ALL
    SELECT 9, 'Prediction error of the best model', 0.02, min(error), NULL, NULL
    FROM (
        SELECT avg(error) AS error FROM prediction_errors
        WHERE model IN (SELECT name FROM runs WHERE kind = 'model') GROUP BY model
    )
    UNION ALL SELECT 10, 'H of Q events (PIV)', 0.54, max(hole), NULL, NULL FROM hole WHERE name = 'q'
    UNION ALL SELECT 11, 'H of SHAP structures (PIV)', 0.55, max(hole), NULL, NULL FROM hole WHERE name = 'shap'
    UNION ALL
    SELECT 12, 'Q events within SHAP structures (PIV)', 0.70, max(percent) / 100, max(low) / 100, max(high) / 100
    FROM overlap_percentages
    WHERE family_a = 'q' AND family_b = 'shap' AND measure = 'a_in_b'
)
SELECT quantity, paper::DOUBLE AS paper, catalog, low, high
FROM figures
WHERE EXISTS (FROM estimates)
ORDER BY position
