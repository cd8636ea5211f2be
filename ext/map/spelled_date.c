/* Dates and times of day in figures, in any order, or with an English month. */
#include "base/decimal.h"
#include "map/spelled.h"

enum { CENTURY_PIVOT = 50 }; /* a two-digit year is from 1950 to 2049 */

typedef struct {
  unsigned value;
  unsigned digits; /* 0 for a month's name */
} DateField;

typedef struct {
  unsigned year, month, day;
} CivilDate;

typedef struct {
  unsigned seconds;
  CellText fraction; /* its digits */
} ClockTime;

static bool take_figures(CellText *text, DateField *field) {
  *field = (DateField){0};
  for (; text->at < text->end && is_digit(*text->at) && field->digits <= 4; field->digits++)
    field->value = field->value * 10 + (unsigned)(*text->at++ - '0');
  return field->digits >= 1 && field->digits <= 4;
}

/* Reads three or more letters from the start of a name. Returns its place from 1, or 0. */
static unsigned take_name(CellText *text, const char *const *names, unsigned name_count) {
  size_t size = 0;
  while (text->at + size < text->end && is_letter(text->at[size])) size++;
  for (unsigned i = 0; size >= 3 && i < name_count; i++) {
    size_t same = 0;
    while (same < size && lower_letter(text->at[same]) == (uint8_t)names[i][same]) same++;
    if (same < size) continue;
    text->at += size;
    return i + 1;
  }
  return 0;
}

static bool take_date_field(CellText *text, DateField *field) {
  static const char *const months[] = {"january",   "february", "march",    "april",
                                       "may",       "june",     "july",     "august",
                                       "september", "october",  "november", "december"};
  if (!take_figures(text, field))
    return field->digits == 0 && (field->value = take_name(text, months, COUNT_OF(months)));
  if (text->at < text->end && is_letter(*text->at))
    (void)(take_word(text, "st") || take_word(text, "nd") || take_word(text, "rd") ||
           take_word(text, "th"));
  return true;
}

/* Returns the first byte of what parts two fields, or 0. */
static uint8_t take_date_gap(CellText *text) {
  if (text->at == text->end) return 0;
  const uint8_t *start = text->at;
  (void)(take_word(text, "/") || take_word(text, "-") || take_word(text, ".") ||
         take_word(text, "年") || take_word(text, "月"));
  take_word(text, ",");
  while (take_space(text)) continue;
  return text->at == start ? 0 : *start;
}

static void pass_weekday(CellText *text) {
  static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                     "friday", "saturday", "sunday"};
  if (take_name(text, days, COUNT_OF(days))) take_date_gap(text);
}

static bool take_sixtieths(CellText *text, unsigned *value) {
  DateField field;
  if (!take_figures(text, &field) || field.digits != 2 || field.value > 60) return false;
  *value = field.value;
  return true;
}

/* The rest of the text as 9:05, 09:05:30.25 or 9:05 PM. */
static bool read_clock(CellText text, ClockTime *time) {
  DateField hours;
  unsigned minutes = 0, seconds = 0;
  if (!take_figures(&text, &hours) || !take_word(&text, ":") || !take_sixtieths(&text, &minutes) ||
      (take_word(&text, ":") && !take_sixtieths(&text, &seconds)))
    return false;
  bool has_fraction = take_word(&text, ".") || take_word(&text, ",");
  time->fraction.at = text.at;
  while (has_fraction && text.at < text.end && is_digit(*text.at)) text.at++;
  time->fraction.end = text.at;
  take_space(&text);
  bool afternoon = take_word(&text, "pm") || take_word(&text, "p.m.");
  if (afternoon || take_word(&text, "am") || take_word(&text, "a.m."))
    hours.value = hours.value % 12 + (afternoon ? 12 : 0);
  take_space(&text);
  (void)(take_word(&text, "z") || take_word(&text, "utc") || take_word(&text, "gmt"));
  time->seconds = (hours.value * 60 + minutes) * 60 + seconds;
  return text.at == text.end;
}

static bool arrange_date(const DateField fields[3], DateOrder order, CivilDate *date) {
  DateField year = fields[order == DATES_YMD ? 0 : 2], month = fields[order != DATES_MDY];
  DateField day = fields[order == DATES_YMD ? 2 : order == DATES_MDY];
  *date = (CivilDate){year.value, month.value, day.value};
  if (year.digits == 2) date->year += year.value < CENTURY_PIVOT ? 2000 : 1900;
  return (year.digits == 2 || year.digits == 4) && month.digits <= 2 && month.value - 1 < 12 &&
         day.digits - 1 < 2 && day.value - 1 < 31;
}

