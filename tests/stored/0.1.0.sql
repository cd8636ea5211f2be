-- What 0.1.0.db holds. It was written by secsort 0.1.0 on SQLite 3.40, and is never made again:
--
--   sqlite3 -bail tests/stored/0.1.0.db '.load ./secsort' '.read tests/stored/0.1.0.sql'

PRAGMA page_size = 512;

CREATE TABLE cells(v);
INSERT INTO cells VALUES
  (NULL), (0), (-7), (10), (9223372036854775807), (1.0), (-2.5), (0.1), (0.1 + 0.2), (1e15), (1e-300),
  (''), (' 5'), ('007'), ('7'), ('7.0'), ('-0'), ('+3'), ('.5'), ('1e2'), ('1E-400'), ('0.1'),
  ('0.1000000000000000055511151231257827021181583404541015625'), ('0.10000000000000000559'),
  ('123456789012345678901234567890'), ('1,234'), ('$5'), ('50%'), ('inf'), ('NaN'), ('NA'), ('１２'),
  ('2024-03-14'), ('3/4/2024'), ('9:05'), ('1.2.10'), ('1.2.9'), ('ep2'), ('ep02'), ('ep10'), ('Ep3'),
  ('EP2'), ('a'), ('A'), ('a '), ('_'), ('Z'), ('é'), ('É'), ('中文'), (char(0x1F600)),
  ('a' || char(0) || 'b'), (CAST(x'61ff' AS TEXT)), (x''), (x'00ff');

CREATE INDEX by_numeric ON cells(v COLLATE secsort_numeric);
CREATE INDEX by_natural ON cells(v COLLATE secsort_natural);
CREATE INDEX by_natural_nocase ON cells(v COLLATE secsort_natural_nocase DESC);
CREATE INDEX by_hadoop_part ON cells(secsort_partition(v, 99991));
CREATE INDEX by_java_part ON cells(secsort_partition(v, 99991, 'java'));

CREATE TABLE episodes(name TEXT COLLATE secsort_natural PRIMARY KEY,
                      part AS (secsort_partition(name, 16)) STORED) WITHOUT ROWID;
INSERT OR IGNORE INTO episodes(name) SELECT v FROM cells WHERE typeof(v) = 'text';

CREATE TABLE visits(user TEXT, page TEXT, at INTEGER);
INSERT INTO visits VALUES ('al', 'home', 10), ('al', 'cart, full', 9), ('AL', 'home', 2000),
                          ('bo', 'ep10', 40), ('bo', 'ep9', 5), ('bo', NULL, 41), (NULL, 'help', 1);

CREATE VIRTUAL TABLE times USING secsort(visits, key=user, value=at);
CREATE VIRTUAL TABLE latest USING secsort(visits, key=user collate nocase, value=(page, at),
                                          order=at desc, limit=2, sep=" < ");
CREATE VIRTUAL TABLE sessions USING secsort(visits, key=user, value=page, order=at, gap=30,
                                            format=json);
CREATE VIRTUAL TABLE ranked USING secsort(visits, rows, key=user, value=page, collate=natural);
CREATE VIEW lists AS
  SELECT user, secsort_group(page, 'distinct', at) AS pages, secsort_group(at, 'desc') AS times
  FROM visits GROUP BY user;
CREATE VIEW recent AS
  SELECT at, secsort_group(page, 'limit=2') OVER (ORDER BY at ROWS 2 PRECEDING) AS pages FROM visits;

CREATE VIEW numbered AS SELECT v, rowid AS id FROM cells;
CREATE VIRTUAL TABLE binary_parts USING secsort(numbered, partitions=99991);
CREATE VIRTUAL TABLE numeric_parts USING secsort(numbered, key=v collate numeric, partitions=99991);
CREATE VIRTUAL TABLE natural_parts USING secsort(numbered, key=v collate natural_nocase,
                                                 partitions=99991, partitioner=java);
CREATE VIRTUAL TABLE nocase_parts USING secsort(numbered, key=v collate nocase, partitions=99991);

-- What each of them gave then.
CREATE TABLE was_times AS SELECT * FROM times;
CREATE TABLE was_latest AS SELECT * FROM latest;
CREATE TABLE was_sessions AS SELECT * FROM sessions;
CREATE TABLE was_ranked AS SELECT * FROM ranked;
CREATE TABLE was_lists AS SELECT * FROM lists;
CREATE TABLE was_recent AS SELECT * FROM recent;
CREATE TABLE was_binary_parts AS SELECT id, part FROM binary_parts;
CREATE TABLE was_numeric_parts AS SELECT id, part FROM numeric_parts;
CREATE TABLE was_natural_parts AS SELECT id, part FROM natural_parts;
CREATE TABLE was_nocase_parts AS SELECT id, part FROM nocase_parts;
