// Carries values between JavaScript and SQLite, with none cut short or rounded on the way.

/** @import { Engine, Pointer } from './engine.js' */

/**
 * What SQLite gives: NULL, an INTEGER or a REAL, an INTEGER past 2^53, TEXT or a BLOB.
 * @typedef {null | number | bigint | string | Uint8Array} Value
 */
/**
 * What SQLite takes. A boolean becomes 1 or 0.
 * @typedef {Value | boolean} Input
 */
/**
 * The calls that hand SQLite a value of each type, as a parameter or as a function's result.
 * @template Result
 * @typedef {object} Receiver
 * @property {() => Result} null
 * @property {(value: bigint) => Result} integer
 * @property {(value: number) => Result} real
 * @property {(at: Pointer, size: number) => Result} text
 * @property {(at: Pointer, size: number) => Result} blob
 */

const [SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT, SQLITE_BLOB] = [1, 2, 3, 4];

const encoder = new TextEncoder();
// Without ignoreBOM, text that starts with U+FEFF would lose it.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/**
 * @param {Engine} engine
 * @param {Pointer} at
 * @param {number} size
 */
export function readText(engine, at, size) {
  return decoder.decode(engine.HEAPU8.subarray(at, at + size));
}

/**
 * Lends `use` a copy of the data in the engine's memory, with a zero byte after it.
 * @template Result
 * @param {Engine} engine
 * @param {string | Uint8Array} data
 * @param {(at: Pointer, size: number) => Result} use
 */
export function withCopy(engine, data, use) {
  const bytes = toBytes(data);
  const at = bytes.length < 2 ** 31 ? engine._malloc(bytes.length + 1) : 0;
  if (!at) throw new RangeError('secsort: out of memory');
  try {
    engine.HEAPU8.set(bytes, at);
    engine.HEAPU8[at + bytes.length] = 0;
    return use(at, bytes.length);
  } finally {
    engine._free(at);
  }
}

/** @param {string | Uint8Array | ArrayBuffer} data */
export function toBytes(data) {
  if (typeof data === 'string') return encoder.encode(data);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  // Emscripten copies with slice(), which on Node's Buffer makes no copy.
  if (data instanceof Uint8Array) return new Uint8Array(data.buffer, data.byteOffset, data.length);
  throw new TypeError(`secsort: expected a string or bytes, not ${typeName(data)}`);
}

/** @param {unknown} value */
function typeName(value) {
  return value && typeof value === 'object' ? (value.constructor?.name ?? 'Object') : typeof value;
}

/**
 * @param {Engine} engine
 * @param {Pointer} value a sqlite3_value
 * @param {boolean} bigints
 * @returns {Value}
 */
export function readValue(engine, value, bigints) {
  const type = engine._sqlite3_value_type(value);
  if (type === SQLITE_FLOAT) return engine._sqlite3_value_double(value);
  if (type === SQLITE_INTEGER) {
    const integer = engine._sqlite3_value_int64(value);
    return bigints || !Number.isSafeInteger(Number(integer)) ? integer : Number(integer);
  }
  if (type === SQLITE_TEXT) {
    const at = engine._sqlite3_value_text(value);
    if (!at) throw new RangeError('secsort: out of memory');
    return readText(engine, at, engine._sqlite3_value_bytes(value));
  }
  if (type === SQLITE_BLOB) {
    const at = engine._sqlite3_value_blob(value);
    const size = engine._sqlite3_value_bytes(value);
    if (!at && size) throw new RangeError('secsort: out of memory');
    return engine.HEAPU8.slice(at, at + size);
  }
  return null;
}

/**
 * @template Result
 * @param {Engine} engine
 * @param {unknown} value
 * @param {boolean} bigints
 * @param {Receiver<Result>} receiver
 */
export function sendValue(engine, value, bigints, receiver) {
  if (value === null) return receiver.null();
  if (typeof value === 'string') return withCopy(engine, value, receiver.text);
  if (value instanceof Uint8Array) return withCopy(engine, value, receiver.blob);
  if (typeof value === 'boolean') return receiver.integer(BigInt(value));
  if (typeof value === 'number') {
    const isInteger = !bigints && Number.isSafeInteger(value);
    return isInteger ? receiver.integer(BigInt(value)) : receiver.real(value);
  }
  if (typeof value === 'bigint') {
    if (BigInt.asIntN(64, value) === value) return receiver.integer(value);
    throw new RangeError(`secsort: ${value} does not fit in SQLite's 64-bit INTEGER`);
  }
  throw new TypeError(
    `secsort: SQLite takes null, a number, a bigint, a string, a boolean or a Uint8Array, ` +
      `not ${typeName(value)}`,
  );
}
