"""Each player's two best scores, as Python lists. From the project's root:

/usr/bin/python3 examples/python/best_scores.py
"""

import json
import sqlite3

db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension("./secsort")
db.enable_load_extension(False)

db.execute("CREATE TABLE scores(player TEXT, points INTEGER)")
scores = [("ann", 7), ("bo", 12), ("ann", 30), ("ann", 9), ("bo", 4)]
db.executemany("INSERT INTO scores VALUES (?, ?)", scores)

for player, best in db.execute("SELECT * FROM secsort('scores', 'desc, limit=2, format=json')"):
    print(player, json.loads(best))
