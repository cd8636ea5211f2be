// SQLite with secsort built in, as WebAssembly, for browsers and Node. See docs/webassembly.md.
//
//   const db = await open();
//   db.writeFile('pairs.tsv', 'a\t3\nb\t2\na\t1\n');
//   db.query('SELECT * FROM secsort_file(?)', ['pairs.tsv']); // [{ key: 'a', value: '1,3' }, ...]
import { Connection } from './connection.js';
import { Files } from './files.js';
import { startEngine } from './load.js';

export { SqliteError } from './connection.js';

/** @typedef {import('./values.js').Value} Value */
/** @typedef {import('./values.js').Input} Input */
/** @typedef {import('./connection.js').Parameters} Parameters */
/**
 * @typedef {object} Options
 * @property {boolean} [bigints] Makes every INTEGER a bigint and every number a REAL, both ways.
 * @property {string | URL} [wasm] Where engine.wasm is, if it is not beside this file.
 */

/**
 * Opens an empty database in memory. Each has an engine and files of its own.
 * @param {Options} [options]
 */
export async function open({ bigints = false, wasm } = {}) {
  const engine = await startEngine(wasm);
  return new Database(new Connection(engine, bigints), new Files(engine));
}

/** What `open` gives. Every method runs to its end on the calling thread. */
export class Database {
  /** @type {{ connection: Connection, files: Files } | null} */
  #parts;

  /**
   * @param {Connection} connection
   * @param {Files} files
   */
  constructor(connection, files) {
    this.#parts = { connection, files };
  }

  get #open() {
    if (!this.#parts) throw new Error('secsort: the database is closed');
    return this.#parts;
  }

  /**
   * Runs one statement or several. An array of parameters needs a single one.
   * @param {string} sql
   * @param {Parameters} [parameters]
   */
  exec(sql, parameters = []) {
    const { connection } = this.#open;
    connection.eachStatement(sql, isByPosition(parameters), (statement) =>
      connection.run(statement, parameters),
    );
  }

  /**
   * Runs one statement once for each set of parameters. If any run fails, none has an effect.
   * @param {string} sql
   * @param {Iterable<Parameters>} sets
   */
  execMany(sql, sets) {
    const { connection } = this.#open;
    this.exec('SAVEPOINT exec_many');
    try {
      connection.eachStatement(sql, true, (statement) => {
        for (const parameters of sets) connection.run(statement, parameters);
      });
      this.exec('RELEASE exec_many');
    } catch (error) {
      // After some errors SQLite has already rolled the whole transaction back.
      if (connection.isInTransaction()) this.exec('ROLLBACK TO exec_many; RELEASE exec_many');
      throw error;
    }
  }

  /**
   * As `exec`, but gives the rows, each as an object with a property for each column.
   * @param {string} sql
   * @param {Parameters} [parameters]
   * @returns {Record<string, Value>[]}
   */
  query(sql, parameters = []) {
    return this.queryTables(sql, parameters).flatMap(({ columns, rows }) =>
      rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]]))),
    );
  }

  /**
   * As `exec`, but gives a table for each statement that has columns, with its rows as arrays.
   * @param {string} sql
   * @param {Parameters} [parameters]
   */
  queryTables(sql, parameters = []) {
    const { connection } = this.#open;
    /** @type {{ columns: string[], rows: Value[][] }[]} */
    const tables = [];
    connection.eachStatement(sql, isByPosition(parameters), (statement) => {
      /** @type {Value[][]} */
      const rows = [];
      connection.run(statement, parameters, (row) => rows.push(row));
      const columns = connection.columnNames(statement);
      if (columns.length) tables.push({ columns, rows });
    });
    return tables;
  }

  /**
   * Adds a SQL function, which `where=` and the other expressions may call too.
   * @param {string} name
   * @param {(...values: Value[]) => Input | undefined} compute
   * @param {{ deterministic?: boolean }} [options]
   */
  createFunction(name, compute, { deterministic = false } = {}) {
    this.#open.connection.createFunction(name, compute, deterministic);
  }

  /**
   * Adds an order for text, such as `new Intl.Collator('sv').compare`.
   * @param {string} name
   * @param {(a: string, b: string) => number} compare
   */
  createCollation(name, compare) {
    this.#open.connection.createCollation(name, compare);
  }

  /**
   * Copies a file in, where SQL can name it, and makes any folders. Text is stored as UTF-8.
   * @param {string} path
   * @param {string | Uint8Array | ArrayBuffer} data
   */
  writeFile(path, data) {
    this.#open.files.write(path, data);
  }

  /**
   * Copies a file out.
   * @param {string} path
   */
  readFile(path) {
    return this.#open.files.read(path);
  }

  /** The names in a folder, in order. Those of folders end in a slash. */
  listFiles(folder = '.') {
    return this.#open.files.list(folder);
  }

  /**
   * Removes a file, or a folder with all that it holds.
   * @param {string} path
   */
  removeFile(path) {
    this.#open.files.remove(path);
  }

  /** Drops the database and its files. They live in one engine, which the collector then frees. */
  close() {
    this.#parts = null;
  }
}

/** @param {Parameters} parameters */
function isByPosition(parameters) {
  return Array.isArray(parameters) && parameters.length > 0;
}
