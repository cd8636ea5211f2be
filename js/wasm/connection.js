// One connection to SQLite, and the statements that run on it: the C interface, with exceptions.
import { readText, readValue, sendValue, withCopy } from './values.js';

/** @import { Engine, Pointer } from './engine.js' */
/** @import { Input, Receiver, Value } from './values.js' */

/**
 * Values by position, or by name with or without the `:`, `@` or `$`.
 * @typedef {readonly Input[] | Readonly<Record<string, Input>>} Parameters
 */

const [SQLITE_OK, SQLITE_ROW, SQLITE_DONE] = [0, 100, 101];
const [SQLITE_UTF8, SQLITE_DETERMINISTIC, SQLITE_DIRECTONLY] = [1, 0x800, 0x80000];
const SQLITE_TRANSIENT = -1;
const POINTER_SIZE = 4;

/** An error that SQLite or secsort reported. */
export class SqliteError extends Error {
  /**
   * @param {string} message
   * @param {number} code
   */
  constructor(message, code) {
    super(message);
    this.name = 'SqliteError';
    /** SQLite's extended result code. */
    this.code = code;
  }
}

export class Connection {
  #engine;
  #bigints;
  #db;
  /** Room for the two pointers that a call may give back. */
  #outputs;
  /**
   * What a collation threw. SQLite lets none fail, so the statement fails after its step.
   * @type {{ cause: unknown } | null}
   */
  #thrown = null;
  /** @type {Error | null} */
  #crash = null;

  /**
   * @param {Engine} engine
   * @param {boolean} bigints
   */
  constructor(engine, bigints) {
    this.#engine = engine;
    this.#bigints = bigints;
    this.#outputs = engine._malloc(2 * POINTER_SIZE);
    const code = withCopy(engine, ':memory:', (path) => engine._sqlite3_open(path, this.#outputs));
    this.#db = this.#output(0);
    this.#check(code);
    this.#check(engine._sqlite3_secsort_init(this.#db, 0, 0));
  }

  /** @param {number} index */
  #output(index) {
    return this.#engine.HEAPU32[this.#outputs / POINTER_SIZE + index];
  }

  /** @param {number} code */
  #check(code) {
    if (code === SQLITE_OK || code === SQLITE_ROW || code === SQLITE_DONE) return;
    const engine = this.#engine;
    const message = engine.UTF8ToString(engine._sqlite3_errmsg(this.#db));
    throw new SqliteError(message, engine._sqlite3_extended_errcode(this.#db));
  }

  /**
   * An exception from inside the engine, as when the stack runs out, leaves its C code halfway.
   * @param {() => number} call
   */
  #enter(call) {
    try {
      if (!this.#crash) return call();
    } catch (cause) {
      this.#crash ??= new Error(`secsort: the database was lost to ${cause}`, { cause });
    }
    throw this.#crash;
  }

  /**
   * The statement is 0 if only blanks and comments are left.
   * @param {Pointer} sql
   */
  #prepare(sql) {
    const outputs = this.#outputs;
    const code = this.#enter(() =>
      this.#engine._sqlite3_prepare_v2(this.#db, sql, -1, outputs, outputs + POINTER_SIZE),
    );
    return { code, statement: this.#output(0), rest: this.#output(1) };
  }

  /** @param {Pointer} rest */
  #refuseMoreStatements(rest) {
    const { code, statement } = this.#prepare(rest);
    this.#engine._sqlite3_finalize(statement);
    if (code === SQLITE_OK && !statement) return;
    throw new RangeError('secsort: these parameters need SQL that is a single statement');
  }

  /**
   * Prepares each statement once the one before it has run, and lends it to `use`.
   * @param {string} sql
   * @param {boolean} single whether to refuse several statements, before any runs
   * @param {(statement: Pointer) => void} use
   */
  eachStatement(sql, single, use) {
    if (typeof sql !== 'string') throw new TypeError('secsort: SQL must be a string');
    // SQLite would stop there, and run a statement that was cut short.
    if (sql.includes('\0')) throw new RangeError('secsort: SQL cannot hold a NUL character');
    withCopy(this.#engine, sql, (at) => {
      for (;;) {
        const { code, statement, rest } = this.#prepare(at);
        this.#check(code);
        if (!statement) return;
        try {
          if (single) this.#refuseMoreStatements(rest);
          use(statement);
        } finally {
          this.#enter(() => this.#engine._sqlite3_finalize(statement));
        }
        at = rest;
      }
    });
  }

  /**
   * @param {Pointer} statement
   * @param {Parameters} parameters
   * @returns {readonly unknown[]}
   */
  #valuesFor(statement, parameters) {
    const engine = this.#engine;
    const count = engine._sqlite3_bind_parameter_count(statement);
    if (Array.isArray(parameters)) {
      if (parameters.length === count) return parameters;
      throw new RangeError(`secsort: the SQL takes ${count} parameters, not ${parameters.length}`);
    }
    if (typeof parameters !== 'object' || !parameters) {
      throw new TypeError('secsort: parameters go in an array or an object');
    }
    return Array.from({ length: count }, (_, i) => {
      const name = engine.UTF8ToString(engine._sqlite3_bind_parameter_name(statement, i + 1));
      const key = name && [name, name.slice(1)].find((spelling) => spelling in parameters);
      if (!key) throw new RangeError(`secsort: no value for the parameter ${name || i + 1}`);
      return Reflect.get(parameters, key);
    });
  }

