-- How each family breaks up as its threshold rises. `--hole auto` takes the most structures.
-- * family: The family of structures
SELECT runs.name AS family, hole, structures, largest_share
FROM stored_percolation
JOIN runs USING (run)
WHERE current
ORDER BY family, hole
