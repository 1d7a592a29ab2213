-- Test errors, as fractions, of each current model and of the baselines.
-- A baseline stands once for each lag, as scored beside the model that was trained last.
WITH scored AS (
    SELECT model, component, error, relative_l2, finished,
           model != runs.name AS baseline,
           (settings ->> 'lag')::INTEGER AS lag
    FROM stored_prediction_errors
    JOIN runs USING (run)
    WHERE current
    QUALIFY row_number() OVER (PARTITION BY model, lag, component ORDER BY finished DESC) = 1
)
SELECT CASE WHEN baseline AND lag != 1 THEN model || ' (lag ' || lag || ')' ELSE model END AS model,
       component, error, relative_l2
FROM scored
ORDER BY baseline, model, component