  /**
   * @param {Pointer} statement
   * @param {Parameters} parameters
   */
  #bind(statement, parameters) {
    const engine = this.#engine;
    let index = 0;
    /** @type {Receiver<number>} */
    const receiver = {
      null: () => engine._sqlite3_bind_null(statement, index),
      integer: (value) => engine._sqlite3_bind_int64(statement, index, value),
      real: (value) => engine._sqlite3_bind_double(statement, index, value),
      text: (at, size) => engine._sqlite3_bind_text(statement, index, at, size, SQLITE_TRANSIENT),
      blob: (at, size) => engine._sqlite3_bind_blob(statement, index, at, size, SQLITE_TRANSIENT),
    };
    for (const value of this.#valuesFor(statement, parameters)) {
      index++;
      this.#check(sendValue(engine, value, this.#bigints, receiver));
    }
  }

  /** @param {Pointer} statement */
  #step(statement) {
    const code = this.#enter(() => this.#engine._sqlite3_step(statement));
    const thrown = this.#thrown;
    this.#thrown = null;
    if (thrown) throw thrown.cause;
    this.#check(code);
    return code === SQLITE_ROW;
  }

  /**
   * Runs the statement to its end, and leaves it ready to run again.
   * @param {Pointer} statement
   * @param {Parameters} parameters
   * @param {(row: Value[]) => void} [takeRow]
   */
  run(statement, parameters, takeRow) {
    const engine = this.#engine;
    this.#bind(statement, parameters);
    while (this.#step(statement)) {
      if (!takeRow) continue;
      const row = new Array(engine._sqlite3_column_count(statement));
      for (let i = 0; i < row.length; i++) {
        row[i] = readValue(engine, engine._sqlite3_column_value(statement, i), this.#bigints);
      }
      takeRow(row);
    }
    engine._sqlite3_reset(statement);
  }

  isInTransaction() {
    return !this.#engine._sqlite3_get_autocommit(this.#db);
  }

  /** @param {Pointer} statement */
  columnNames(statement) {
    const engine = this.#engine;
    return Array.from({ length: engine._sqlite3_column_count(statement) }, (_, i) =>
      engine.UTF8ToString(engine._sqlite3_column_name(statement, i)),
    );
  }

  /**
   * @param {Pointer} call a sqlite3_context
   * @param {unknown} result
   */
  #giveResult(call, result) {
    const engine = this.#engine;
    sendValue(engine, result ?? null, this.#bigints, {
      null: () => engine._sqlite3_result_null(call),
      integer: (value) => engine._sqlite3_result_int64(call, value),
      real: (value) => engine._sqlite3_result_double(call, value),
      text: (at, size) => engine._sqlite3_result_text(call, at, size, SQLITE_TRANSIENT),
      blob: (at, size) => engine._sqlite3_result_blob(call, at, size, SQLITE_TRANSIENT),
    });
  }

  /**
   * No exception may pass through C, which would be left halfway.
   * @param {string} name
   * @param {(...values: Value[]) => unknown} compute
   * @param {boolean} deterministic
   */
  createFunction(name, compute, deterministic) {
    const engine = this.#engine;
    const scalar = engine.addFunction((call, count, values) => {
      try {
        const first = values / POINTER_SIZE;
        const pointers = Array.from(engine.HEAPU32.subarray(first, first + count));
        this.#giveResult(
          call,
          compute(...pointers.map((at) => readValue(engine, at, this.#bigints))),
        );
      } catch (error) {
        const message = error instanceof Error ? error.message : `${name}() failed`;
        withCopy(engine, message, (at, size) => engine._sqlite3_result_error(call, at, size));
      }
    }, 'viii');
    // The views and triggers of a stranger's database may not call it.
    const flags = SQLITE_UTF8 | SQLITE_DIRECTONLY | (deterministic ? SQLITE_DETERMINISTIC : 0);
    withCopy(engine, name, (at) =>
      this.#check(engine._sqlite3_create_function(this.#db, at, -1, flags, 0, scalar, 0, 0)),
    );
  }

  /**
   * @param {string} name
   * @param {(a: string, b: string) => number} compare
   */
  createCollation(name, compare) {
    const engine = this.#engine;
    const collation = engine.addFunction((_self, aSize, a, bSize, b) => {
      try {
        return Math.sign(compare(readText(engine, a, aSize), readText(engine, b, bSize)));
      } catch (cause) {
        this.#thrown ??= { cause };
        return 0;
      }
    }, 'iiiiii');
    withCopy(engine, name, (at) =>
      this.#check(engine._sqlite3_create_collation(this.#db, at, SQLITE_UTF8, 0, collation)),
    );
  }
}
