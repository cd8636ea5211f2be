/* Dates and clocks as people and programs write them.
 *
 * A date is two or three fields, each figures or a month's name, with gaps between them. The fields
 * are found first, and their shapes then say which is the year, the month and the day. A clock may
 * stand alone, after a date, before it, or before its year:
 *
 *   9:05 PM    14-Mar-24 21:05    21:05 3/14/2024    Thu Mar 14 21:05:00 UTC 2024 */
#include "value/time.h"

#include "value/clock.h"

enum { YEAR_UNSTATED = 2000 }; /* one that has a 29 February */

typedef struct {
  unsigned value;
  unsigned digit_count; /* 0 for a month's name */
  bool english;         /* of a name */
} TimeField;

static void take_any_text(const uint8_t **at, const char *const *words, size_t word_count) {
  for (size_t i = 0; i < word_count && !take_text(at, words[i]); i++) continue;
}

/* ---- The fields of a date */

typedef struct {
  TimeField fields[3];
  size_t field_count;
  uint8_t gaps[2]; /* the first byte of what follows each of the first two fields */
} DateText;

static bool is_month_name(TimeField field) { return field.digit_count == 0; }
static bool is_whole_year(TimeField field) { return field.digit_count == 4; }

static bool take_date_part(const uint8_t **at, TimeField *field) {
  static const char *const ordinals[] = {"st", "nd", "rd", "th"};
  *field = (TimeField){.digit_count = (unsigned)count_figures(*at)};
  if (is_month_name(*field)) return take_month(at, &field->value, &field->english);
  if (field->digit_count > 4) return false;
  field->value = read_figures(at, field->digit_count);
  if (is_letter(**at)) take_any_text(at, ordinals, COUNT_OF(ordinals));
  return true;
}

/* Moves past what parts two fields, and returns its first byte, or 0 if there is nothing. */
static uint8_t take_gap(const uint8_t **at) {
  static const char *const units[] = {"年", "月", "년", "월"};
  static const char *const fillers[] = {"de ", "of ", "at ", "à ", "um ", "@ ", "'"};
  const uint8_t *start = *at;
  if (**at == '/' || **at == '-' || **at == '.')
    ++*at;
  else if (**at >= 0x80)
    take_any_text(at, units, COUNT_OF(units));
  take_byte(at, ',');
  pass_spaces(at);
  if (!is_digit(**at)) take_any_text(at, fillers, COUNT_OF(fillers));
  return *at == start ? 0 : *start;
}

static bool is_spaced_gap(uint8_t gap) { return gap == ' ' || gap == ','; }
static bool is_chinese_gap(uint8_t gap) { return gap >= 0x80; }

static bool starts_with_clock(const uint8_t *at) {
  size_t digit_count = count_figures(at);
  return digit_count - 1 < 2 && at[digit_count] == ':';
}

/* A date stops after two fields at the end of the text, or where a clock follows a space. */
static bool take_date_text(const uint8_t **at, DateText *date) {
  if (take_weekday(at)) take_gap(at);
  if (!take_date_part(at, &date->fields[0])) return false;
  date->gaps[0] = take_gap(at);
  if (!date->gaps[0] || !take_date_part(at, &date->fields[1])) return false;
  date->gaps[1] = take_gap(at);
  date->field_count = 2;
  if (!**at || (is_spaced_gap(date->gaps[1]) && starts_with_clock(*at))) return true;
  if (!date->gaps[1] || !take_date_part(at, &date->fields[2])) return false;
  date->field_count = 3;
  /* Korean and Hungarian dates end in a dot. */
  if (!take_text(at, "日") && !take_text(at, "일") && date->gaps[0] == '.' &&
      is_whole_year(date->fields[0]))
    take_byte(at, '.');
  return true;
}

/* ---- Which field is which */

static const TimeField first_of_month = {.value = 1, .digit_count = 1};
static const TimeField year_unstated = {.value = YEAR_UNSTATED, .digit_count = 4};

