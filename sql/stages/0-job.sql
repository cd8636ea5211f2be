-- The input, as .import leaves it: every cell is text.
CREATE TABLE pairs(k, v);
INSERT INTO pairs VALUES ('str1', '3'), ('str2', '2'), ('str1', '1'), ('str3', '9'), ('str2', '10');

-- One row of options. Each column is named after the secsort option that it stands for.
CREATE TABLE job(
  partitions  DEFAULT 1,
  partitioner DEFAULT 'hadoop',  -- or 'java', 'range'
  "desc"      DEFAULT FALSE,
  gap         DEFAULT NULL,
  nulls       DEFAULT 'skip',    -- or 'keep'
  "distinct"  DEFAULT 'no',      -- or 'yes', 'adjacent'
  "limit"     DEFAULT NULL,
  ties        DEFAULT FALSE,
  format      DEFAULT 'list',    -- or 'plain', 'json'
  sep         DEFAULT ','
);
INSERT INTO job DEFAULT VALUES;
