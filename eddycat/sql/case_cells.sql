-- The cells of every field case.
-- * case_name: The case
SELECT name AS case_name, stored.* EXCLUDE (run)
FROM stored_case_cells AS stored
JOIN runs USING (run)
WHERE current
