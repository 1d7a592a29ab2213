-- The profiles of every channel case, in wall units.
-- * case_name: The case
SELECT name AS case_name, stored.* EXCLUDE (run)
FROM stored_case_profiles AS stored
JOIN runs USING (run)
WHERE current
ORDER BY case_name, y_plus
