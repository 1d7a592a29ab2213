-- Each class of Q event's share of the count, the domain, the Reynolds stress and the importance.
-- Small structures are left out, and the SHAP shares count explained snapshots only.
SELECT * EXCLUDE (quadrant, part) FROM share_columns WHERE part = 'all' ORDER BY quadrant
