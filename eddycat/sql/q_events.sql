-- The Q events that are not small. This is `structures` with that condition, but quicker.
WITH tracked AS (
    SELECT snapshot, structure_id, track_id
    FROM stored_track_steps
    WHERE run = (SELECT run FROM runs WHERE current AND kind = 'tracks' AND name = 'q')
)
SELECT q_values.*, track_id FROM q_values LEFT JOIN tracked USING (snapshot, structure_id)
