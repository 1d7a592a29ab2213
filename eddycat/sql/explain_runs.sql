-- Every explain run, current or not.
-- * segmentation: The run that found its structures
-- * family: Whose structures were the players
-- * model: What made the predictions
-- * method: The estimator
-- * loss: `energy` or `points`
SELECT run,
       parent AS segmentation,
       name AS family,
       settings ->> 'model' AS model,
       settings ->> 'method' AS method,
       settings ->> 'loss' AS loss,
       current, started, finished
FROM runs
WHERE kind = 'explain'
