-- The three best players of each game, a row for each. Of equal scores the earlier wins.
-- With `limit`, the job keeps about three rows for each key, however long the table is.
CREATE TABLE scores(game, player, points, day);
INSERT INTO scores VALUES
  ('go', 'ann', 70, '2024-03-02'), ('go', 'bo', 100, '2024-03-05'), ('go', 'cy', 9, '2024-03-01'),
  ('go', 'di', 70, '2024-03-01'), ('chess', 'ann', 12, '2024-03-04'),
  ('chess', 'cy', 30, '2024-03-03');

CREATE VIRTUAL TABLE podium USING secsort(
  scores, key=game, value=(player, points), order=(points desc, day), rows, limit=3);

SELECT game, n AS rank, player, points FROM podium;

-- Result:
-- chess|1|cy|30
-- chess|2|ann|12
-- go|1|bo|100
-- go|2|di|70
-- go|3|ann|70