static bool make_date(TimeField year, TimeField month, TimeField day, CalendarDate *date) {
  if (year.digit_count != 2 && !is_whole_year(year)) return false;
  if (month.digit_count > 2 || is_month_name(day) || day.digit_count > 2) return false;
  *date = (CalendarDate){full_year(year.value, year.digit_count), month.value, day.value};
  return date_exists(*date);
}

/* Mar-24 ends in a day if the order is MDY, and otherwise in a year. */
static bool arrange_month_and_figures(TimeField month, TimeField figures, DateOrder order,
                                      CalendarDate *date, Clues *clues) {
  CalendarDate with_day, with_year;
  bool day = make_date(year_unstated, month, figures, &with_day);
  bool year = make_date(figures, month, first_of_month, &with_year);
  if (!day && !year) return false;
  *clues = CLUE_NOT_YMD;
  if (!day) *clues |= CLUE_NOT_MDY;
  if (!year) *clues |= CLUE_NOT_DMY | CLUE_NO_YEAR;
  if (day && year) *clues |= CLUE_DOUBTFUL_MONTH;
  *date = day && (!year || order == DATES_MDY) ? with_day : with_year;
  return true;
}

/* 2024-03 is a month, and 2023-24 a span that starts with its first year. Either way 2011-12 falls
 * in 2011, so a column of spans keeps its order. Other such pairs are more likely codes. */
static bool arrange_year_and_dash(TimeField year, TimeField rest, CalendarDate *date) {
  if (!is_whole_year(year) || year.value < 1800 || year.value > 2199 || rest.digit_count != 2)
    return false;
  if (make_date(year, rest, first_of_month, date)) return true;
  *date = (CalendarDate){year.value, 1, 1};
  return rest.value == (year.value + 1) % 100;
}

/* March 2024, 3/2024 and 2024/3 stand for the month's first day. 3/14 may be a score, so it is
 * text. So are Set 10 and Gen 12: only English goes without a year. */
static bool arrange_two_fields(const DateText *text, DateOrder order, CalendarDate *date,
                               Clues *clues) {
  TimeField first = text->fields[0], second = text->fields[1];
  bool named = is_month_name(first) || is_month_name(second);
  if (!named && text->gaps[0] == '-')
    return !text->gaps[1] && arrange_year_and_dash(first, second, date);
  if (!named && text->gaps[0] != '/' && !is_chinese_gap(text->gaps[0])) return false;
  if (is_whole_year(second)) return make_date(second, first, first_of_month, date);
  if (is_whole_year(first)) return make_date(first, second, first_of_month, date);
  if (first.english) return arrange_month_and_figures(first, second, order, date, clues);
  *clues = CLUE_NO_YEAR;
  return second.english && make_date(year_unstated, second, first, date);
}

static bool dates_are_given_as(Convention convention, DateOrder order) {
  return convention.dates_given && convention.dates == order;
}

/* Three figures of which the first is no whole year. A short year is first only where dates= says
 * so, where nothing else fits, or where the column leaves it in doubt. */
static bool arrange_figures(const DateText *text, Convention convention, CalendarDate *date,
                            Clues *clues) {
  TimeField first = text->fields[0], second = text->fields[1], third = text->fields[2];
  uint8_t gap = text->gaps[0];
  CalendarDate year_first;
  bool ymd = make_date(first, second, third, &year_first);
  if (ymd && dates_are_given_as(convention, DATES_YMD)) {
    *date = year_first;
    return true;
  }
  if (first.digit_count > 2 || second.digit_count > 2) return false;
  if (gap == '.' && !convention.dates_given && !is_whole_year(third) &&
      first.digit_count + second.digit_count < 4)
    return false; /* a version, such as 1.2.10 */

  bool has_last_year = third.digit_count == 2 || is_whole_year(third);
  unsigned year = full_year(third.value, third.digit_count);
  bool year_last = has_last_year && order_day_and_month(first.value, second.value, year, gap,
                                                        convention, date, clues);
  if (year_last && ymd)
    allow_year_first(first.value, second.value, third.value, gap, convention, date, clues);
  /* 30/02/24 is more likely a mistake than in 2030. */
  bool may_be_slashed_day = gap == '/' && has_last_year && first.value - 1 < 31;
  if (year_last || !ymd || gap == '.' || may_be_slashed_day) return year_last;
  *clues = CLUE_NOT_MDY | CLUE_NOT_DMY;
  *date = year_first;
  return true;
}

