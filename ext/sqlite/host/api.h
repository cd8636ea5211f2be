/* SQLite's interface as an extension sees it, and values on their way in and out. */
#pragma once

#include "base/bytes.h"
#include "value/cell.h"

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

/* The SQLite that comes with Tcl gives extensions only the forms that end in 64. */
#undef sqlite3_malloc
#undef sqlite3_realloc

/* Newer than the oldest SQLite that we build against, which ignores the one and refuses the other.
 */
#ifndef SQLITE_RESULT_SUBTYPE
#define SQLITE_RESULT_SUBTYPE 0x1000000
#endif
#ifndef SQLITE_DBCONFIG_FP_DIGITS
#define SQLITE_DBCONFIG_FP_DIGITS 1023
#endif

enum { SUBTYPE_JSON = 'J' };

typedef void RowCallback(sqlite3_context *call, int argc, sqlite3_value **argv);
typedef void ResultCallback(sqlite3_context *call);

/* A scalar, an aggregate or a window function. Each checks its own number of arguments. */
typedef struct {
  RowCallback *scalar, *step, *inverse;
  ResultCallback *final, *value;
} Function;

/* The cell borrows from the value. False if SQLite ran out of memory. */
ALWAYS_INLINE bool cell_from_value(sqlite3_value *value, Cell *cell) {
  switch (sqlite3_value_type(value)) {
  case SQLITE_INTEGER:
    *cell = (Cell){.integer = sqlite3_value_int64(value), .type = CELL_INTEGER};
    return true;
  case SQLITE_FLOAT:
    *cell = (Cell){.real = sqlite3_value_double(value), .type = CELL_REAL};
    return true;
  case SQLITE_TEXT:
    cell->type = CELL_TEXT;
    cell->bytes = sqlite3_value_text(value);
    cell->size = (uint32_t)sqlite3_value_bytes(value);
    return cell->bytes != NULL;
  case SQLITE_BLOB:
    cell->type = CELL_BLOB;
    cell->size = (uint32_t)sqlite3_value_bytes(value);
    cell->bytes = cell->size ? sqlite3_value_blob(value) : "";
    return cell->bytes != NULL;
  default: *cell = (Cell){.type = CELL_NULL}; return true;
  }
}

/* The statement borrows the text. */
static inline int bind_text_cell(sqlite3_stmt *statement, int parameter, const Cell *text) {
  return sqlite3_bind_text64(statement, parameter, (const char *)text->bytes, text->size,
                             SQLITE_STATIC, SQLITE_UTF8);
}

/* Copies the cell. */
static inline void result_cell(sqlite3_context *call, const Cell *cell) {
  switch (cell->type) {
  case CELL_NULL: sqlite3_result_null(call); break;
  case CELL_INTEGER: sqlite3_result_int64(call, cell->integer); break;
  case CELL_REAL: sqlite3_result_double(call, cell->real); break;
  case CELL_TEXT:
  case CELL_JSON:
    sqlite3_result_text64(call, (const char *)cell->bytes, cell->size, SQLITE_TRANSIENT,
                          SQLITE_UTF8);
    break;
  case CELL_BLOB: sqlite3_result_blob64(call, cell->bytes, cell->size, SQLITE_TRANSIENT); break;
  }
}
