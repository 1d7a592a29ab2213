-- `class_shares`, with each class split by `attached`. Empty where the data does not tell that.
-- * attached: Whether they reach below y⁺ = 20
SELECT type, part = 'attached' AS attached, * EXCLUDE (quadrant, type, part)
FROM share_columns
WHERE part != 'all'
ORDER BY quadrant, part
