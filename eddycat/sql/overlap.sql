-- How much of each family's volume lies in each other's, small structures included.
-- `chance` is the `a_in_b` of two unrelated families with the same volume at each y.
SELECT * EXCLUDE (y_plus) FROM overlap_shares WHERE y_plus IS NULL ORDER BY ALL
