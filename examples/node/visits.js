// Each user's pages in time order, a line for each visit. From the project's root:
//   npm install --prefix examples/node && node examples/node/visits.js
const Database = require('better-sqlite3');

const db = new Database(':memory:');
db.loadExtension('./secsort');

db.exec('CREATE TABLE clicks(user TEXT, page TEXT, at TEXT)');
const insert = db.prepare('INSERT INTO clicks VALUES (?, ?, ?)');
insert.run('ann', 'cart', '2025-03-01T09:02:00Z');
insert.run('bo', 'home', '2025-03-01T09:01:00Z');
insert.run('ann', 'pay', '2025-03-01T17:30:00Z');
insert.run('ann', 'home', '2025-03-01T09:00:00Z');

// Half an hour without a click ends a visit.
const visits = db.prepare("SELECT * FROM secsort('clicks', ?)");
for (const { key, value } of visits.iterate('value=page, order=at, gap=1800, format=json')) {
  console.log(key, JSON.parse(value).join(' > '));
}
