// What this folder uses of engine.js, which Emscripten writes. mk/wasm.mk takes the names of the
// functions to export from the lines here that start with an underscore.

/** An address in the engine's memory. That stays under 2 GB, so none is negative. */
export type Pointer = number;

export interface FileSystem {
  ErrnoError: new () => { errno: number };
  chdir(path: string): void;
  cwd(): string;
  isDir(mode: number): boolean;
  mkdirTree(path: string): void;
  readFile(path: string): Uint8Array<ArrayBuffer>;
  readdir(path: string): string[];
  rmdir(path: string): void;
  stat(path: string): { mode: number };
  unlink(path: string): void;
  writeFile(path: string, bytes: Uint8Array): void;
}

export interface Engine {
  /** Growing the memory replaces these two, so they are never kept across a call. */
  HEAPU8: Uint8Array;
  HEAPU32: Uint32Array;
  FS: FileSystem;
  UTF8ToString(text: Pointer): string;
  addFunction(callback: (...numbers: number[]) => unknown, signature: string): Pointer;

  _free(block: Pointer): void;
  _malloc(size: number): Pointer;
  _strerror(errno: number): Pointer;

  _sqlite3_open(path: Pointer, db: Pointer): number;
  _sqlite3_secsort_init(db: Pointer, error: Pointer, api: Pointer): number;
  _sqlite3_get_autocommit(db: Pointer): number;
  _sqlite3_errmsg(db: Pointer): Pointer;
  _sqlite3_extended_errcode(db: Pointer): number;

  _sqlite3_prepare_v2(db: Pointer, sql: Pointer, size: number, to: Pointer, rest: Pointer): number;
  _sqlite3_step(statement: Pointer): number;
  _sqlite3_reset(statement: Pointer): number;
  _sqlite3_finalize(statement: Pointer): number;

  _sqlite3_bind_parameter_count(statement: Pointer): number;
  _sqlite3_bind_parameter_name(statement: Pointer, index: number): Pointer;
  _sqlite3_bind_null(statement: Pointer, index: number): number;
  _sqlite3_bind_int64(statement: Pointer, index: number, value: bigint): number;
  _sqlite3_bind_double(statement: Pointer, index: number, value: number): number;
  _sqlite3_bind_text(to: Pointer, index: number, at: Pointer, size: number, free: Pointer): number;
  _sqlite3_bind_blob(to: Pointer, index: number, at: Pointer, size: number, free: Pointer): number;

  _sqlite3_column_count(statement: Pointer): number;
  _sqlite3_column_name(statement: Pointer, index: number): Pointer;
  _sqlite3_column_value(statement: Pointer, index: number): Pointer;

  _sqlite3_value_type(value: Pointer): number;
  _sqlite3_value_int64(value: Pointer): bigint;
  _sqlite3_value_double(value: Pointer): number;
  _sqlite3_value_text(value: Pointer): Pointer;
  _sqlite3_value_blob(value: Pointer): Pointer;
  _sqlite3_value_bytes(value: Pointer): number;

  _sqlite3_result_null(call: Pointer): void;
  _sqlite3_result_int64(call: Pointer, value: bigint): void;
  _sqlite3_result_double(call: Pointer, value: number): void;
  _sqlite3_result_text(call: Pointer, at: Pointer, size: number, free: Pointer): void;
  _sqlite3_result_blob(call: Pointer, at: Pointer, size: number, free: Pointer): void;
  _sqlite3_result_error(call: Pointer, at: Pointer, size: number): void;

  _sqlite3_create_function(
    db: Pointer,
    name: Pointer,
    argumentCount: number,
    flags: number,
    self: Pointer,
    scalar: Pointer,
    step: Pointer,
    final: Pointer,
  ): number;
  _sqlite3_create_collation(
    db: Pointer,
    name: Pointer,
    encoding: number,
    self: Pointer,
    compare: Pointer,
  ): number;
}

export default function createEngine(settings: {
  instantiateWasm(imports: WebAssembly.Imports, use: (made: WebAssembly.Instance) => void): void;
  stdin(): number | null;
}): Promise<Engine>;