static bool arrange_date_text(const DateText *text, Convention convention, CalendarDate *date,
                              Clues *clues) {
  if (text->field_count == 2) return arrange_two_fields(text, convention.dates, date, clues);
  TimeField first = text->fields[0], second = text->fields[1], third = text->fields[2];
  if (is_month_name(first)) return make_date(third, first, second, date);
  if (is_month_name(second)) {
    bool year_first = is_whole_year(first) ||
                      (dates_are_given_as(convention, DATES_YMD) && !is_whole_year(third));
    return year_first ? make_date(first, second, third, date)
                      : make_date(third, second, first, date);
  }
  if (is_chinese_gap(text->gaps[0])) return make_date(first, second, third, date);
  if (is_spaced_gap(text->gaps[0]) || text->gaps[0] != text->gaps[1]) return false;
  if (is_whole_year(first)) return make_date(first, second, third, date);
  return arrange_figures(text, convention, date, clues);
}

/* ---- Whole cells */

/* Mail and JavaScript end with the zone's name in brackets, and Java with it in square ones. */
static bool ends_after_remark(const uint8_t *at) {
  if (!*at) return true;
  pass_spaces(&at);
  if ((*at != '(' && *at != '[') || !is_letter(at[1])) return false;
  const char *close = strchr((const char *)at, *at == '(' ? ')' : ']');
  return close && !close[1];
}

/* What follows a whole date. */
static bool read_clock_after_date(const uint8_t *at, CalendarDate date, Value *value,
                                  Clues *clues) {
  Clock clock = {0};
  if (!*at) return time_on_date(&clock, date, value);
  if (take_text(&at, "t")) {
    if (!take_clock_face(&at, ':', &clock) && !take_basic_clock_face(&at, &clock)) return false;
  } else {
    if (!take_byte(&at, ':') && !take_gap(&at)) return false;
    take_text(&at, "- ");
    /* Oracle, and people in Finland and Denmark, write 09.05.30. */
    if (!take_clock_face(&at, ':', &clock) && !take_clock_face(&at, '.', &clock)) return false;
    if (!take_text(&at, " uhr")) take_text(&at, " hrs");
  }
  take_clock_zone(&at, &clock);
  *clues |= clue_of_unknown_zone(clock.unknown_zone);
  bool ended = clock.has_zone ? ends_after_remark(at) : !*at;
  return ended && time_on_date(&clock, date, value);
}

/* What follows the month and day of syslog, which has no year, or of asctime, which ends in one. */
static bool read_clock_and_year(const uint8_t *at, const DateText *text, Convention convention,
                                Value *value, Clues *clues) {
  Clock clock;
  if (!take_clock_face(&at, ':', &clock)) return false;
  take_clock_zone(&at, &clock);
  TimeField year = year_unstated;
  bool has_year = take_byte(&at, ' ');
  if (has_year && !take_run(&at, 4, 4, &year.value)) return false;
  bool month_first = is_month_name(text->fields[0]);
  TimeField month = text->fields[!month_first], day = text->fields[month_first];
  CalendarDate date;
  if (*at || !month.english || !make_date(year, month, day, &date)) return false;
  enum { FEBRUARY = 2, OCTOBER = 10 };
  Clues season = date.month <= FEBRUARY ? CLUE_EARLY_MONTH : CLUE_MIDDLE_MONTH;
  if (date.month >= OCTOBER) season = CLUE_LATE_MONTH;
  *clues = clue_of_unknown_zone(clock.unknown_zone);
  if (!has_year) *clues |= CLUE_NO_YEAR | season;
  if (*clues & CLUE_LATE_MONTH && convention.year_turns) date.year--;
  return time_on_date(&clock, date, value);
}

