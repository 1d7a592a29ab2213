-- The figures of Cremades et al. beside this catalog's: in a volume those of their channel at
-- Re_τ = 125 under the loss `points`, and in a plane those of their PIV of a boundary layer.
-- * quantity: What is compared
-- * paper: Their figure, if they give one
-- * catalog: This catalog's; NULL until the job that gives it has run
WITH
holes AS (SELECT run, name, (settings ->> 'hole')::DOUBLE AS hole FROM runs WHERE current AND kind = 'structures'),
errors AS (
    SELECT model, avg(error) AS error, avg(relative_l2) AS relative_l2 FROM prediction_errors GROUP BY model
),
best AS (
    SELECT min(error) AS error, arg_min(relative_l2, error) AS relative_l2
    FROM errors
    WHERE model IN (SELECT name FROM runs WHERE kind = 'model')
),
figures (position, in_plane, quantity, paper, catalog, low, high) AS (
    SELECT position, false, quantity, paper, share, low, high
    FROM (VALUES
        (1, 'SHAP share of ejections', 0.75, 'shap_share', 'all', 'ejection'),
        (2, 'SHAP share of sweeps', 0.22, 'shap_share', 'all', 'sweep'),
        (3, 'SHAP share per volume of ejections', 0.42, 'shap_per_volume_share', 'all', 'ejection'),
        (4, 'SHAP share per volume of sweeps', 0.44, 'shap_per_volume_share', 'all', 'sweep'),
        (5, 'SHAP share of attached ejections and sweeps', 0.957, 'shap_share', 'attached', 'ejections and sweeps'),
        (6, 'Volume in attached ejections and sweeps', 0.069, 'volume_fraction', 'attached', 'ejections and sweeps'),
        (7, 'Their uv_point_fraction', 0.373, 'uv_point_fraction', 'attached', 'ejections and sweeps')
    ) AS asked (position, quantity, paper, measure, part, type)
    LEFT JOIN share_estimates USING (measure, part, type)
    UNION ALL
    SELECT 8, false, 'Volume in small structures', 0.0077,
           coalesce(sum(volume_plus), 0) / (SELECT sum(volume_plus) FROM snapshot_blocks WHERE family = 'q'),
           NULL, NULL
    FROM stored_structures
    WHERE small AND run = (SELECT run FROM holes WHERE name = 'q')
    UNION ALL SELECT 9, true, 'H of Q events', 0.54, max(hole), NULL, NULL FROM holes WHERE name = 'q'
    UNION ALL SELECT 10, true, 'H of SHAP structures', 0.55, max(hole), NULL, NULL FROM holes WHERE name = 'shap'
    UNION ALL
    SELECT 11, true, 'Q events within SHAP structures', 0.70, max(percent) / 100, max(low) / 100, max(high) / 100
    FROM overlap_percentages
    WHERE family_a = 'q' AND family_b = 'shap' AND measure = 'a_in_b'
    UNION ALL SELECT 12, NULL, 'Prediction error of the best model', 0.02, error, NULL, NULL FROM best
    UNION ALL SELECT 13, NULL, 'Its relative L2 error', NULL, relative_l2, NULL, NULL FROM best
    UNION ALL
    SELECT 14, NULL, 'Relative L2 error of ' || model, NULL, relative_l2, NULL, NULL
    FROM errors
    WHERE model IN ('advection', 'persistence')
)
SELECT quantity, paper::DOUBLE AS paper, catalog, low, high
FROM figures
CROSS JOIN (
    SELECT json_array_length(settings, '$.grid.z.points') = 1 AS is_plane FROM runs WHERE current AND kind = 'series'
)
WHERE in_plane IS NULL OR in_plane = is_plane
ORDER BY position, quantity
