-- At each height, how many times more two families coincide than chance would have them.
-- * over_chance: `a_in_b` over `chance`; the same either way round
SELECT family_a, family_b, y_plus, a_in_b / nullif(chance, 0) AS over_chance
FROM overlap_by_height
WHERE family_a < family_b
