// Installs $PACKAGE in a fresh folder, as a user would, and runs programs there.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after, test } from 'node:test';

const LISTS = 'str1|1,3\nstr2|2,10\nstr3|9\n';
const JOB = `"SELECT * FROM secsort_file('pairs.tsv')"`;
const print = (rows) => `for (const { key, value } of ${rows}) console.log(key + '|' + value);`;

const folder = mkdtempSync(join(tmpdir(), 'secsort npm.'));
after(() => rmSync(folder, { recursive: true }));

const run = (command, ...words) => execFileSync(command, words, { cwd: folder, encoding: 'utf8' });

function runProgram(name, source) {
  writeFileSync(join(folder, name), source);
  return run('node', '--no-warnings', name);
}

copyFileSync('examples/data/pairs.tsv', join(folder, 'pairs.tsv'));
writeFileSync(join(folder, 'package.json'), '{}');
// With no network and no scripts, nothing can be downloaded or compiled.
run('npm', 'install', '--silent', '--offline', '--ignore-scripts', process.env.PACKAGE);
run('npm', 'install', '--silent', '--ignore-scripts', 'better-sqlite3@13');

test('node:sqlite runs the main job, by import', () => {
  const source = `
    import { DatabaseSync } from 'node:sqlite';
    import { load } from 'secsort';
    const db = new DatabaseSync(':memory:', { allowExtension: true });
    load(db);
    ${print(`db.prepare(${JOB}).all()`)}`;
  assert.equal(runProgram('builtin.mjs', source), LISTS);
});

test('better-sqlite3 runs the main job, by require', () => {
  const source = `
    const db = require('better-sqlite3')(':memory:');
    require('secsort').load(db);
    ${print(`db.prepare(${JOB}).all()`)}`;
  assert.equal(runProgram('better.cjs', source), LISTS);
});

test('WebAssembly runs the main job, and has the version of the package', () => {
  const source = `
    import { readFileSync } from 'node:fs';
    import { open } from 'secsort/wasm';
    const db = await open();
    db.writeFile('pairs.tsv', readFileSync('pairs.tsv'));
    ${print(`db.query(${JOB})`)}
    console.log(db.query('SELECT secsort_version() AS version')[0].version);`;
  const { version } = JSON.parse(readFileSync(join(folder, 'node_modules/secsort/package.json')));
  assert.equal(runProgram('wasm.mjs', source), `${LISTS}${version}\n`);
});

test('a database that cannot load extensions gets an error that says why', () => {
  const source = `
    const { DatabaseSync } = require('node:sqlite');
    for (const db of [new DatabaseSync(':memory:'), {}])
      try { require('secsort').load(db); } catch ({ message }) { console.log(message); }`;
  assert.match(runProgram('refused.cjs', source), /allowExtension: true.*\n.*takes a database of/);
});

test('each platform finds its own build, and any other is told what to do', () => {
  const pathOn = (platform, arch, glibcVersionRuntime) =>
    runProgram(
      'path.cjs',
      `Object.defineProperties(process, { platform: { value: '${platform}' }, arch: { value: '${arch}' } });
       process.report.getReport = () => (${JSON.stringify({ header: { glibcVersionRuntime } })});
       try { console.log(require('secsort').getLoadablePath()); } catch ({ message }) { console.log(message); }`,
    ).trim();
  const machines = {
    'linux-x86_64': ['linux', 'x64', '2.17'],
    'linux-aarch64': ['linux', 'arm64', '2.17'],
    'musl-x86_64': ['linux', 'x64'],
    'musl-aarch64': ['linux', 'arm64'],
    'macos-x86_64': ['darwin', 'x64'],
    'macos-aarch64': ['darwin', 'arm64'],
    'windows-x86_64': ['win32', 'x64'],
  };
  for (const name of process.env.PLATFORMS.trim().split(/\s+/)) {
    const path = pathOn(...machines[name]);
    assert.ok(
      readFileSync(path).equals(readFileSync(`build/${name}/${path.split('/').pop()}`)),
      name,
    );
  }
  assert.match(pathOn('freebsd', 'x64'), /no build for freebsd on x64; import 'secsort\/wasm'/);
  assert.match(pathOn('linux', 'riscv64', '2.36'), /no build for linux on riscv64/);
});

test('TypeScript knows the package, by import and by require', () => {
  writeFileSync(
    join(folder, 'typed.mts'),
    `import { DatabaseSync } from 'node:sqlite';
     import { load } from 'secsort';
     import { open, type Database, type Value } from 'secsort/wasm';
     load(new DatabaseSync(':memory:'));
     const db: Database = await open({ bigints: true });
     export const value: Value = db.query('SELECT ? AS v', [1n])[0].v;
     export const blob = new Blob([db.readFile('out.tsv')]);
     // @ts-expect-error A Date is no value of SQLite's.
     db.exec('SELECT ?', [new Date()]);`,
  );
  writeFileSync(
    join(folder, 'typed.cts'),
    `import secsort = require('secsort');
     export const path: string = secsort.getLoadablePath();
     // @ts-expect-error It takes a database.
     secsort.load(path);`,
  );
  const settings = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022'];
  const types = ['--types', 'node', '--typeRoots', resolve('node_modules/@types')];
  assert.equal(run('tsc', ...settings, ...types, 'typed.mts', 'typed.cts'), '');
});
