-- Each method's stresses on each held-out case, beside the RANS model's.
-- * test_case: The case, which was not trained on
SELECT method, case_name AS test_case, stored.* EXCLUDE (run), trained_on, run
FROM stored_closure_scores AS stored
JOIN closure_runs USING (run)
WHERE held_out
ORDER BY test_case, method, trained_on
