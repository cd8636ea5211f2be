/* Reads four ISO 8601 timestamps at once, for column.c, in the vectors of column_short.h.
 *
 * A program writes all its timestamps in one shape, such as 2024-03-14T09:05:30.250+01:00. The
 * first cell of a run gives that shape, so in the others every field is at a known place. */
#pragma once

#include "value/column_short.h"
#include "value/column_times.h"

enum { STAMP_FRACTION_AT = sizeof "2024-03-14T09:05:30." - 1, STAMP_FRACTION_MAX = 9 };

/* The eight-byte pieces of a timestamp: 2024-03-, 14T09:05, :30.2, the fraction's other digits, and
 * the last eight bytes. */
typedef enum {
  PIECE_MONTH,
  PIECE_MINUTE,
  PIECE_SECOND,
  PIECE_FRACTION,
  PIECE_END,
  PIECE_COUNT
} StampPiece;

typedef struct {
  uint32_t size, fraction_size;
  bool has_offset;
  size_t starts[PIECE_COUNT];
  uint64_t texts[PIECE_COUNT];  /* with 0 for each digit */
  uint64_t masks[PIECE_COUNT];  /* the bytes that belong to the piece */
  uint64_t limits[PIECE_COUNT]; /* the most by which each may differ from that text */
} StampShape;

/* Only the bytes from `first` up to `end` of the shape's text belong to the piece. */
static void cut_stamp_piece(StampShape *shape, const char *text, StampPiece piece, size_t start,
                            size_t first, size_t end) {
  shape->starts[piece] = start;
  for (size_t at = first; at < lesser(end, start + 8); at++) {
    size_t shift = 8 * (at - start);
    uint64_t limit = is_digit(text[at]) ? (uint64_t)text[at] - '0' : 0;
    shape->texts[piece] |= (uint64_t)(is_digit(text[at]) ? '0' : text[at]) << shift;
    shape->masks[piece] |= UINT64_C(0xFF) << shift;
    shape->limits[piece] |= (text[at] == '+' ? '+' ^ '-' : limit) << shift;
  }
}

/* False unless the cell could have seconds, and then a fraction, a Z or an offset with a colon. */
static bool learn_stamp_shape(const Cell *cell, StampShape *shape) {
  const uint8_t *at = cell->bytes;
  size_t size = cell->size, end = STAMP_FRACTION_AT - 1;
  if (cell->type != CELL_TEXT || size < end || !HAS_SHAPE(at, "0000-00-00")) return false;
  *shape = (StampShape){.size = cell->size, .has_offset = size >= end + 6 && is_sign(at[size - 6])};
  const char *zone = shape->has_offset ? "+29:59" : at[size - 1] == 'Z' ? "Z" : "";
  if (size - strlen(zone) > STAMP_FRACTION_AT) {
    end = size - strlen(zone);
    shape->fraction_size = (uint32_t)(end - STAMP_FRACTION_AT);
  }
  if (end + strlen(zone) != size || shape->fraction_size > STAMP_FRACTION_MAX) return false;

  /* Each digit here is the largest that may stand in its place. */
  char text[] = "9999-19-39T29:59:59.999999999+29:59";
  if (at[10] == ' ') text[10] = ' ';
  memcpy(text + end, zone, strlen(zone) + 1);
  cut_stamp_piece(shape, text, PIECE_MONTH, 0, 0, end);
  cut_stamp_piece(shape, text, PIECE_MINUTE, 8, 8, end);
  cut_stamp_piece(shape, text, PIECE_SECOND, 16, 16, lesser(end, STAMP_FRACTION_AT + 1));
  cut_stamp_piece(shape, text, PIECE_FRACTION, end - 8, STAMP_FRACTION_AT + 1, end);
  cut_stamp_piece(shape, text, PIECE_END, size - 8, end, size);
  return true;
}

