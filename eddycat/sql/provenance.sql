-- What each run's rows were made from. A stored table names its rows' run in `run`.
-- * seed: Of its random numbers; NULL if it draws none
-- * software: Each package with its version; two for one if it was resumed after an upgrade
-- * series: The run whose rows in `stored_snapshots` have the inputs' paths and fingerprints
WITH RECURSIVE
descent AS (
    SELECT run, run AS series FROM runs WHERE kind = 'series'
    UNION
    SELECT runs.run, series FROM runs JOIN descent ON runs.parent = descent.run
),
packages AS (SELECT DISTINCT run, package || ' ' || version AS named FROM stored_software),
software AS (SELECT run, string_agg(named, ', ' ORDER BY named) AS software FROM packages GROUP BY run)
SELECT run, kind, name, parent, current, started, finished,
       coalesce(settings ->> 'seed', settings ->> '$.options.seed')::BIGINT AS seed,
       coalesce(software, 'eddycat ' || version) AS software,
       series, settings
FROM runs
LEFT JOIN descent USING (run)
LEFT JOIN software USING (run)
ORDER BY started
