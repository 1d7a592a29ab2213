-- The four classes of Q event.
-- * quadrant: 1 to 4, by the signs of u and mirrored v
-- * type: `outward`, `ejection`, `inward` or `sweep`
SELECT quadrant::TINYINT AS quadrant, type
FROM (VALUES (1, 'outward'), (2, 'ejection'), (3, 'inward'), (4, 'sweep')) AS named (quadrant, type)
