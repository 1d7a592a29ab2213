-- `overlap` against the distance from the nearer wall, with both halves of a channel pooled.
FROM overlap_shares WHERE y_plus IS NOT NULL ORDER BY ALL
