-- Test errors, as fractions, of each current model and of the baselines.
-- A baseline stands once for each lag and test share, as scored beside the model that was trained
-- last. Its name gives a lag other than 1, and a test share other than that of the last model of all.
WITH scored AS (
    SELECT model, component, error, relative_l2, finished,
           model != runs.name AS baseline,
           (settings ->> 'lag')::INTEGER AS lag,
           coalesce(settings ->> 'test_share', '0.33') AS test_share,
           arg_max(test_share, finished) OVER () AS last_share
    FROM stored_prediction_errors
    JOIN runs USING (run)
    WHERE current
    QUALIFY row_number() OVER (PARTITION BY model, lag, test_share, component ORDER BY finished DESC) = 1
)
SELECT concat(
           model,
           CASE WHEN baseline AND lag != 1 THEN ' (lag ' || lag || ')' END,
           CASE WHEN baseline AND test_share != last_share THEN ' (test share ' || test_share || ')' END
       ) AS model,
       component, error, relative_l2
FROM scored
ORDER BY baseline, model, component
