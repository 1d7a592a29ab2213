-- Each solution of a duct, beside the reference.
-- * test_case: The case, which was not trained on
SELECT method, case_name AS test_case, stored.* EXCLUDE (run), trained_on, run
FROM stored_duct_scores AS stored
JOIN closure_runs USING (run)
WHERE held_out
ORDER BY test_case, method, trained_on
