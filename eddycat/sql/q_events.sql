-- The Q events that are not small.
FROM structures
WHERE family = 'q' AND NOT small
