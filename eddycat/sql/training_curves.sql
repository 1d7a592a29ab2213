-- How each current model's loss fell.
-- * model: The model's name
SELECT runs.name AS model, stored.* EXCLUDE (run)
FROM stored_training_curves AS stored
JOIN runs USING (run)
WHERE current
ORDER BY model, step
