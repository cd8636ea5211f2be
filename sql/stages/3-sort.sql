-- Sort: one sort of everything, by part, then key, then sort key. SQL orders NULL first, then
-- numbers, text and BLOBs. Ties keep input order, in either direction.
CREATE VIEW sorted AS
SELECT row_number() OVER (ORDER BY part,
                                   key,
                                   iif("desc", NULL, sort_key) ASC,
                                   iif("desc", sort_key, NULL) DESC,
                                   position) AS place,
       part, key, sort_key, value
FROM job, partitioned;
