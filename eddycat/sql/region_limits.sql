-- The edges of the paper's regions, which it draws by eye. Here C is the twentieth of the structures
-- with the most importance per volume, B is the twentieth with the most uv per volume less those in
-- C, and A is the rest.
-- * least_importance_per_volume: Above it lies C
-- * least_uv_per_volume: Above it, and outside C, lies B [u_τ²]
SELECT quantile_cont(importance_per_volume, 0.95) AS least_importance_per_volume,
       quantile_cont(uv_per_volume, 0.95) AS least_uv_per_volume
FROM importance
HAVING count(*) > 0