/* 20240314T090530Z. Without the T it would be a number. */
static bool read_basic_time(const uint8_t *at, Value *value, Clues *clues) {
  CalendarDate date;
  date.year = read_figures(&at, 4);
  date.month = read_figures(&at, 2);
  date.day = read_figures(&at, 2);
  return *at == 'T' && date_exists(date) && read_clock_after_date(at, date, value, clues);
}

/* 14MAR2024 or 14mar24, as SAS and Stata write dates. */
static bool take_gapless_date(const uint8_t **at, CalendarDate *date) {
  const uint8_t *rest = *at;
  TimeField day, month, year;
  if (count_figures(rest) != 2 || !take_date_part(&rest, &day) || rest != *at + 2) return false;
  if (!take_date_part(&rest, &month) || !month.english || rest != *at + 5) return false;
  if (!take_date_part(&rest, &year) || !make_date(year, month, day, date)) return false;
  *at = rest;
  return true;
}

/* 10.11.12.13.14 is no date and clock, as it has nothing but dots and no whole year. */
static bool is_long_version(const DateText *text, const uint8_t *rest) {
  if (*rest != '.' || text->gaps[0] != '.' || is_month_name(text->fields[1])) return false;
  return !is_whole_year(text->fields[2]) && !rest[strspn((const char *)rest, ".0123456789")];
}

static bool read_date_first(const uint8_t *at, Convention convention, Value *value, Clues *clues) {
  DateText text;
  CalendarDate date;
  if (count_figures(at) == 8) return read_basic_time(at, value, clues);
  if (take_gapless_date(&at, &date)) return read_clock_after_date(at, date, value, clues);
  if (!take_date_text(&at, &text)) return false;
  if (text.field_count == 2 && *at) return read_clock_and_year(at, &text, convention, value, clues);
  if (is_long_version(&text, at) || !arrange_date_text(&text, convention, &date, clues))
    return false;
  return read_clock_after_date(at, date, value, clues);
}

static bool read_clock_first(const uint8_t *at, Clock *clock, Convention convention, Value *value,
                             Clues *clues) {
  /* 9:00-17:00 is a span, and 9:00 - 3/14/2024 has no offset either. */
  if (clock->has_seconds || at[*at == ' '] != '-') take_clock_zone(&at, clock);
  if (!*at) return time_of_lone_clock(clock, convention, value, clues);

  DateText text;
  CalendarDate date;
  if (!is_spaced_gap(take_gap(&at))) return false;
  if (!take_text(&at, "- ")) take_text(&at, "on ");
  if (!take_date_text(&at, &text) || *at) return false;
  return arrange_date_text(&text, convention, &date, clues) && time_on_date(clock, date, value);
}

static bool read_unbracketed_time(const uint8_t *text, Convention convention, Value *value,
                                  Clues *clues) {
  Clock clock;
  *clues = 0;
  if (take_clock_face(&text, ':', &clock)) {
    if (!read_clock_first(text, &clock, convention, value, clues)) return false;
    *clues |= clue_of_unknown_zone(clock.unknown_zone);
  } else if (!read_duration(text, convention, value, clues) &&
             !read_date_first(text, convention, value, clues)) {
    return false;
  }
  *clues = with_time_base(*clues);
  return true;
}

bool parse_time(const TidyText *text, Convention convention, Value *value, Clues *clues) {
  if (text->bytes[0] != '[') return read_unbracketed_time(text->bytes, convention, value, clues);
  /* Logs put their times in square brackets. A web log that is split at blanks has the closing one
   * in the next cell, with the zone. */
  TidyText inner = *text;
  uint8_t *last = inner.bytes + strlen((const char *)inner.bytes) - 1;
  if (*last == ']')
    *last = 0;
  else if (last - inner.bytes != sizeof "10/Oct/2000:13:55:36" - 1 || inner.bytes[3] != '/')
    return false;
  return read_unbracketed_time(inner.bytes + 1, convention, value, clues);
}
