-- The `n` most important Q events: in all, or with `per_volume := true` for their volume.
CREATE MACRO top_structures(n := 20, per_volume := false) AS TABLE
WITH top AS MATERIALIZED (
    SELECT snapshot, structure_id, CASE WHEN per_volume THEN importance_per_volume ELSE importance END AS rank
    FROM importance
    ORDER BY rank DESC, snapshot, structure_id
    LIMIT n
)
SELECT q_events.* FROM q_events JOIN top USING (snapshot, structure_id)
ORDER BY rank DESC, snapshot, structure_id
