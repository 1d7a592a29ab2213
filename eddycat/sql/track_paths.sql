-- Each structure's track, its age, and how far the track has come.
-- * family: The family of structures
SELECT name AS family, stored.* EXCLUDE (run)
FROM stored_track_steps AS stored
JOIN runs USING (run)
WHERE current
