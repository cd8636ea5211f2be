-- Each phone's traffic, the heaviest user first. `key=()` makes one group of everything and `rows`
-- keeps records whole, which together are a global sort.
CREATE TABLE flow(phone TEXT, up INTEGER, down INTEGER);
INSERT INTO flow VALUES
  ('555-0101', 9, 1), ('555-0102', 700, 100), ('555-0103', 40, 50), ('555-0102', 0, 200);

CREATE VIEW totals AS
SELECT phone, sum(up) AS up, sum(down) AS down, sum(up + down) AS total FROM flow GROUP BY phone;

CREATE VIRTUAL TABLE heaviest USING secsort(totals, rows, key=(), order=total desc);

SELECT * FROM heaviest;

-- Result:
-- 555-0102|700|300|1000
-- 555-0103|40|50|90
-- 555-0101|9|1|10
