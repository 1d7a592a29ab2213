-- The current runs of `eddycat closure`.
-- * model: `sa`, `k-omega` or `sst`; several for an average
-- * method: How the result was made
-- * trained_on: The cases that it was fitted to
-- * case_name: The case that it is for
-- * re_tau: Of a channel
-- * held_out: Whether the case is not among those that it was fitted to
-- * options: Those that it was run with, as JSON
SELECT run, kind,
       settings ->> 'model' AS model,
       settings ->> 'method' AS method,
       nullif(array_to_string(settings ->> '$.trained_on[*]', ', '), '') AS trained_on,
       settings ->> 'case' AS case_name,
       (settings ->> 're_tau')::DOUBLE AS re_tau,
       NOT list_contains(settings ->> '$.trained_on[*]', case_name) AS held_out,
       settings ->> 'options' AS options
FROM runs
WHERE current AND finished IS NOT NULL AND (settings -> 'needs') IS NOT NULL
