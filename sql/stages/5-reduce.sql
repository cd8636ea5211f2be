-- Reduce: each group also gives single results, which may then choose and order the groups.
--
-- This stage is the job
--
--   value=(v, count(), sum(v) AS total, min(v)), having=(count() > 1),
--   order_groups=total desc, limit_groups=100
--
-- Reducers see every row of a group, also those that `distinct` and `limit` leave out of its list.
-- They read text by value, as the sort key does, and skip empty cells.
CREATE VIEW reduced AS
SELECT list, part, key,
       count(*) AS count,
       sum(nullif(sort_key, '')) AS total,
       min(nullif(sort_key, '')) AS min_v
FROM grouped
GROUP BY list
HAVING count(*) > 1;

-- Groups that tie stay in key order. The limit counts the groups of all parts together, and each
-- then goes back to its part.
CREATE VIEW totals AS
WITH ranked_groups AS (
  SELECT *, row_number() OVER (ORDER BY total DESC NULLS LAST, list) AS place FROM reduced
)
SELECT key, coalesce(value, '') AS v, count, total, min_v, part
FROM ranked_groups LEFT JOIN lists USING (list)
WHERE place <= 100
ORDER BY part, place;
