-- For each word, the documents that hold it: each once, and ch2 before ch10.
CREATE TABLE documents(name, words);
INSERT INTO documents VALUES
  ('ch10', '["sort", "merge", "sort"]'), ('ch2', '["map", "sort"]'), ('ch1', '["map"]');

SELECT word.value AS word, secsort_group(name, 'distinct, collate=natural, format=json') AS found_in
FROM documents, json_each(words) AS word
GROUP BY word.value;

-- Result:
-- map|["ch1","ch2"]
-- merge|["ch10"]
-- sort|["ch2","ch10"]
