-- The two hottest readings of each year: the classic example of secondary sort.
-- The map stage drops missing readings, and takes the year from the date.
CREATE TABLE readings(station, day, celsius);
INSERT INTO readings VALUES
  ('north', '1949-03-24', 11.1), ('north', '1949-07-02', 27.8), ('south', '1949-07-03', 31.5),
  ('north', '1950-01-15', -1.1), ('south', '1950-05-15', 22.0), ('south', '1950-05-16', 9999),
  ('north', '1950-05-15', 9.5);

SELECT key AS year, value AS hottest
FROM secsort('readings',
             'where=(celsius <> 9999), key=substr(day, 1, 4), value=celsius, desc, limit=2');

-- Result:
-- 1949|31.5,27.8
-- 1950|22.0,9.5
