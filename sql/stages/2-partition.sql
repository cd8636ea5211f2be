-- Partition: each key gets a part. The sort key has no say, so a group is never split.

-- Hadoop's Text.hashCode: start at 1, then 31 * hash + each byte, signed, kept to 32 bits.
CREATE VIEW hadoop_hashes AS
WITH RECURSIVE hashing(key, hex, hash) AS (
  SELECT DISTINCT key, hex(key), 1 FROM mapped
  UNION ALL
  SELECT key, substr(hex, 3),
         (31 * hash + 16 * (instr('89ABCDEF01234567', substr(hex, 1, 1)) - 9)
                    + instr('123456789ABCDEF', substr(hex, 2, 1))) & 0xffffffff
  FROM hashing WHERE hex <> ''
)
SELECT key, hash FROM hashing WHERE hex = '';

-- Java's String.hashCode: start at 0, then 31 * hash + each UTF-16 unit. A character past U+FFFF
-- is two units.
CREATE VIEW java_hashes AS
WITH RECURSIVE hashing(key, rest, hash) AS (
  SELECT DISTINCT key, coalesce(key, '') || '', 0 FROM mapped
  UNION ALL
  SELECT key, substr(rest, 2),
         iif(unicode(rest) <= 0xffff,
             31 * hash + unicode(rest),
             31 * (31 * hash + 0xd7c0 + unicode(rest) / 1024) + 0xdc00 + unicode(rest) % 1024)
           & 0xffffffff
  FROM hashing WHERE rest <> ''
)
SELECT key, hash FROM hashing WHERE rest = '';

-- Ranges give parts of like size that follow each other in key order.
CREATE VIEW key_parts AS
SELECT key, (hash & 0x7fffffff) % partitions AS part FROM job, hadoop_hashes
WHERE partitioner = 'hadoop'
UNION ALL
SELECT key, (hash & 0x7fffffff) % partitions FROM job, java_hashes
WHERE partitioner = 'java'
UNION ALL
SELECT DISTINCT key, (rank() OVER (ORDER BY key) - 1) * partitions / count(*) OVER ()
FROM job, mapped
WHERE partitioner = 'range';

CREATE VIEW partitioned AS
SELECT part, mapped.* FROM mapped JOIN key_parts ON key_parts.key IS mapped.key;
