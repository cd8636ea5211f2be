/* What the fields of a date and of a clock mean, once they have been found in the text. The grammar
 * in time.c and the column readers both end here, so they cannot disagree. */
#pragma once

#include "value/value.h"
#include "value/words.h"

enum { SECONDS_AN_HOUR = 3600, HOURS_A_DAY = 24, FRACTION_DIGITS_MAX = 18 };

/* In the Gregorian calendar, also before it was in use. */
typedef struct {
  unsigned year, month, day;
} CalendarDate;

/* A year of two digits is from 1950 to 2049. */
ALWAYS_INLINE unsigned full_year(unsigned year, size_t digit_count) {
  if (digit_count != 2) return year;
  return year + (year < 50 ? 2000 : 1900);
}

ALWAYS_INLINE bool date_exists(CalendarDate date) {
  static const uint8_t month_sizes[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if (date.month - 1 >= MONTHS_A_YEAR) return false;
  if (LIKELY(date.day - 1 < month_sizes[date.month - 1])) return true;
  bool leap_year = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
  return leap_year && date.month == 2 && date.day == 29;
}

enum { DAYS_BEFORE_1970 = 865566 }; /* as the next function counts them */

/* Years are counted from March, which puts the leap day last, and from 400 years before year 0,
 * which keeps them positive. */
ALWAYS_INLINE int64_t seconds_at_midnight(CalendarDate date) {
  static const uint16_t days_since_march[] = {306, 337, 0,   31,  61,  92,
                                              122, 153, 184, 214, 245, 275};
  unsigned year = date.year + 400 - (date.month < 3), centuries = year / 100;
  unsigned days = year * 365 + year / 4 - centuries + centuries / 4;
  days += days_since_march[date.month - 1] + date.day;
  return ((int64_t)days - DAYS_BEFORE_1970) * HOURS_A_DAY * SECONDS_AN_HOUR;
}

/* For a day and a month in either order, with the byte `gap` between them, and then a year. With
 * dots, as in 01.02.2024, the day is first unless dates= or the figures say otherwise. */
ALWAYS_INLINE bool order_day_and_month(unsigned first, unsigned second, unsigned year, uint8_t gap,
                                       Convention convention, CalendarDate *date, Clues *clues) {
  bool mdy = first <= MONTHS_A_YEAR, dmy = second <= MONTHS_A_YEAR;
  if (gap == '.' && !(convention.dates_given && convention.dates == DATES_MDY)) mdy &= !dmy;
  /* The figures are as good as random, so none of this may branch. */
  bool day_first = (!mdy) | (dmy & (convention.dates == DATES_DMY));
  unsigned swap = (first ^ second) & -(unsigned)day_first;
  *date = (CalendarDate){year, first ^ swap, second ^ swap};
  *clues = CLUE_NOT_YMD | !mdy * CLUE_NOT_MDY | !dmy * CLUE_NOT_DMY |
           (mdy & dmy & (first != second)) * CLUE_DOUBTFUL_DATE;
  return date_exists(*date);
}

/* For three figures, the outer ones of two digits, that were read as `*date` with the year last.
 * If they are a date with the year first too, 24-03-14 and 24/03/14 are in doubt. But by custom
 * 05/03/14 and 24.03.14 are not, so that they settle a column of day, month and year. */
ALWAYS_INLINE void allow_year_first(unsigned first, unsigned second, unsigned third, uint8_t gap,
                                    Convention convention, CalendarDate *date, Clues *clues) {
  CalendarDate year_first = {full_year(first, 2), second, third};
  if (!date_exists(year_first)) return;
  bool has_custom = (gap == '.') | ((gap == '/') & (first <= MONTHS_A_YEAR));
  bool differs = (first != third) | (date->month != second);
  *clues &= ~(Clues)CLUE_NOT_YMD;
  *clues |= has_custom ? CLUE_SHORT_YEAR : differs * CLUE_DOUBTFUL_DATE;
  /* A series of the first or last days of months may have more years than days. */
  bool is_month_end = first >= (second == 2 ? 28U : 30U);
  bool may_be_series = (first == 1) | ((second == 1) & (gap == '/')) | is_month_end;
  *clues |= (Clues)1 << (FIRST_FIGURES_AT + first / 4);
  *clues |= (Clues)!may_be_series << (LAST_FIGURES_AT + third / 4);
  if (convention.dates == DATES_YMD) *date = year_first;
}

/* As written: 41:10 has 41 hours here. */
typedef struct {
  unsigned hours, minutes, seconds;
  uint64_t fraction; /* of the last field, times 10^18 */
  int offset;        /* seconds east of Greenwich */
  HalfDay half_day;
  uint8_t unknown_zone; /* as in units.h */
  bool has_two_digit_hour, has_seconds, has_fraction, has_zone;
} Clock;

/* The time that a clock shows on the day that starts at `midnight`. False if there is none. */
ALWAYS_INLINE bool time_of_clock(const Clock *clock, int64_t midnight, unsigned hours_max,
                                 Value *value) {
  unsigned hours = clock->hours;
  if (hours > hours_max || clock->minutes > 59 || clock->seconds > 60) return false;
  if (clock->half_day != HALF_DAY_NONE) {
    unsigned start = (clock->half_day == HALF_DAY_PM) * 12U;
    if (hours > 12 && hours >= start + 12) return false;
    hours = hours % 12 + start;
  }
  int64_t seconds = (hours * 60 + clock->minutes) * 60 + clock->seconds;
  uint64_t attoseconds = clock->fraction;
  if (UNLIKELY(clock->has_fraction && !clock->has_seconds)) {
    /* A fraction of a minute. Sixty times it would overflow, so this counts in larger steps. */
    const uint64_t steps_a_second = ATTOSECONDS_A_SECOND / 10;
    seconds += (int64_t)(clock->fraction * 6 / steps_a_second);
    attoseconds = clock->fraction * 6 % steps_a_second * 10;
  }
  *value = time_value(midnight + seconds - clock->offset, attoseconds);
  return true;
}

ALWAYS_INLINE bool time_on_date(const Clock *clock, CalendarDate date, Value *value) {
  return time_of_clock(clock, seconds_at_midnight(date), HOURS_A_DAY, value);
}

/* A clock with no date is a time of day or a length of time, so it may pass 24:00. Two fields are
 * minutes and seconds if they have a fraction, as in 1:23.456, and are otherwise in doubt. */
ALWAYS_INLINE bool time_of_lone_clock(const Clock *clock, Convention convention, Value *value,
                                      Clues *clues) {
  if (!time_of_clock(clock, 0, UINT16_MAX, value)) return false;
  bool of_day = clock->half_day != HALF_DAY_NONE || clock->has_zone;
  if (clock->has_seconds) {
    of_day |= clock->has_two_digit_hour & (clock->hours < HOURS_A_DAY);
    *clues = CLUE_CLOCK_SECONDS | of_day * CLUE_TIME_OF_DAY;
  } else if (of_day) {
    *clues = CLUE_TIME_OF_DAY;
  } else {
    unsigned pair = clock->hours * 60 + clock->minutes;
    *clues = clock->has_fraction ? CLUE_CLOCK_SECONDS : CLUE_DOUBTFUL_CLOCK;
    *clues |= (pair > HOURS_A_DAY * 60) * CLUE_CLOCK_PAST_DAY;
    if (clock->has_fraction || convention.minutes_first) *value = time_value(pair, clock->fraction);
  }
  return true;
}
