// The WebAssembly module's interface, and what only a 32-bit engine can get wrong. Its SQL is
// tested by the Tcl suite, through tests/wasm/.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { test } from 'node:test';
import { gunzipSync, gzipSync, zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { open, SqliteError } from '../../build/wasm/module/index.js';

const PAIRS = 'str1\t3\nstr2\t2\nstr1\t1\nstr3\t9\nstr2\t10\n';
const LISTS = 'str1\t1,3\nstr2\t2,10\nstr3\t9\n';

const firstRow = (db, sql, parameters) => db.queryTables(sql, parameters)[0].rows[0];
const column = (db, sql, parameters) =>
  db.queryTables(sql, parameters)[0].rows.map(([cell]) => cell);
const textOf = (bytes) => Buffer.from(bytes).toString();
const series = (count) =>
  `(WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT ${count}) SELECT i FROM s)`;
const stat = (db, name) =>
  firstRow(db, 'SELECT value FROM secsort_stats WHERE name = ?', [name])[0];

test('values go in and come out whole', async () => {
  const db = await open();
  for (const [value, type] of [
    [null, 'null'],
    [-7, 'integer'],
    [Number.MAX_SAFE_INTEGER, 'integer'],
    [2n ** 53n, 'integer'],
    [2n ** 53n + 1n, 'integer'],
    [2n ** 63n - 1n, 'integer'],
    [-(2n ** 63n), 'integer'],
    [0.1, 'real'],
    [2 ** 60, 'real'],
    [-Infinity, 'real'],
    ['', 'text'],
    ['\ufeffZoë\0😀', 'text'],
    [new Uint8Array(), 'blob'],
    [new Uint8Array([9, 0, 255, 9]).subarray(1, 3), 'blob'],
  ]) {
    assert.deepEqual(firstRow(db, 'SELECT ?1, typeof(?1)', [value]), [value, type]);
  }
  assert.deepEqual(firstRow(db, 'SELECT ?, ?, ?', [true, false, 5n]), [1, 0, 5]);
});

test('with bigints, the type in JavaScript is the type in SQL', async () => {
  const db = await open({ bigints: true });
  assert.deepEqual(firstRow(db, 'SELECT 3, 3.0, typeof(?), typeof(?)', [3n, 3]), [
    3n,
    3,
    'integer',
    'real',
  ]);
});

test('a value that SQLite cannot hold is refused', async () => {
  const db = await open();
  assert.throws(() => db.exec('SELECT ?', [2n ** 63n]), /does not fit/);
  assert.throws(() => db.exec('SELECT ?', [undefined]), /not undefined/);
  assert.throws(() => db.exec('SELECT ?', [new Date()]), /not Date/);
});

test('parameters go by position or by name, and none may be missing', async () => {
  const db = await open();
  assert.deepEqual(firstRow(db, 'SELECT :a, @b, $c', { a: 1, '@b': 2, c: 3 }), [1, 2, 3]);
  assert.deepEqual(db.query('SELECT :a AS x; SELECT :b AS y', { a: 1, b: 2 }), [
    { x: 1 },
    { y: 2 },
  ]);
  assert.deepEqual(firstRow(db, 'SELECT ?; -- the end', [1]), [1]);
  assert.throws(() => db.exec('SELECT ?, ?', [1]), /takes 2 parameters, not 1/);
  assert.throws(() => db.exec('SELECT 1', [1]), /takes 0 parameters, not 1/);
  assert.throws(() => db.exec('SELECT :a', { b: 1 }), /no value for the parameter :a/);
  assert.throws(() => db.exec('SELECT ?', 'a'), /array or an object/);
});

test('SQL that would run only in part does not run', async () => {
  const db = await open();
  db.exec('CREATE TABLE t(v); INSERT INTO t VALUES (1)');
  assert.throws(() => db.exec('DELETE FROM t WHERE v = ?; SELECT 1', [1]), /single statement/);
  assert.throws(() => db.exec('DELETE FROM t\0 WHERE v = 2'), /NUL/);
  assert.deepEqual(column(db, 'SELECT v FROM t'), [1]);
});

test('tables keep columns that have no rows, or the same name', async () => {
  const db = await open();
  assert.deepEqual(db.queryTables('CREATE TABLE t(k); SELECT k FROM t; SELECT 1 AS a, 2 AS a'), [
    { columns: ['k'], rows: [] },
    { columns: ['a', 'a'], rows: [[1, 2]] },
  ]);
  assert.deepEqual(Object.entries(db.query('SELECT 1 AS __proto__')[0]), [['__proto__', 1]]);
});

test('execMany runs every set of parameters, or none', async () => {
  const db = await open();
  db.exec('CREATE TABLE t(k, v UNIQUE)');
  db.execMany('INSERT INTO t VALUES (:k, :v)', [['a', 10], { k: 'a', v: 9 }]);
  for (const insert of ['INSERT', 'INSERT OR ROLLBACK']) {
    assert.throws(() => db.execMany(`${insert} INTO t VALUES ('b', ?)`, [[1], [9]]), /UNIQUE/);
  }
  assert.deepEqual(db.query("SELECT * FROM secsort('t')"), [{ key: 'a', value: '9,10' }]);
});

test("an error has SQLite's message and code, and leaves the database usable", async () => {
  const db = await open();
  assert.throws(() => db.exec('SELEC'), SqliteError);
  assert.throws(() => db.exec("SELECT * FROM secsort_file('absent')"), {
    message: /^secsort: .*absent/,
    code: 1,
  });
  assert.deepEqual(column(db, 'SELECT 1'), [1]);
  db.close();
  db.close();
  assert.throws(() => db.exec('SELECT 1'), /closed/);
});

test("a job can use JavaScript's functions and collations", async () => {
  const db = await open();
  db.exec("CREATE TABLE t(k, v); INSERT INTO t VALUES (1, 'ö'), (1, 'z'), (1, 'p'), (1, '7')");
  db.createCollation('de', new Intl.Collator('de').compare);
  db.createFunction('is_word', (text) => /^\p{L}+$/u.test(text), { deterministic: true });
  assert.deepEqual(column(db, "SELECT value FROM secsort('t', 'where=is_word(v), collate=de')"), [
    'ö,p,z',
  ]);

  const fail = () => {
    throw new Error('not today');
  };
  db.createFunction('fail', fail);
  db.createCollation('failing', fail);
  assert.throws(() => db.exec('SELECT fail()'), /not today/);
  assert.throws(() => db.exec('SELECT v FROM t ORDER BY v COLLATE failing'), /not today/);
  assert.deepEqual(column(db, 'SELECT count(*) FROM t'), [4]);
});

test('files are copied in and out, and each database has its own', async () => {
  const [db, other] = [await open(), await open()];
  const bytes = Buffer.from(PAIRS);
  db.writeFile('in/für dich.tsv', bytes);
  bytes.fill(0);
  db.exec("SELECT * FROM secsort_file_write('in/*.tsv', 'out', 'partitions=1')");
  assert.deepEqual(db.listFiles(), ['in/', 'out/']);
  assert.deepEqual(db.listFiles('out'), ['_SUCCESS', 'part-r-00000']);
  db.readFile('out/part-r-00000').fill(0);
  assert.equal(textOf(db.readFile('out/part-r-00000')), LISTS);
  assert.deepEqual(other.listFiles(), []);
  db.removeFile('out');
  assert.throws(() => db.readFile('out/_SUCCESS'), /cannot read out\/_SUCCESS: No such file/);
  assert.throws(() => db.readFile('in'), /cannot read in: Is a directory/);
  assert.throws(() => db.writeFile('a', new Blob([])), /not Blob/);
});

test('gzip and zstd go in and out', async () => {
  const db = await open();
  db.writeFile('in.gz', gzipSync(PAIRS));
  db.writeFile('in.zst', zstdCompressSync(PAIRS));
  db.exec("SELECT * FROM secsort_file_write('in.gz', 'out.tsv.zst')");
  db.exec("SELECT * FROM secsort_file_write('in.zst', 'out.tsv.gz')");
  assert.equal(textOf(zstdDecompressSync(db.readFile('out.tsv.zst'))), LISTS);
  assert.equal(textOf(gunzipSync(db.readFile('out.tsv.gz'))), LISTS);
});

test('a gzip file that is inflated in sections reads whole', async () => {
  const db = await open();
  const hex = hash('shake128', 'seed', { outputLength: 5e6 });
  db.writeFile('in.gz', gzipSync(hex.replace(/.{100}/g, '$&\n'), { level: 1 }));
  const sql = "SELECT value FROM secsort_file('in.gz', ?)";
  const [joined] = column(db, sql, ["input=lines, key=(), order=(), sep=''"]);
  assert.ok(joined === hex);
});

test('a database file can be saved, and attached in another engine', async () => {
  const [db, other] = [await open(), await open()];
  db.exec("CREATE TABLE t(k, v); INSERT INTO t VALUES ('a', 10), ('a', 9); VACUUM INTO 'saved.db'");
  const bytes = db.readFile('saved.db');
  other.writeFile('journal.db', bytes);
  other.writeFile('wal.db', bytes.fill(2, 18, 20)); // these two bytes of the header say WAL
  for (const name of ['journal', 'wal']) {
    other.exec(`ATTACH '${name}.db' AS ${name}; INSERT INTO ${name}.t VALUES ('a', 1)`);
    assert.deepEqual(column(other, 'SELECT value FROM secsort(?)', [`${name}.t`]), ['1,9,10']);
  }
});

test("a large attached table is read by its pages, and gives plain SQL's lists", async () => {
  const db = await open();
  db.exec(`ATTACH 'large.db' AS large;
           CREATE TABLE large.t AS SELECT 'k' || (i % 97) AS k, (i * 7919 % 100003 - 50000) << (i % 45) AS v
                                   FROM ${series(50_000)}`);
  const lists = column(db, "SELECT value FROM secsort('large.t')");
  assert.ok(stat(db, 'bytes') > 0);
  assert.deepEqual(lists, column(db, 'SELECT group_concat(v ORDER BY v) FROM t GROUP BY k'));
});

test('a job can run while many files are open', async () => {
  const db = await open();
  db.writeFile('pairs.gz', gzipSync(PAIRS));
  for (let i = 0; i < 10; i++) db.exec(`ATTACH '${i}.db' AS d${i}; CREATE TABLE d${i}.t(v)`);
  db.writeFile('many.gz', gzipSync(PAIRS.repeat(20_000)));
  const joined = Array.from({ length: 60 }, () => 'm').join(', ');
  db.exec("CREATE VIRTUAL TABLE temp.m USING secsort_read('many.gz')");
  assert.deepEqual(column(db, `SELECT 1 FROM ${joined} LIMIT 1`), [1]);
});

test('a missing engine is named, and can be tried again', async () => {
  await assert.rejects(open({ wasm: 'absent.wasm' }), /absent\.wasm/);
  const db = await open({ wasm: new URL('../../build/wasm/engine.wasm', import.meta.url) });
  assert.match(firstRow(db, 'SELECT secsort_version()')[0], /^\d+\.\d+\.\d+$/);
});

// ---- 32 bits

test('limits past 2^32 keep their high bits', async () => {
  const db = await open();
  db.exec(`CREATE TABLE t AS SELECT i % 2 AS k, i AS v FROM ${series(6)}`);
  db.writeFile('t.tsv', '1\t1\n0\t2\n1\t3\n0\t4\n1\t5\n0\t6\n');
  const all = ['2,4,6', '1,3,5'];
  for (const index of ['', 'CREATE INDEX by_key ON t(k, v)']) {
    db.exec(index);
    for (const limit of [2 ** 31, 2 ** 32, 2 ** 32 + 1]) {
      const options = `limit=${limit}`;
      for (const sql of [
        `SELECT value FROM secsort('t', '${options}')`,
        `SELECT value FROM secsort('t', '${options}, distinct, ties')`,
        `SELECT value FROM secsort('t', '${options}') WHERE key IN (0, 1)`,
        `SELECT value FROM secsort('t', 'limit_groups=${limit}')`,
        `SELECT value FROM secsort('t') LIMIT ${limit}`,
        `SELECT value FROM secsort_file('t.tsv', '${options}')`,
        `SELECT secsort_group(v, '${options}') FROM t GROUP BY k`,
        `SELECT DISTINCT secsort_group(v, '${options}') OVER (PARTITION BY k) FROM t`,
      ]) {
        assert.deepEqual(column(db, sql), all, sql);
      }
      assert.deepEqual(
        column(db, `SELECT value FROM secsort('t', 'rows, key=(), value=v') LIMIT ${limit}`),
        [1, 2, 3, 4, 5, 6],
      );
      assert.deepEqual(column(db, `SELECT value FROM secsort_file('t.tsv', 'skip=${limit}')`), []);
    }
  }
});

test('the budget is 512 MB, and never more than 1 GB', async () => {
  const db = await open();
  db.exec('CREATE TABLE t AS SELECT 1, 2');
  const budgetUnder = (options) => {
    db.exec("SELECT * FROM secsort('t', ?)", [options]);
    return stat(db, 'memory_budget') / 2 ** 20;
  };
  assert.deepEqual(
    ['', 'memory=64MB', 'memory=4GB', 'memory=4097MB'].map(budgetUnder),
    [512, 64, 1024, 1024],
  );
  db.exec(`PRAGMA hard_heap_limit = ${2 ** 32 + 2 ** 21}`);
  assert.equal(budgetUnder(''), 512);
});

test('a job spills only past its budget, and gives the same lists', async () => {
  const db = await open();
  db.exec(`CREATE TABLE t AS SELECT i % 1000, hex(i * 7919 % 100003) FROM ${series(300_000)}`);
  const lists = column(db, "SELECT value FROM secsort('t')");
  assert.equal(stat(db, 'runs'), 0);
  assert.deepEqual(column(db, "SELECT value FROM secsort('t', 'memory=1MB, threads=2')"), lists);
  assert.ok(stat(db, 'runs') > 1);
});

test('one cell of megabytes among short ones sorts', async () => {
  const db = await open();
  for (const size of [2 ** 32 / 3 / 256, 2 ** 32 / 3 / 64].map(Math.ceil)) {
    const cells = `SELECT 1, iif(i = 100, printf('%.*c', ${size}, 'b'), iif(i % 2, 'a', 'c')) FROM ${series(1000)}`;
    const sql = "SELECT length(value), instr(value, 'b') FROM secsort(?)";
    assert.deepEqual(firstRow(db, sql, [cells]), [size + 2 * 999, 2 * 500 + 1]);
  }
});

test('running out of memory is an error like any other', async () => {
  const db = await open();
  const large = 'zeroblob(900e6 + (random() & 1)) || 1';
  assert.throws(() => db.exec(`SELECT ${large}, ${large}, ${large}`), {
    message: 'out of memory',
    code: 7,
  });
  assert.deepEqual(column(db, 'SELECT secsort_group(column1) FROM (VALUES (10), (9))'), ['9,10']);
});

test('an engine that was stopped halfway is not used again', async () => {
  const db = await open();
  // Each step of a view of views is a call in C, and JavaScript's stack is the first to end.
  db.exec('CREATE VIEW v0 AS SELECT 1');
  for (let i = 1; i <= 3000; i++) db.exec(`CREATE VIEW v${i} AS SELECT * FROM v${i - 1}`);
  assert.throws(() => db.exec('SELECT * FROM v3000'), /lost to RangeError/);
  assert.throws(() => db.exec('SELECT 1'), /lost to RangeError/);
  assert.deepEqual(column(await open(), 'SELECT 1'), [1]);
});
