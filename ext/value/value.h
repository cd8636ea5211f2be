/* What a cell means: a number, a time, other text, a BLOB, or nothing.
 *
 * Each cell is read for what it is, whatever its neighbours are. A few spellings can be read in
 * more than one way, such as 3/4/2024. For those the caller gives a Convention: see convention.h.
 */
#pragma once

#include "base/memory.h"
#include "value/cell.h"
#include "value/decimal.h"
#include "value/units.h"

/* In the order of `auto`. The first three are all numbers, and one number may come as any of them:
 * 1.5 is 15 tenths, 1.50 is 150 hundredths, and with twenty more zeros it is a VALUE_DECIMAL. */
typedef enum {
  VALUE_FIXED,   /* units / 10^scale: an INTEGER, or text whose digits fit in `units` */
  VALUE_DECIMAL, /* any other number in text: `digits` is `size` bytes that decimal_parse reads */
  VALUE_REAL,    /* a REAL, or text such as inf */
  VALUE_TIME,    /* since 1970-01-01 00:00 UTC; a clock alone is on that day */
  VALUE_TEXT,    /* this and the next have their bytes in the cell */
  VALUE_BLOB,
  VALUE_EMPTY /* NULL or empty text */
} ValueType;

typedef struct {
  union {
    int64_t units, seconds;
    const uint8_t *digits;
    double real;
  };
  uint64_t detail; /* the type in the low bits, and above them the scale, size or attoseconds */
} Value;

enum { VALUE_TYPE_BITS = 4, VALUE_SCALE_MAX = 18 };

#define ATTOSECONDS_A_SECOND UINT64_C(1000000000000000000)

ALWAYS_INLINE ValueType value_type(const Value *value) {
  return (ValueType)(value->detail & ((1U << VALUE_TYPE_BITS) - 1));
}

ALWAYS_INLINE bool value_is_number(const Value *value) { return value_type(value) <= VALUE_REAL; }

ALWAYS_INLINE unsigned value_scale(const Value *value) {
  return (unsigned)(value->detail >> VALUE_TYPE_BITS);
}

ALWAYS_INLINE size_t value_size(const Value *value) {
  return (size_t)(value->detail >> VALUE_TYPE_BITS);
}

/* What comes after `seconds`, also if that is negative. Less than ATTOSECONDS_A_SECOND. */
ALWAYS_INLINE uint64_t value_attoseconds(const Value *value) {
  return value->detail >> VALUE_TYPE_BITS;
}

ALWAYS_INLINE Value fixed_value(int64_t units, unsigned scale) {
  return (Value){.units = units, .detail = (uint64_t)scale << VALUE_TYPE_BITS | VALUE_FIXED};
}

ALWAYS_INLINE Value decimal_value(const uint8_t *digits, size_t size) {
  return (Value){.digits = digits, .detail = (uint64_t)size << VALUE_TYPE_BITS | VALUE_DECIMAL};
}

ALWAYS_INLINE Value real_value(double real) { return (Value){.real = real, .detail = VALUE_REAL}; }

ALWAYS_INLINE Value time_value(int64_t seconds, uint64_t attoseconds) {
  return (Value){.seconds = seconds, .detail = attoseconds << VALUE_TYPE_BITS | VALUE_TIME};
}

/* For VALUE_TEXT, VALUE_BLOB and VALUE_EMPTY. */
ALWAYS_INLINE Value bare_value(ValueType type) { return (Value){.detail = type}; }

ALWAYS_INLINE bool has_text(const Cell *cell) { return cell->type == CELL_TEXT && cell->size; }

/* The value of any other cell. */
ALWAYS_INLINE Value value_without_text(const Cell *cell) {
  if (cell->type == CELL_INTEGER) return fixed_value(cell->integer, 0);
  if (cell->type == CELL_REAL) return real_value(cell->real);
  if (cell->type == CELL_JSON) return bare_value(VALUE_TEXT); /* no convention applies to it */
  return bare_value(cell->type == CELL_BLOB ? VALUE_BLOB : VALUE_EMPTY);
}

/* Reads one cell, and returns its clues. A VALUE_DECIMAL borrows from the cell or from `digits`.
 * Needs no slack after the cell. */
enum { VALUE_DIGITS_MAX = 96 };
Clues read_value(const Cell *cell, Convention convention, uint8_t digits[VALUE_DIGITS_MAX],
                 Value *value);

/* What read_values found in one call. */
typedef struct {
  Clues clues;    /* of all the cells */
  unsigned types; /* 1 << type, for each ValueType that occurs */
} ColumnReading;

/* The same for a column of cells that have SLACK, and many times faster for the usual spellings.
 * `digits` holds what long numbers borrow. False only if that cannot grow. */
bool read_values(Context *context, const Cell *cells, size_t cell_count, Convention convention,
                 Arena *digits, Value *values, ColumnReading *reading);

/* True if every cell is NULL, a stored number, a BLOB, text that is no number or time, or a number
 * that decimal_parse reads rightly; such cells sort with no Values at all. The cells have SLACK.
 * It may say false of a plain column, but seldom. Sets `*clues` if true. */
bool column_is_plain(const Cell *cells, size_t cell_count, Convention convention, Clues *clues);

/* Ascending `auto` order of two numbers, exactly, or of two times. A number is before a time. */
int compare_values(const Value *a, const Value *b);

/* Every digit of a finite number, or of a time's Unix seconds. The result borrows from `digits` or
 * from the value. */
Decimal value_as_decimal(const Value *value, uint8_t digits[REAL_DIGITS_MAX]);

/* The nearest double to a number, or to a time's Unix seconds. */
double value_as_real(const Value *value);

/* A number, or a time's Unix seconds, as a NUMERIC column would hold it: an INTEGER if it or its
 * nearest double is whole and fits, else that double. A VALUE_REAL stays REAL. Others are NULL. */
Cell value_as_cell(const Value *value);

/* Whether text is blank, or a mark for a missing value: NA, n/a, NaN, null, -, #DIV/0! ... */
bool is_missing_mark(const Cell *cell);
