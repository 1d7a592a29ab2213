-- Which structure of the next snapshot each one becomes, once `track` has run.
-- * family: The family of structures
SELECT name AS family, snapshot, structure_id, next_structure_id, overlap, stored.kind, next_snapshot
FROM stored_links AS stored
JOIN runs USING (run)
WHERE current
