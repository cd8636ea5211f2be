-- Map: each row becomes a key to group by, a sort key to order by, and a value to list.
--
-- Sorting on the key and the sort key together, and then grouping on the key alone, is the whole
-- idea of secondary sort: each group's values arrive in order, and nothing sorts them again.
--
-- `where=` is the WHERE below, and the expressions of `key=`, `order=` and `value=` stand where k
-- and v do. They would read text by value, as the sort key does.
CREATE VIEW mapped AS
SELECT rowid AS position,
       k AS key,
       -- Text that spells a number sorts as that number, so 2 comes before 10. The comparison is
       -- true only for such text. A cast keeps about 15 digits; secsort keeps them all.
       iif(CAST(v AS NUMERIC) = +v, CAST(v AS NUMERIC), v) AS sort_key,
       v AS value
FROM pairs
WHERE TRUE;
