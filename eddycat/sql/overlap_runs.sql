-- The run that compares each pair of current families.
-- * family_a: One family
-- * family_b: The other
SELECT run, settings ->> 'family_a' AS family_a, settings ->> 'family_b' AS family_b
FROM runs
WHERE current AND kind = 'overlap' AND (settings ->> 'run_b') IN (SELECT run FROM runs WHERE current)
