-- Every run that has not been pruned, with its settings.
-- Among runs of one kind, name and parent, the one that last finished or was chosen is preferred,
-- or the newest while none has. A run is current if it and all that it builds on are preferred.
-- * started: When it first started, in UTC
-- * finished: When it last finished; NULL until then
-- * chosen: When `use` last chose it, if it has
-- * preferred: Whether it is the one to use, among those of its kind, name and parent
-- * current: Whether the views show it
WITH RECURSIVE
events AS (
    FROM stored_run_log
    QUALIFY entry > coalesce(max(entry) FILTER (event = 'pruned') OVER (PARTITION BY run), 0)
),
logged AS (
    SELECT run, kind, name, parent,
           any_value(settings) AS settings,
           arg_min(version, entry) AS version,
           min(time) AS started,
           max(time) FILTER (event = 'finished') AS finished,
           max(time) FILTER (event = 'chosen') AS chosen,
           row_number() OVER (
               PARTITION BY kind, name, parent
               ORDER BY max(entry) FILTER (event != 'started') DESC NULLS LAST, max(entry) DESC
           ) = 1 AS preferred
    FROM events
    GROUP BY run, kind, name, parent
),
lineage AS (
    SELECT run FROM logged WHERE preferred AND parent IS NULL
    UNION
    SELECT logged.run FROM logged JOIN lineage ON logged.parent = lineage.run WHERE preferred
)
SELECT *, run IN (SELECT run FROM lineage) AS current
FROM logged
ORDER BY started
