-- The cases that `closure add` has stored.
-- * case_name: Its name
-- * flow: `channel` for a profile, or `field` for a RANS solution on a mesh
-- * re_tau: Of a channel
-- * rows: Heights or cells
-- * unrealizable: Reference cells that are left out of training and scores
-- * source: The files that it was read from
WITH counted AS (
    SELECT run, count(*) AS rows, NULL AS unrealizable FROM stored_case_profiles GROUP BY run
    UNION ALL
    SELECT run, count(*), sum((NOT realizable)::INTEGER)::BIGINT FROM stored_case_cells GROUP BY run
)
SELECT name AS case_name, CASE kind WHEN 'case' THEN 'channel' ELSE kind END AS flow,
       (settings ->> 're_tau')::DOUBLE AS re_tau, rows, unrealizable,
       array_to_string(settings ->> '$.files[*]', ', ') AS source
FROM runs
JOIN counted USING (run)
WHERE current
ORDER BY flow, re_tau, case_name
