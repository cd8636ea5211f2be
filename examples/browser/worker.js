// Runs secsort off the page's thread, so that a large file never freezes the page.
import { createSql, pathOf, quoteName } from './sql.js';

/** @import { Database } from './wasm/index.js' */

const ROWS_SHOWN = 200;
const CHARACTERS_SHOWN = 400;

/** @type {{ db: Database, fileId: number } | null} */
let loaded = null;

/**
 * A database that holds the file. A new file gets a new one, which frees all that the last held.
 * @param {File} file
 * @param {number} fileId
 */
async function databaseWith(file, fileId) {
  if (loaded?.fileId === fileId) return loaded.db;
  loaded = null;
  const { open } = await import('./wasm/index.js').catch((cause) => {
    throw new Error('The folder wasm/ is not beside this page. Run: make wasm', { cause });
  });
  const db = await open();
  const bytes = await file.arrayBuffer().catch((cause) => {
    throw new Error(`Cannot read ${file.name}: it is a folder, is too large or has changed`, {
      cause,
    });
  });
  db.writeFile(pathOf(file), bytes);
  loaded = { db, fileId };
  return db;
}

/**
 * The file's columns, and whether each has different values, and repeats one, in the first rows.
 * @param {Database} db
 * @param {File} file
 * @param {string} options
 */
function describe(db, file, options) {
  const sql = `SELECT name, kind, substr(example, 1, 100) AS example FROM secsort_describe(?, ?)`;
  const columns = db.query(sql, [pathOf(file), options]);
  if (!columns.length) return [];
  db.exec(`DROP TABLE IF EXISTS temp.file; ${createSql('file', 'secsort_read', file, options)}`);
  const [{ rows }] = db.queryTables(`SELECT * FROM file LIMIT ${ROWS_SHOWN}`);
  return columns.map(({ name, kind, example }, i) => {
    const distinct = new Set(rows.map((row) => row[i])).size;
    return {
      name: String(name),
      kind: String(kind),
      example: String(example ?? ''),
      varies: distinct > 1,
      repeats: distinct < rows.length,
    };
  });
}

/**
 * The first rows of the result, with long cells cut: one list can be as large as the file.
 * @param {Database} db
 * @param {File} file
 * @param {string} options
 */
function preview(db, file, options) {
  const started = performance.now();
  db.exec(
    `DROP TABLE IF EXISTS temp.result; ${createSql('result', 'secsort_file', file, options)}`,
  );
  const columns = db
    .query("SELECT name FROM pragma_table_info('result')")
    .map(({ name }) => String(name));
  const cells = columns
    .map(quoteName)
    .map((cell) => `iif(length(${cell}) > :most, substr(${cell}, 1, :most) || '…', ${cell})`);
  const [{ rows }] = db.queryTables(`SELECT ${cells} FROM result LIMIT ${ROWS_SHOWN + 1}`, {
    most: CHARACTERS_SHOWN,
  });
  const [{ value }] = db.query(
    "SELECT value FROM secsort_stats WHERE stage = 'map' AND name = 'rows'",
  );
  return {
    columns,
    rows: rows.slice(0, ROWS_SHOWN),
    hasMore: rows.length > ROWS_SHOWN,
    rowsRead: Number(value),
    milliseconds: performance.now() - started,
  };
}

/**
 * The whole result as a file. The options say in which format.
 * @param {Database} db
 * @param {File} file
 * @param {string} options
 */
function write(db, file, options) {
  const path = '/tmp/result';
  db.exec('SELECT * FROM secsort_file_write(?, ?, ?)', [pathOf(file), path, options]);
  try {
    return new Blob([db.readFile(path)]);
  } finally {
    db.removeFile(path);
  }
}

const actions = { describe, preview, write };

/** @typedef {typeof actions} Actions */
/** @typedef {{ action: keyof Actions, file: File, fileId: number, options: string }} Request */

addEventListener('message', async (/** @type {MessageEvent<Request>} */ { data }) => {
  try {
    const db = await databaseWith(data.file, data.fileId);
    postMessage({ result: actions[data.action](db, data.file, data.options) });
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    if (name !== 'SqliteError') loaded = null;
    postMessage({ error: message });
  }
});
