-- Each phone's traffic, the heaviest user first. Hadoop needs two jobs for this: one sums, and one
-- makes the total the key. Here the sums are reducers, and `order_groups` is the second job.
CREATE TABLE flow(phone TEXT, up INTEGER, down INTEGER);
INSERT INTO flow VALUES
  ('555-0101', 9, 1), ('555-0102', 700, 100), ('555-0103', 40, 50), ('555-0102', 0, 200);

CREATE VIRTUAL TABLE heaviest USING secsort(
  flow, key=phone, value=(sum(up), sum(down), sum(up + down) AS total), order_groups=total desc);

SELECT * FROM heaviest;

-- Result:
-- 555-0102|700|300|1000
-- 555-0103|40|50|90
-- 555-0101|9|1|10
