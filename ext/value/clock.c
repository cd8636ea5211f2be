#include "value/clock.h"

static bool take_clock_field(const uint8_t **at, uint8_t mark, unsigned *value) {
  const uint8_t *rest = *at;
  if (!take_byte(&rest, mark) || !take_run(&rest, 2, 2, value)) return false;
  *at = rest;
  return true;
}

static void take_clock_fraction(const uint8_t **at, Clock *clock) {
  if ((**at != '.' && **at != ',') || !is_digit((*at)[1])) return;
  clock->has_fraction = true;
  uint64_t unit = ATTOSECONDS_A_SECOND;
  for (++*at; is_digit(**at); ++*at) {
    unit /= 10;
    clock->fraction += (uint64_t)(**at - '0') * unit;
  }
}

/* +01:00, +0100, +01 or +1. */
static bool take_offset(const uint8_t **at, int *offset) {
  if (**at != '+' && **at != '-') return false;
  const uint8_t *rest = *at + 1;
  unsigned hours, minutes = 0;
  if (take_run(&rest, 3, 4, &hours)) {
    minutes = hours % 100;
    hours /= 100;
  } else if (take_run(&rest, 1, 2, &hours)) {
    take_clock_field(&rest, ':', &minutes);
  } else {
    return false;
  }
  if (hours >= HOURS_A_DAY || minutes > 59) return false;
  *offset = (int)(hours * 60 + minutes) * (**at == '-' ? -60 : 60);
  *at = rest;
  return true;
}

void take_clock_zone(const uint8_t **at, Clock *clock) {
  const uint8_t *rest = *at;
  pass_spaces(&rest);
  if (take_byte(&rest, '(')) {
    Clock zoned = *clock;
    zoned.has_zone =
        take_zone_name(&rest, &zoned.offset, &zoned.unknown_zone) && take_byte(&rest, ')');
    if (!zoned.has_zone) return;
    *clock = zoned;
    *at = rest;
    return;
  }
  bool named = take_zone_name(&rest, &clock->offset, &clock->unknown_zone);
  if (named) {
    clock->has_zone = true;
    *at = rest;
    pass_spaces(&rest);
  }
  if (!take_offset(&rest, &clock->offset)) return;
  clock->has_zone = true;
  clock->unknown_zone = 0;
  *at = rest;
  if (!named && take_byte(&rest, ' ') && take_zone_name(&rest, &(int){0}, &(uint8_t){0}))
    *at = rest;
}

bool take_clock_face(const uint8_t **at, uint8_t mark, Clock *clock) {
  const uint8_t *rest = *at;
  *clock = (Clock){0};
  if (take_half_day_word(&rest, &clock->half_day)) pass_spaces(&rest);
  clock->has_two_digit_hour = count_figures(rest) == 2;
  if (!take_run(&rest, 1, 4, &clock->hours)) return false;
  bool has_minutes = take_clock_field(&rest, mark, &clock->minutes);
  if (has_minutes) {
    clock->has_seconds = take_clock_field(&rest, mark, &clock->seconds);
    take_clock_fraction(&rest, clock);
  }
  const uint8_t *word = rest;
  pass_spaces(&word);
  if (!clock->half_day && take_half_day_word(&word, &clock->half_day)) rest = word;
  if (!has_minutes && (!clock->half_day || clock->hours > 12)) return false;
  *at = rest;
  return true;
}

bool take_basic_clock_face(const uint8_t **at, Clock *clock) {
  size_t digit_count = count_figures(*at);
  if (digit_count != 2 && digit_count != 4 && digit_count != 6) return false;
  *clock = (Clock){.has_seconds = digit_count == 6};
  clock->hours = read_figures(at, 2);
  if (digit_count == 2) return true;
  clock->minutes = read_figures(at, 2);
  if (clock->has_seconds) clock->seconds = read_figures(at, 2);
  take_clock_fraction(at, clock);
  return true;
}

bool read_duration(const uint8_t *at, Convention convention, Value *value, Clues *clues) {
  bool negative = take_byte(&at, '-');
  const uint8_t *rest = at;
  unsigned days = 0;
  bool has_days = take_run(&rest, 1, 6, &days) && take_text(&rest, " day");
  if (has_days) {
    take_byte(&rest, 's');
    take_byte(&rest, ',');
    if (!take_byte(&rest, ' ')) return false;
    take_byte(&rest, '+');
    at = rest;
  }
  Clock clock;
  if (!(has_days || negative) || !take_clock_face(&at, ':', &clock) || clock.half_day || *at)
    return false;
  if (has_days) {
    int64_t midnight = (negative ? -1 : 1) * (int64_t)days * HOURS_A_DAY * SECONDS_AN_HOUR;
    return time_of_clock(&clock, midnight, HOURS_A_DAY, value);
  }
  if (!time_of_lone_clock(&clock, convention, value, clues)) return false;
  uint64_t fraction = value_attoseconds(value);
  *value =
      time_value(-value->seconds - (fraction != 0), fraction ? ATTOSECONDS_A_SECOND - fraction : 0);
  return true;
}
