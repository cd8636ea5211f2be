-- The sqlite3 shell over an imported TSV. From the project's root:
--   sqlite3 < examples/shell/import.sql
.load ./secsort
.mode tabs
CREATE TABLE pairs(k TEXT, v TEXT);
.import examples/data/pairs.tsv pairs

-- The values are TEXT, yet 2 comes before 10.
SELECT k, secsort_group(v) FROM pairs GROUP BY k;

-- The same job without GROUP BY, which is much faster on a large table; here, largest first.
SELECT * FROM secsort('pairs', 'desc');
