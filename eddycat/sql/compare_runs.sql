-- One explain run against another, on the current Q events that both have explained. Each is a run
-- from `explain_runs`, or a model's name for its latest run. Any other name gives no rows.
-- * structures: How many both have explained
-- * correlation: Pearson's, of their values
-- * correlation_per_volume: The same, of their values per volume
-- * relative_difference: The L2 norm of b - a, over that of a
-- * shap_share_a: The class's share of importance in the first run
-- * shap_share_b: The same in the second
CREATE MACRO compare_runs(a := 'residual', b := 'advection') AS TABLE
WITH
candidates AS (
    FROM explain_runs
    WHERE family = 'q' AND segmentation IN (SELECT run FROM runs WHERE current)
),
chosen AS (
    SELECT any_value(segmentation) AS segmentation,
           arg_max(run, coalesce(finished, started)) FILTER (a IN (run, model)) AS run_a,
           arg_max(run, coalesce(finished, started)) FILTER (b IN (run, model)) AS run_b
    FROM candidates
),
compared AS (
    SELECT quadrant,
           count(*) AS structures,
           corr(one.shap, other.shap) AS correlation,
           corr(one.shap / volume_plus, other.shap / volume_plus) AS correlation_per_volume,
           sqrt(sum((other.shap - one.shap) * (other.shap - one.shap)) / sum(one.shap * one.shap))
               AS relative_difference,
           sum(abs(one.shap)) AS total_a,
           sum(abs(other.shap)) AS total_b
    FROM stored_structures AS found
    JOIN stored_attributions AS one USING (snapshot, structure_id)
    JOIN stored_attributions AS other USING (snapshot, structure_id)
    WHERE found.run = (SELECT segmentation FROM chosen) AND NOT small
      AND one.run = (SELECT run_a FROM chosen)
      AND other.run = (SELECT run_b FROM chosen)
    GROUP BY ROLLUP (quadrant)
)
SELECT coalesce(type, 'all') AS type, compared.* EXCLUDE (quadrant, total_a, total_b),
       total_a / max(total_a) OVER () AS shap_share_a,
       total_b / max(total_b) OVER () AS shap_share_b
FROM compared
LEFT JOIN classes USING (quadrant)
WHERE structures > 0
ORDER BY quadrant NULLS FIRST
