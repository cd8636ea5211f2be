-- Group: walk the sorted rows, start a list wherever the key changes, and join its values.

-- With `gap`, a list also starts where the sort key jumps. ISO 8601 text counts in seconds.
CREATE VIEW grouped AS
WITH measured AS (
  SELECT *, iif(typeof(sort_key) = 'text', unixepoch(sort_key), sort_key) AS measure FROM sorted
), marked AS (
  SELECT place, standing, part, key, sort_key, value,
         row_number() OVER same_key = 1
           OR abs(measure - lag(measure) OVER same_key) > gap AS starts_list
  FROM job, measured
  WINDOW same_key AS (PARTITION BY part, key ORDER BY place)
)
SELECT count(*) FILTER (WHERE starts_list) OVER (ORDER BY place) AS list,
       place, standing, part, key, sort_key, value
FROM marked;

-- NULLs go first, then repeats, then whatever is past the limit, unless `ties` keeps it for
-- tying with the last item. `n` counts what is left.
CREATE VIEW kept AS
WITH present AS (
  SELECT list, place, standing, value,
         row_number() OVER (PARTITION BY list, value ORDER BY place) > 1 AS seen_before,
         row_number() OVER same_list > 1 AND value IS lag(value) OVER same_list AS seen_last
  FROM job, grouped
  WHERE value IS NOT NULL OR nulls = 'keep'
  WINDOW same_list AS (PARTITION BY list ORDER BY place)
), numbered AS (
  SELECT list, place, standing, value, row_number() OVER (PARTITION BY list ORDER BY place) AS n
  FROM job, present
  WHERE NOT CASE "distinct" WHEN 'yes' THEN seen_before WHEN 'adjacent' THEN seen_last ELSE 0 END
), tied AS (
  SELECT *, min(n) OVER (PARTITION BY list, standing) AS first_of_tie FROM numbered
)
SELECT list, place, value, n
FROM job, tied
WHERE "limit" IS NULL OR iif(ties, first_of_tie, n) <= "limit";

-- An item is quoted only if the list would not split back otherwise. Aggregates take an ORDER BY
-- from SQLite 3.44; before that, they follow the order of a subquery.
CREATE VIEW lists AS
WITH spelled AS (
  SELECT list, place, value, coalesce(value, '') || '' AS text FROM kept
), items AS (
  SELECT list,
         CASE WHEN format = 'json' THEN json_quote(value)
              WHEN format = 'list' AND (instr(text, sep) OR instr(text, '"')
                                        OR instr(text, char(10)) OR instr(text, char(13)))
                THEN '"' || replace(text, '"', '""') || '"'
              ELSE text END AS item
  FROM job, spelled
  ORDER BY place
)
SELECT list,
       iif(format = 'json', '[' || group_concat(item, ',') || ']',
           coalesce(group_concat(item, sep), '')) AS value,
       count(*) AS n
FROM job, items
GROUP BY list;

-- A key all of whose values were NULL still has a row.
CREATE VIEW result AS
WITH heads AS (SELECT list, part, key, min(place) FROM grouped GROUP BY list)
SELECT key, value, coalesce(n, 0) AS n, part
FROM heads LEFT JOIN lists USING (list)
ORDER BY list;
