/* Quick readers of the usual times, for column.c. Each reads one cell that has text and slack. It
 * returns false for any spelling but its own, and otherwise just what read_value would.
 *
 * They look past the end of the cell without checking, which is safe because a reading counts only
 * if it stops just at that end. */
#pragma once

#include "value/calendar.h"
#include "value/column_digits.h"

/* Whether the text starts with the shape, a literal in which 0 stands for any digit. */
#define HAS_SHAPE(at, shape) has_shape(at, (Bytes16)(ShapeText){shape}.lanes, sizeof(shape) - 1)

typedef union {
  char text[16];
  Bytes16 lanes;
} ShapeText;

ALWAYS_INLINE bool has_shape(const uint8_t *at, Bytes16 shape, size_t size) {
  Bytes16 leeway = (Bytes16)(shape == '0') & 9;
  return (lane_bits((Bytes16)(load16(at) - shape > leeway)) & low_bits(size)) == 0;
}

ALWAYS_INLINE unsigned four_digits(const uint8_t *at) {
  return two_digits(at) * 100 + two_digits(at + 2);
}

/* Where two of the next eight bytes are digits, their value is in the place of the first. */
ALWAYS_INLINE uint64_t digit_pairs(const uint8_t *at) {
  uint64_t digits = load64(at) & UINT64_C(0x0F0F0F0F0F0F0F0F);
  return digits * 10 + (digits >> 8);
}

/* Moves past one digit or two, without a branch on which. */
ALWAYS_INLINE bool pass_small_figure(const uint8_t **at, unsigned *value) {
  unsigned first = (*at)[0] - (unsigned)'0', second = (*at)[1] - (unsigned)'0';
  bool two = second < 10;
  *value = first + ((first * 9 + second) & -(unsigned)two);
  *at += 1 + two;
  return first < 10;
}

/* ---- Clocks */

ALWAYS_INLINE bool read_usual_offset(const uint8_t *at, size_t size, Clock *clock) {
  if (!is_sign(at[0]) || !HAS_SHAPE(at + 1, "00")) return false;
  unsigned hours = two_digits(at + 1), minutes = 0;
  if (size == 6 && HAS_SHAPE(at + 3, ":00"))
    minutes = two_digits(at + 4);
  else if (size == 5 && HAS_SHAPE(at + 3, "00"))
    minutes = two_digits(at + 3);
  else if (size != 3)
    return false;
  clock->offset = (int)(hours * 60 + minutes) * 60 * sign_of(at[0]);
  clock->has_zone = true;
  return hours < HOURS_A_DAY && minutes < 60;
}

/* Z, an offset, AM, PM, UTC or GMT, perhaps after a space. */
ALWAYS_INLINE bool read_usual_clock_end(const uint8_t *at, const uint8_t *end, Clock *clock) {
  if (*at == ' ') at++;
  size_t size = (size_t)(end - at);
  if (size == 2) {
    uint8_t letter = at[0] | 0x20;
    clock->half_day = (HalfDay)(HALF_DAY_AM + (letter == 'p'));
    return ((letter == 'a') | (letter == 'p')) & ((at[1] | 0x20) == 'm');
  }
  clock->has_zone = true;
  if (size == 1) return *at == 'Z';
  if (size == 3 && (HAS_SHAPE(at, "UTC") || HAS_SHAPE(at, "GMT"))) return true;
  return read_usual_offset(at, size, clock);
}

/* 9:05 or 09:05:30. If the caller expects the latter, the places of its digits need not wait. */
ALWAYS_INLINE bool pass_clock_face(const uint8_t **at, const uint8_t *end, bool padded,
                                   Clock *clock) {
  const uint8_t *start = *at;
  if (padded && LIKELY(end - start >= 8 && HAS_SHAPE(start, "00:00:00"))) {
    uint64_t pairs = digit_pairs(start);
    clock->hours = pairs & 0xFF;
    clock->minutes = pairs >> 24 & 0xFF;
    clock->seconds = pairs >> 48 & 0xFF;
    clock->has_two_digit_hour = clock->has_seconds = true;
    *at += 8;
    return true;
  }
  if (!pass_small_figure(at, &clock->hours) || !HAS_SHAPE(*at, ":00")) return false;
  clock->has_two_digit_hour = *at - start == 2;
  clock->minutes = two_digits(*at + 1);
  *at += 3;
  if (*at < end && HAS_SHAPE(*at, ":00")) {
    clock->has_seconds = true;
    clock->seconds = two_digits(*at + 1);
    *at += 3;
  }
  return true;
}

/* All the rest of the cell, as a clock and what may follow it. */
ALWAYS_INLINE bool read_usual_clock(const uint8_t *at, const uint8_t *end, bool padded,
                                    Clock *clock) {
  *clock = (Clock){0};
  if (!pass_clock_face(&at, end, padded, clock)) return false;
  if (at < end && (*at == '.' || *at == ',')) {
    at++;
    size_t size = lesser(first_clear(digit_lanes(load16(at))), (size_t)(end - at));
    if (size == 0) return false;
    clock->has_fraction = true;
    clock->fraction = value_of_digits(at, size) * powers_of_ten[FRACTION_DIGITS_MAX - size];
    at += size;
  }
  return at == end || (at < end && read_usual_clock_end(at, end, clock));
}

/* What follows a date that exists: nothing, or one byte and a clock. */
ALWAYS_INLINE bool read_rest_of_time(const uint8_t *at, const uint8_t *end, bool padded,
                                     CalendarDate date, Value *value) {
  if (at == end) {
    *value = time_value(seconds_at_midnight(date), 0);
    return true;
  }
  Clock clock;
  if (at > end || !((*at == 'T') | (*at == ' ') | (*at == ':'))) return false;
  return read_usual_clock(at + 1, end, padded, &clock) && time_on_date(&clock, date, value);
}

