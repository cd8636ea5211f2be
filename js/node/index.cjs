// Loads secsort into a SQLite connection of better-sqlite3 or node:sqlite.
//
//   const db = new DatabaseSync(':memory:', { allowExtension: true });
//   secsort.load(db);
'use strict';

const { existsSync } = require('node:fs');
const { join } = require('node:path');

/** @type {Partial<Record<string, string>>} */
const PROCESSORS = { x64: 'x86_64', arm64: 'aarch64' };

/** @type {Partial<Record<string, { system: string, file: string }>>} */
const SYSTEMS = {
  linux: { system: 'linux', file: 'secsort.so' },
  musl: { system: 'musl', file: 'secsort.so' },
  darwin: { system: 'macos', file: 'secsort.dylib' },
  win32: { system: 'windows', file: 'secsort.dll' },
};

/** @type {string | undefined} */
let loadablePath;

// What counts is the C library that this Node runs on, since a machine may have both.
function runsOnGlibc() {
  const report = /** @type {NodeJS.ProcessReport & { excludeNetwork?: boolean }} */ (
    process.report
  );
  const { excludeNetwork } = report;
  report.excludeNetwork = true; // or it looks up the name of each open socket's peer
  const { header } = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (
    report.getReport()
  );
  report.excludeNetwork = excludeNetwork;
  return Boolean(header.glibcVersionRuntime);
}

function findLoadable() {
  const name = process.platform === 'linux' && !runsOnGlibc() ? 'musl' : process.platform;
  const known = SYSTEMS[name];
  const platform = `${known?.system}-${PROCESSORS[process.arch]}`;
  const path = known && join(__dirname, '..', 'binaries', platform, known.file);
  if (path && existsSync(path)) return path;
  throw new Error(
    `secsort: this package has no build for ${name} on ${process.arch}; ` +
      `import 'secsort/wasm', or build the extension from source`,
  );
}

/**
 * The absolute path of the extension that was built for this machine.
 * @returns {string}
 */
function getLoadablePath() {
  return (loadablePath ??= findLoadable());
}

/**
 * Loads secsort into one connection. node:sqlite must open it with `allowExtension: true`.
 * @param {{ loadExtension(path: string): unknown }} db
 */
function load(db) {
  if (typeof db?.loadExtension !== 'function') {
    throw new TypeError(
      'secsort: load() takes a database of better-sqlite3, or of node:sqlite from Node 22.13',
    );
  }
  try {
    db.loadExtension(getLoadablePath());
  } catch (cause) {
    if (!/extension loading is not allowed/.test(String(cause))) throw cause;
    throw new Error('secsort: open the database with { allowExtension: true }', { cause });
  }
}

module.exports = { getLoadablePath, load };
