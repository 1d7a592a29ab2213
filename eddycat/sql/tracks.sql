-- The life of each structure: a chain of `continue` links.
-- * family: The family of structures
-- * last_snapshot: Its last
SELECT name AS family, track_id, first_snapshot, snapshot AS last_snapshot,
       stored.* EXCLUDE (run, snapshot, track_id, first_snapshot)
FROM stored_tracks AS stored
JOIN runs USING (run)
WHERE current
