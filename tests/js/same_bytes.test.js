// The WebAssembly module writes the very bytes that this machine's own build does.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { open } from '../../build/wasm/module/index.js';

const ROWS = '200000';
const JOBS = [
  ['ints', ''],
  ['ints', 'desc, limit=3'],
  ['ints', 'memory=2MB, distinct'],
  ['ints', 'value=(count(), sum(c2), min(c2), median(c2)), order_groups=3 desc'],
  ['few', ''],
];

const folder = mkdtempSync(join(tmpdir(), 'secsort-test.'));
after(() => rmSync(folder, { recursive: true }));

for (const [shape, options] of JOBS) {
  test(`${shape} ${options}`, async () => {
    const input = execFileSync('build/bench/gen', [shape, ROWS, process.env.SEED || '1'], {
      maxBuffer: Infinity,
    });
    const sql = `SELECT * FROM secsort_file_write('in.tsv', 'out.tsv', 'overwrite${options && ', '}${options}')`;

    writeFileSync(join(folder, 'in.tsv'), input);
    const shell = ['-init', '/dev/null', ':memory:', '.load ./secsort', `.cd '${folder}'`, sql];
    execFileSync(process.env.SQLITE3 || 'sqlite3', shell, { stdio: 'pipe' });

    const db = await open();
    db.writeFile('in.tsv', input);
    assert.equal(db.query(sql)[0].rows_read, Number(ROWS));
    assert.ok(readFileSync(join(folder, 'out.tsv')).equals(db.readFile('out.tsv')));
  });
}
