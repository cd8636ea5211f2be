-- Each visitor's path through a site, one row for each visit. A visit ends after 30 idle minutes,
-- and reloading a page is no step.
CREATE TABLE clicks(visitor, at, page);
INSERT INTO clicks VALUES
  ('ann', '2024-05-01 09:04:00', 'cart'), ('bo', '2024-05-01 09:01:00', 'home'),
  ('ann', '2024-05-01 09:00:00', 'home'), ('ann', '2024-05-01 14:00:00', 'cart'),
  ('ann', '2024-05-01 09:00:20', 'home'), ('ann', '2024-05-01 14:02:00', 'pay'),
  ('bo', '2024-05-01 09:20:00', 'help');

SELECT key AS visitor, value AS path, n AS steps
FROM secsort('clicks',
             'key=visitor, value=page, order=at, gap=1800, distinct=adjacent, sep=" > "');

-- Result:
-- ann|home > cart|2
-- ann|cart > pay|2
-- bo|home > help|2
