-- Every run that has not been pruned, with its settings.
-- Among runs of one kind, name and parent, the one that last finished or was chosen is preferred,
-- or the newest while none has. A run is current if it and all that it builds on are preferred.
-- A run of `closure` builds on several: they are its `needs`, which stand in for a parent.
-- * started: When it first started, in UTC
-- * finished: When it last finished; NULL until then
-- * chosen: When `use` last chose it, if it has
-- * preferred: Whether it is the one to use, among those of its kind, name and parent
-- * current: Whether the views show it
WITH RECURSIVE
events AS (
    SELECT *, CASE WHEN parent IS NULL AND kind != 'series' THEN settings ->> '$.needs[*]' END AS needs
    FROM stored_run_log
    QUALIFY entry > coalesce(max(entry) FILTER (event = 'pruned') OVER (PARTITION BY run), 0)
),
logged AS (
    SELECT run, kind, name, parent, needs,
           any_value(settings) AS settings,
           arg_min(version, entry) AS version,
           min(time) AS started,
           max(time) FILTER (event = 'finished') AS finished,
           max(time) FILTER (event = 'chosen') AS chosen,
           row_number() OVER (
               PARTITION BY kind, name, parent, needs
               ORDER BY max(entry) FILTER (event != 'started') DESC NULLS LAST, max(entry) DESC
           ) = 1 AS preferred
    FROM events
    GROUP BY run, kind, name, parent, needs
),
lineage AS (
    SELECT run FROM logged WHERE preferred AND parent IS NULL
    UNION
    SELECT logged.run FROM logged JOIN lineage ON logged.parent = lineage.run WHERE preferred
)
SELECT * EXCLUDE (needs),
       run IN (SELECT run FROM lineage)
           AND list_has_all((SELECT list(run) FROM lineage), coalesce(needs, [])) AS current
FROM logged
ORDER BY started
