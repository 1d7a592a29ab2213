-- A share and its 95% interval for each `key`, from a table of (key, block, part, whole) with a row
-- for each of 32 consecutive blocks of snapshots. The share is Σ part / Σ whole, and its error comes
-- from eight blocks of four. Where neighbours among the 32 correlate by over 0.4, those eight are
-- not independent, and the interval is NULL.
-- * key: As given
-- * share: Σ part / Σ whole
-- * low: The lower end of the 95% interval; NULL if the series is too short
-- * high: The upper end of the 95% interval; NULL if the series is too short
CREATE MACRO block_intervals(sums) AS TABLE
WITH
residuals AS (
    SELECT key, block, whole,
           coalesce(sum(part) OVER same_key, 0) / nullif(sum(whole) OVER same_key, 0) AS share,
           coalesce(part, 0) - share * coalesce(whole, 0) AS residual
    FROM query_table(sums)
    WINDOW same_key AS (PARTITION BY key)
),
neighbours AS (
    SELECT *, lag(residual) OVER (PARTITION BY key ORDER BY block) AS previous FROM residuals
),
eighths AS (
    SELECT key, share,
           count(*) AS blocks,
           sum(whole) AS whole,
           sum(residual) AS residual,
           sum(residual * previous) AS products,
           sum(residual * residual) AS squares
    FROM neighbours
    GROUP BY key, share, block // 4
),
margins AS (
    SELECT key, share,
           CASE WHEN sum(blocks) = 32 AND sum(products) < 0.4 * sum(squares)
                -- Student's t for seven degrees of freedom
                THEN 2.364624 * sqrt(8 / 7 * sum(residual * residual)) / abs(sum(whole))
           END AS margin
    FROM eighths
    GROUP BY key, share
)
SELECT key, share, share - margin AS low, share + margin AS high FROM margins
