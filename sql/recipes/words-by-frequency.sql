-- Words by how often they occur, the commonest first. Hadoop needs two jobs for this: one counts,
-- and one makes the count the key. Here GROUP BY is the first.
CREATE TABLE lines(line);
INSERT INTO lines VALUES ('the cat sat on the mat'), ('The dog sat on the cat');

CREATE VIEW word_counts AS
WITH RECURSIVE words(word, rest) AS (
  SELECT '', lower(line) || ' ' FROM lines
  UNION ALL
  SELECT substr(rest, 1, instr(rest, ' ') - 1), substr(rest, instr(rest, ' ') + 1)
  FROM words WHERE rest <> ''
)
SELECT word, count(*) AS times FROM words WHERE word <> '' GROUP BY word;

SELECT key AS times, value AS words
FROM secsort('word_counts', 'key=times desc, value=word, sep=" "');

-- Result:
-- 4|the
-- 2|cat on sat
-- 1|dog mat
