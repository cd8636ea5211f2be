-- Sort: one sort of everything, by part, then key, then sort key. Ties keep input order.
--
-- Numbers come first, then times, other text, BLOBs, and last empty cells. `desc` reverses each kind
-- and leaves the kinds in place. Plain SQL reads only ISO 8601 times; secsort reads many more.
CREATE VIEW sorted AS
WITH kinds AS (
  SELECT *, CASE WHEN typeof(sort_key) IN ('integer', 'real') THEN 'a number'
                 WHEN typeof(sort_key) = 'blob' THEN 'd blob'
                 WHEN coalesce(sort_key, '') = '' THEN 'e empty'
                 WHEN sort_key GLOB '????-??-??*' AND julianday(sort_key) THEN 'b time'
                 ELSE 'c text' END AS kind
  FROM partitioned
), ranks AS (
  SELECT *, iif(kind = 'b time', julianday(sort_key), nullif(sort_key, '')) AS rank FROM kinds
)
SELECT row_number() OVER (ORDER BY part, key, kind,
                                   iif("desc", NULL, rank) ASC,
                                   iif("desc", rank, NULL) DESC,
                                   position) AS place,
       dense_rank() OVER (ORDER BY kind, rank) AS standing,  -- the same for rows that tie
       part, key, sort_key, value
FROM job, ranks;
