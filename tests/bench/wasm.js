// make bench-wasm: the main job in the WebAssembly module, beside group_concat in the same module
// and beside this machine's own build. The argument is the count of rows.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { open } from '../../build/wasm/module/index.js';

const RUNS = 3;
const rowCount = process.argv[2] ?? '1000000';
const input = execFileSync('build/bench/gen', ['ints', rowCount, '1'], { maxBuffer: Infinity });

const db = await open();
db.writeFile('in.tsv', input);
db.exec(`CREATE VIRTUAL TABLE temp.f USING secsort_read('in.tsv', columns=(k, v INTEGER));
         CREATE TABLE t(k TEXT, v INTEGER);
         INSERT INTO t SELECT * FROM f`);

const folder = mkdtempSync(join(tmpdir(), 'secsort-bench.'));
writeFileSync(join(folder, 'in.tsv'), input);

const fileJob = (threads) =>
  `SELECT * FROM secsort_file_write('in.tsv', 'out.tsv', 'overwrite${threads}');`;

const results = new Map();

function inModule(sql) {
  const started = performance.now();
  results.set(sql, db.queryTables(sql)[0].rows);
  return (performance.now() - started) / 1000;
}

function inShell(sql) {
  const script = ['.load ./secsort', `.cd '${folder}'`, '.timer on', sql].join('\n');
  const printed = execFileSync(process.env.SQLITE3 || 'sqlite3', ['-bail'], { input: script });
  return Number(/real ([\d.]+)/.exec(printed)[1]);
}

const PLAIN = 'SELECT k, group_concat(v ORDER BY v) FROM t GROUP BY k';
const OURS = "SELECT * FROM secsort('t')";
const contenders = [
  ['WebAssembly, group_concat', inModule, PLAIN],
  ['WebAssembly, table', inModule, OURS],
  ['WebAssembly, file to file', inModule, fileJob('')],
  ['native, file to file, 1 thread', inShell, fileJob(', threads=1')],
  ['native, file to file', inShell, fileJob('')],
];

try {
  const rounds = Array.from({ length: RUNS }, () => contenders.map(([, run, sql]) => run(sql)));
  const best = contenders.map((_, i) => Math.min(...rounds.map((round) => round[i])));
  assert.deepEqual(results.get(OURS), results.get(PLAIN));
  assert.ok(readFileSync(join(folder, 'out.tsv')).equals(db.readFile('out.tsv')));
  console.log(`${rowCount} rows, best of ${RUNS}`);
  for (const [i, [name]] of contenders.entries()) {
    console.log(
      `${name.padEnd(32)} ${best[i].toFixed(3)} s ${(best[0] / best[i]).toFixed(1).padStart(6)}x`,
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}