/* Rules out the orders that nobody writes with this gap, if another fits. */
static unsigned unlikely_orders(unsigned clues, uint8_t gap) {
  bool mdy = !(clues & clue_against(DATES_MDY)), dmy = !(clues & clue_against(DATES_DMY));
  if (gap == '.' && dmy) return clue_against(DATES_MDY) | clue_against(DATES_YMD);
  return gap == '/' && (mdy || dmy) ? clue_against(DATES_YMD) : 0;
}

/* For three figures that could stand in any order. */
static bool settle_date(const DateField fields[3], uint8_t gap, DateOrder preferred, bool given,
                        CivilDate *date, unsigned *clues) {
  CivilDate dates[DATES_YMD + 1];
  for (DateOrder order = DATES_MDY; order <= DATES_YMD; order++)
    if (!arrange_date(fields, order, &dates[order])) *clues |= clue_against(order);
  if (!given) *clues |= unlikely_orders(*clues, gap);
  bool found = false;
  for (DateOrder order = DATES_MDY; order <= DATES_YMD; order++) {
    if (*clues & clue_against(order)) continue;
    if (found && memcmp(date, &dates[order], sizeof *date) != 0)
      *clues |= clue_bit(CLUE_DOUBTFUL_DATE);
    if (!found || order == preferred) *date = dates[order];
    found = true;
  }
  return found;
}

/* "March 2024" and "3/2024" stand for the month's first day. */
static bool arrange_month(DateField fields[3], uint8_t gap, CivilDate *date) {
  fields[2] = fields[1];
  fields[1] = (DateField){1, 1};
  return fields[2].digits == 4 && (fields[0].digits == 0 || gap == '/') &&
         arrange_date(fields, DATES_MDY, date);
}

static bool take_civil_date(CellText *text, DateOrder order, bool given, CivilDate *date,
                            unsigned *clues) {
  DateField fields[3];
  uint8_t gap, second_gap;
  pass_weekday(text);
  if (!take_date_field(text, &fields[0]) || !(gap = take_date_gap(text)) ||
      !take_date_field(text, &fields[1]))
    return false;
  if (text->at == text->end) return arrange_month(fields, gap, date);
  if (!(second_gap = take_date_gap(text)) || !take_date_field(text, &fields[2])) return false;
  take_word(text, "日");
  if (fields[0].digits == 0) return arrange_date(fields, DATES_MDY, date);
  bool year_first = fields[0].digits == 4 || (order == DATES_YMD && given && fields[2].digits < 4);
  if (fields[1].digits == 0) return arrange_date(fields, year_first ? DATES_YMD : DATES_DMY, date);
  if (gap == ' ' || gap == ',' || (gap != second_gap && gap < 0x80)) return false;
  if (fields[0].digits == 4) return arrange_date(fields, DATES_YMD, date);
  /* 1.2.10 is a version. */
  if (gap == '.' && !given && fields[2].digits < 4 && fields[0].digits + fields[1].digits < 4)
    return false;
  return settle_date(fields, gap, order, given, date, clues);
}

static uint8_t *write_pair(uint8_t *to, char before, unsigned value) {
  if (before) *to++ = (uint8_t)before;
  *to++ = (uint8_t)('0' + value / 10 % 10);
  *to++ = (uint8_t)('0' + value % 10);
  return to;
}

static uint8_t *write_second_fraction(uint8_t *to, CellText fraction) {
  enum { NANOSECOND_DIGITS = 9 };
  size_t size = lesser((size_t)(fraction.end - fraction.at), NANOSECOND_DIGITS);
  while (size && fraction.at[size - 1] == '0') size--;
  if (!size) return to;
  *to++ = '.';
  memcpy(to, fraction.at, size);
  return to + size;
}

Reading read_spelled_date(const Cell *cell, DateOrder order, bool given,
                          uint8_t plain[RESPELLED_MAX]) {
  CellText whole = unwrapped_text(cell), text = whole;
  ClockTime time;
  CivilDate date = {0};
  unsigned clues = 0;
  if (!take_civil_date(&text, order, given, &date, &clues)) {
    if (!read_clock(whole, &time)) return (Reading){0};
    uint8_t *end = write_second_fraction(plain + integer_text(time.seconds, plain), time.fraction);
    return (Reading){.size = (size_t)(end - plain)};
  }
  uint8_t *to = write_pair(write_pair(plain, 0, date.year / 100), 0, date.year);
  to = write_pair(write_pair(to, '-', date.month), '-', date.day);
  if (text.at < text.end) {
    if (!(take_word(&text, "t") || take_date_gap(&text)) || !read_clock(text, &time))
      return (Reading){0};
    to = write_pair(write_pair(to, ' ', time.seconds / 3600), ':', time.seconds / 60 % 60);
    to = write_second_fraction(write_pair(to, ':', time.seconds % 60), time.fraction);
  }
  return (Reading){.size = (size_t)(to - plain), .clues = clues};
}
