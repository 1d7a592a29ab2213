-- One-point statistics against the distance from the nearer wall, with v mirrored and the halves of
-- a channel pooled. Along an open x or z they are means over the points, by their valid samples.
-- * y_plus: From the nearer wall; with no wall, the coordinate [ν/u_τ]
SELECT wall_distance_plus AS y_plus,
       weighted_avg(u_mean_plus, samples) AS u_mean_plus,
       weighted_avg(v_mean_plus * mirror, samples) AS v_mean_plus,
       weighted_avg(w_mean_plus, samples) AS w_mean_plus,
       sqrt(weighted_avg(u_rms_plus ^ 2, samples)) AS u_rms_plus,
       sqrt(weighted_avg(v_rms_plus ^ 2, samples)) AS v_rms_plus,
       sqrt(weighted_avg(w_rms_plus ^ 2, samples)) AS w_rms_plus,
       weighted_avg(uv_plus * mirror, samples) AS uv_plus
FROM statistics
WHERE samples > 0
GROUP BY wall_distance_plus
ORDER BY wall_distance_plus
