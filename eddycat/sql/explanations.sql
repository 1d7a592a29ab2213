-- For each explained snapshot of the current runs: its losses, its error and why sampling stopped.
-- * family: The family of structures
SELECT runs.name AS family, stored.* EXCLUDE (run)
FROM stored_explanations AS stored
JOIN runs USING (run)
WHERE current AND kind = 'explain'
ORDER BY family, snapshot