/* Sets `*digits` to how the four cells differ from the shape's text, which is by their digits. */
ALWAYS_INLINE void load_stamp_piece(const Cell *cells, const StampShape *shape, StampPiece piece,
                                    Words *digits, Words *bad) {
  size_t start = shape->starts[piece];
  Words text = {load64(cells[0].bytes + start), load64(cells[1].bytes + start),
                load64(cells[2].bytes + start), load64(cells[3].bytes + start)};
  *digits = (text ^ shape->texts[piece]) & shape->masks[piece];
  *bad |= (Words)((Bytes32)*digits > (Bytes32)((Words){0} + shape->limits[piece]));
}

/* The two digits that start at that byte of each word. The upper half of each word is left 0, so
 * that the arithmetic can be done in 32 bits. */
#define STAMP_FIELD(digits, byte) ((Halves)((((digits)*10 + ((digits) >> 8)) >> 8 * (byte)) & 0xFF))

/* As seconds_at_midnight, with sums in place of its tables. 29 February is left to that. */
ALWAYS_INLINE void find_four_midnights(const Words *year_and_month, const Words *days,
                                       Words *seconds, Words *bad) {
  Halves year = STAMP_FIELD(*year_and_month, 0) * 100 + STAMP_FIELD(*year_and_month, 2);
  Halves month = STAMP_FIELD(*year_and_month, 5), day = STAMP_FIELD(*days, 0);
  Halves month_size = 30 + ((month ^ month >> 3) & 1) - ((Halves)(month == 2) & 2);
  *bad |= (Words)((month - 1 >= MONTHS_A_YEAR) | (day - 1 >= month_size)) & UINT32_MAX;

  Halves early = (Halves)(month < 3) & 1;
  year += 400 - early;
  Halves centuries = year * 5243 >> 19, since_march = (979 * (month + 12 * early - 3) + 15) >> 5;
  Halves count = year * 365 + year / 4 - centuries + centuries / 4 + since_march + day;
  /* A day is 675 times 128 seconds, and only the second factor needs 64 bits. */
  *seconds = (((Words)(count * 675) & UINT32_MAX) << 7) - UINT64_C(86400) * DAYS_BEFORE_1970;
}

/* False unless all four have the shape, and are times. */
ALWAYS_INLINE bool read_four_stamps(const Cell *cells, const StampShape *shape, Value *values) {
  for (size_t i = 0; i < WORD_LANES; i++)
    if (cells[i].size != shape->size || cells[i].type != CELL_TEXT) return false;
  Words bad = {0}, month, minute, second, end, seconds, attoseconds = {0};
  load_stamp_piece(cells, shape, PIECE_MONTH, &month, &bad);
  load_stamp_piece(cells, shape, PIECE_MINUTE, &minute, &bad);
  load_stamp_piece(cells, shape, PIECE_SECOND, &second, &bad);
  load_stamp_piece(cells, shape, PIECE_END, &end, &bad);
  find_four_midnights(&month, &minute, &seconds, &bad);
  Halves hours = STAMP_FIELD(minute, 3);
  bad |= (Words)(hours >= HOURS_A_DAY);
  seconds += (Words)((hours * 60 + STAMP_FIELD(minute, 6)) * 60 + STAMP_FIELD(second, 1));

  if (shape->has_offset) {
    Words sign = end >> 16 & 0xFF, west = (Words)(sign == ('+' ^ '-'));
    Halves offset_hours = STAMP_FIELD(end, 3);
    bad |= (sign & ~west) | (Words)(offset_hours >= HOURS_A_DAY);
    seconds -= ((Words)((offset_hours * 60 + STAMP_FIELD(end, 6)) * 60) ^ west) - west;
  }
  if (shape->fraction_size) {
    Words digits, rest;
    load_stamp_piece(cells, shape, PIECE_FRACTION, &digits, &bad);
    join_eight_digits(&digits, &rest);
    uint32_t tenth = (uint32_t)powers_of_ten[shape->fraction_size - 1];
    Words fraction = (Words)((Halves)(second >> 32) * tenth) + rest;
    attoseconds = fraction * powers_of_ten[FRACTION_DIGITS_MAX - shape->fraction_size];
  }
  store_four_values(values, VALUE_TIME, &seconds, &attoseconds);
  bad = (Words)(bad != 0);
  return !any_lane_set(&bad);
}
