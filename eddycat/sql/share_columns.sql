-- `share_estimates` with a column for each measure.
-- * structures: How many
-- * count_share: Of the Q events
-- * volume_fraction: Of the valid volume
-- * uv_fraction: Of a snapshot's ∫ uv dV, as a mean over snapshots
-- * shap_share: Of Σ abs(shap), over explained snapshots
-- * shap_per_volume_share: Of Σ abs(shap_per_volume), over explained snapshots
-- * uv_point_fraction: Of a snapshot's sum of abs(uv) over grid points, as the paper reports it
SELECT quadrant, type, part,
       (max(total) FILTER (measure = 'count_share'))::BIGINT AS structures,
       max(share) FILTER (measure = 'count_share') AS count_share,
       max(share) FILTER (measure = 'volume_fraction') AS volume_fraction,
       max(share) FILTER (measure = 'uv_fraction') AS uv_fraction,
       max(share) FILTER (measure = 'shap_share') AS shap_share,
       max(share) FILTER (measure = 'shap_per_volume_share') AS shap_per_volume_share,
       max(share) FILTER (measure = 'uv_point_fraction') AS uv_point_fraction,
       max(low) FILTER (measure = 'count_share') AS count_share_low,
       max(high) FILTER (measure = 'count_share') AS count_share_high,
       max(low) FILTER (measure = 'volume_fraction') AS volume_fraction_low,
       max(high) FILTER (measure = 'volume_fraction') AS volume_fraction_high,
       max(low) FILTER (measure = 'uv_fraction') AS uv_fraction_low,
       max(high) FILTER (measure = 'uv_fraction') AS uv_fraction_high,
       max(low) FILTER (measure = 'shap_share') AS shap_share_low,
       max(high) FILTER (measure = 'shap_share') AS shap_share_high,
       max(low) FILTER (measure = 'shap_per_volume_share') AS shap_per_volume_share_low,
       max(high) FILTER (measure = 'shap_per_volume_share') AS shap_per_volume_share_high,
       max(low) FILTER (measure = 'uv_point_fraction') AS uv_point_fraction_low,
       max(high) FILTER (measure = 'uv_point_fraction') AS uv_point_fraction_high
FROM share_estimates
WHERE quadrant IS NOT NULL
GROUP BY ALL
