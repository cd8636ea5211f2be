-- Word count: the words that come more than once, the commonest first. The view is the map stage.
CREATE TABLE lines(line);
INSERT INTO lines VALUES ('the cat sat on the mat'), ('The dog sat on the cat');

CREATE VIEW words AS
WITH RECURSIVE split(word, rest) AS (
  SELECT '', line || ' ' FROM lines
  UNION ALL
  SELECT substr(rest, 1, instr(rest, ' ') - 1), substr(rest, instr(rest, ' ') + 1)
  FROM split WHERE rest <> ''
)
SELECT word FROM split;

SELECT key AS word, value AS times FROM secsort('words',
  'where=(word <> ''''), key=lower(word), value=count() AS times, having=(times > 1),
   order_groups=times desc, limit_groups=3');

-- Result:
-- the|4
-- cat|2
-- on|2