ALWAYS_INLINE bool read_lone_clock_cell(const Cell *cell, Convention convention, Value *value,
                                        Clues *clues) {
  Clock clock;
  if (!read_usual_clock(cell->bytes, cell->bytes + cell->size, false, &clock)) return false;
  if (clock.has_zone && !clock.has_seconds) return false; /* perhaps the span 09:00-17:00 */
  return time_of_lone_clock(&clock, convention, value, clues);
}

/* ---- Dates */

ALWAYS_INLINE bool is_figure_gap(uint8_t byte) { return byte >= '-' && byte <= '/'; }

/* 2024-03-14, or 2024/3/14. */
ALWAYS_INLINE bool read_year_first_cell(const Cell *cell, Value *value) {
  const uint8_t *at = cell->bytes;
  CalendarDate date = {.year = four_digits(at)};
  if (LIKELY(HAS_SHAPE(at, "0000-00-00"))) {
    date.month = two_digits(at + 5);
    date.day = two_digits(at + 8);
    at += 10;
  } else {
    if (!HAS_SHAPE(at, "0000/")) return false;
    at += 5;
    if (!pass_small_figure(&at, &date.month) || *at++ != '/') return false;
    if (!pass_small_figure(&at, &date.day)) return false;
  }
  return date_exists(date) && read_rest_of_time(at, cell->bytes + cell->size, true, date, value);
}

/* Returns the count of its digits, which is 2 or 4, or else 0. */
ALWAYS_INLINE size_t pass_year(const uint8_t **at, const uint8_t *end, unsigned *year) {
  if (end - *at >= 4 && HAS_SHAPE(*at, "0000")) {
    *year = four_digits(*at);
    *at += 4;
    return 4;
  }
  if (!HAS_SHAPE(*at, "00")) return 0;
  *year = full_year(two_digits(*at), 2);
  *at += 2;
  return 2;
}

/* 3/14/2024, 14.03.2024 or 3/14/24. */
ALWAYS_INLINE bool read_year_last_cell(const Cell *cell, Convention convention, Value *value,
                                       Clues *clues) {
  const uint8_t *at = cell->bytes, *end = at + cell->size;
  unsigned first, second, year;
  if (!pass_small_figure(&at, &first)) return false;
  uint8_t gap = *at++;
  if (!is_figure_gap(gap) || !pass_small_figure(&at, &second) || *at++ != gap) return false;
  size_t year_digits = pass_year(&at, end, &year);
  if (year_digits == 0) return false;
  if (year_digits == 2) {
    /* Other short dates may be versions, or start with the year. */
    bool usual = gap == '/' || (gap == '.' && at - cell->bytes == sizeof "14.03.24" - 1);
    if (!usual || convention.dates == DATES_YMD) return false;
  }
  CalendarDate date;
  if (!order_day_and_month(first, second, year, gap, convention, &date, clues)) return false;
  if (year_digits == 2 && is_digit(cell->bytes[1]))
    allow_year_first(first, second, year % 100, gap, convention, &date, clues);
  return read_rest_of_time(at, end, false, date, value);
}

/* Moves past the first three or more letters of one of the names. Returns its number, or 0. */
ALWAYS_INLINE unsigned pass_calendar_name(const uint8_t **at, const CalendarName *names,
                                          unsigned name_count) {
  Bytes16 word = load16(*at) | 0x20;
  size_t size = first_clear(letter_lanes(word));
  uint32_t start = (load32(*at) | 0x202020) & 0xFFFFFF;
  unsigned number = 0;
#pragma GCC unroll 12
  for (unsigned i = 0; i < name_count; i++)
    number |= (i + 1) & -(unsigned)((load32(names[i]) & 0xFFFFFF) == start);
  if (!number || size < 3 || first_clear((Bytes16)(word == load16(names[number - 1]))) < size)
    return 0;
  *at += size;
  return number;
}

/* With an English month: 14-Mar-24, March 14, 2024, Thu, 14 Mar 2024 or [14/Mar/2024:09:05 +0100].
 */
ALWAYS_INLINE bool read_named_month_cell(const Cell *cell, Convention convention, Value *value) {
  const uint8_t *at = cell->bytes, *end = at + cell->size;
  if (cell->size > TIDY_SIZE_MAX) return false;
  if (*at == '[' && end[-1] == ']') {
    at++;
    end--;
  }
  if (!is_digit(*at) && pass_calendar_name(&at, weekday_names, DAYS_A_WEEK)) {
    at += *at == ',';
    if (*at++ != ' ') return false;
  }
  CalendarDate date;
  if (is_digit(*at)) {
    pass_small_figure(&at, &date.day);
    uint8_t gap = *at++;
    if (gap != ' ' && !is_figure_gap(gap)) return false;
    date.month = pass_calendar_name(&at, month_names[0], MONTHS_A_YEAR);
    if (*at++ != gap) return false;
  } else {
    date.month = pass_calendar_name(&at, month_names[0], MONTHS_A_YEAR);
    if (*at++ != ' ' || !pass_small_figure(&at, &date.day)) return false;
    at += *at == ',';
    if (*at++ != ' ') return false;
  }
  size_t year_digits = pass_year(&at, end, &date.year);
  if (year_digits == 0) return false;
  /* Two digits may be a day under dates=ymd, or the hour of Mar 14 09:05:30. */
  if (year_digits == 2 && (convention.dates == DATES_YMD || (at < end && *at == ':'))) return false;
  return date_exists(date) && read_rest_of_time(at, end, true, date, value);
}
