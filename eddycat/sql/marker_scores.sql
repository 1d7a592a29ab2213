-- Each classifier on each held-out case, beside always guessing the common class.
-- * test_case: The case, which was not trained on
SELECT case_name AS test_case, stored.* EXCLUDE (run), trained_on, run
FROM stored_marker_scores AS stored
JOIN closure_runs USING (run)
WHERE held_out
ORDER BY marker, test_case, trained_on
