-- Each snapshot's file and time.
SELECT DISTINCT ON (snapshot) * EXCLUDE (run, revision)
FROM stored_snapshots
WHERE run IN (SELECT run FROM runs WHERE current)
ORDER BY snapshot, revision DESC
