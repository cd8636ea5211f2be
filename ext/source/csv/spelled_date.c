/* Dates and times of day in figures, in any order, or with a month's name. */
#include "source/csv/spelled.h"
#include "value/decimal.h"

enum { CENTURY_PIVOT = 50 };   /* a two-digit year is from 1950 to 2049 */
enum { UNSTATED_YEAR = 2000 }; /* one that has a 29 February */

typedef struct {
  unsigned value;
  unsigned digits; /* 0 for a month's name */
  bool foreign;    /* the name is not English */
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
  while (text->at + size < text->end && (is_letter(text->at[size]) || text->at[size] >= 0x80) &&
         !take_space(&(CellText){text->at + size, text->end}))
    size++;
  for (unsigned i = 0; size >= 3 && i < name_count && names[i]; i++) {
    size_t same = 0;
    while (same < size && lower_ascii(text->at[same]) == (uint8_t)names[i][same]) same++;
    if (same < size) continue;
    text->at += size;
    return i + 1;
  }
  return 0;
}

/* English, German, French, Spanish, Italian, Portuguese and Dutch. */
static bool take_month_name(CellText *text, DateField *field) {
  static const char *const months[][12] = {
      {"january", "february", "march", "april", "may", "june", "july", "august", "september",
       "october", "november", "december"},
      {"januar", "februar", "märz", "april", "mai", "juni", "juli", "august", "september",
       "oktober", "november", "dezember"},
      {"janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre",
       "octobre", "novembre", "décembre"},
      {"enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre",
       "octubre", "noviembre", "diciembre"},
      {"gennaio", "febbraio", "marzo", "aprile", "maggio", "giugno", "luglio", "agosto",
       "settembre", "ottobre", "novembre", "dicembre"},
      {"janeiro", "fevereiro", "março", "abril", "maio", "junho", "julho", "agosto", "setembro",
       "outubro", "novembro", "dezembro"},
      {"januari", "februari", "maart", "april", "mei", "juni", "juli", "augustus", "september",
       "oktober", "november", "december"},
      {"jänner", "feber", "mrz"},
      {"", "", "mrt"}};
  for (size_t language = 0; language < COUNT_OF(months) && !field->value; language++) {
    field->value = take_name(text, months[language], COUNT_OF(*months));
    field->foreign = language > 0;
  }
  return field->value;
}

static bool take_date_field(CellText *text, DateField *field) {
  if (!take_figures(text, field)) return field->digits == 0 && take_month_name(text, field);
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
  (void)(take_word(text, "de ") || take_word(text, "at "));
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

/* EST or +01:00, which the order ignores as it does in ISO 8601 text. */
static void pass_time_zone(CellText *text) {
  enum { ZONE_LETTERS_MAX = 4 };
  CellText rest = *text;
  DateField offset;
  while (rest.at < rest.end && *rest.at >= 'A' && *rest.at <= 'Z') rest.at++;
  size_t letters = (size_t)(rest.at - text->at);
  if (letters > 2 && letters <= ZONE_LETTERS_MAX && rest.at[-1] == 'T') *text = rest;
  rest = *text;
  if ((take_word(&rest, "+") || take_word(&rest, "-")) && take_figures(&rest, &offset) &&
      (!take_word(&rest, ":") || take_figures(&rest, &offset)))
    *text = rest;
}

enum { NO_HALF_DAY = -1 };

/* The hour at which AM or PM begins. */
static int take_half_day(CellText *text) {
  static const char *const words[][2] = {
      {"am", "pm"}, {"a.m.", "p.m."}, {"a. m.", "p. m."}, {"上午", "下午"}, {"오전", "오후"}};
  for (size_t i = 0; i < 2 * COUNT_OF(words); i++) {
    if (!take_word(text, words[i / 2][i % 2])) continue;
    take_space(text);
    return i % 2 ? 12 : 0;
  }
  return NO_HALF_DAY;
}

/* The rest of the text as 9:05, 09:05:30.25, 9:05 PM or 9 PM. A zone needs a date before it. */
static bool read_clock(CellText text, bool dated, ClockTime *time) {
  DateField hours;
  unsigned minutes = 0, seconds = 0;
  int half_day = take_half_day(&text);
  if (!take_figures(&text, &hours)) return false;
  bool has_minutes = take_word(&text, ":");
  if (has_minutes && (!take_sixtieths(&text, &minutes) ||
                      (take_word(&text, ":") && !take_sixtieths(&text, &seconds))))
    return false;
  bool has_fraction = has_minutes && (take_word(&text, ".") || take_word(&text, ","));
  time->fraction.at = text.at;
  while (has_fraction && text.at < text.end && is_digit(*text.at)) text.at++;
  time->fraction.end = text.at;
  take_space(&text);
  if (half_day == NO_HALF_DAY) half_day = take_half_day(&text);
  if (!has_minutes && (half_day == NO_HALF_DAY || hours.value > 12)) return false;
  if (half_day != NO_HALF_DAY) hours.value = hours.value % 12 + (unsigned)half_day;
  (void)(take_word(&text, "z") || take_word(&text, "utc") || take_word(&text, "gmt"));
  if (dated) pass_time_zone(&text);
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

/* Mar-24 has its day last if the order is MDY, and else its year. */
static bool settle_month_and_figures(DateField month, DateField figures, DateOrder order,
                                     CivilDate *date, unsigned *clues) {
  DateField with_day[3] = {month, figures, {.value = UNSTATED_YEAR, .digits = 4}};
  DateField with_year[3] = {month, {.value = 1, .digits = 1}, figures};
  bool day = arrange_date(with_day, DATES_MDY, date),
       year = arrange_date(with_year, DATES_MDY, date);
  *clues |= clue_against(DATES_YMD) | (!day    ? clue_against(DATES_MDY)
                                       : !year ? clue_against(DATES_DMY)
                                               : clue_bit(CLUE_DOUBTFUL_MONTH));
  return arrange_date(day && (!year || order == DATES_MDY) ? with_day : with_year, DATES_MDY, date);
}

/* A date of two fields. March 2024, 3/2024 and 2024/3 stand for the month's first day. Names from
 * other languages need a whole year, as Set 10 and Gen 12 are no dates. */
static bool arrange_pair(DateField first, DateField second, uint8_t gap, DateOrder order,
                         CivilDate *date, unsigned *clues) {
  DateField day_one = {.value = 1, .digits = 1}, no_year = {.value = UNSTATED_YEAR, .digits = 4};
  if (second.digits == 4)
    return (first.digits == 0 || gap == '/') &&
           arrange_date((DateField[]){first, day_one, second}, DATES_MDY, date);
  if (first.digits == 4)
    return (second.digits == 0 || gap == '/' || gap >= 0x80) &&
           arrange_date((DateField[]){first, second, day_one}, DATES_YMD, date);
  if (first.foreign || second.foreign) return false;
  if (first.digits == 0) return settle_month_and_figures(first, second, order, date, clues);
  return second.digits == 0 && arrange_date((DateField[]){first, second, no_year}, DATES_DMY, date);
}

static bool take_civil_date(CellText *text, DateOrder order, bool given, CivilDate *date,
                            unsigned *clues) {
  DateField fields[3];
  uint8_t gap, second_gap;
  pass_weekday(text);
  if (!take_date_field(text, &fields[0]) || !(gap = take_date_gap(text)) ||
      !take_date_field(text, &fields[1]))
    return false;
  second_gap = take_date_gap(text);
  if (text->at == text->end) return arrange_pair(fields[0], fields[1], gap, order, date, clues);
  if (!second_gap || !take_date_field(text, &fields[2])) return false;
  (void)(take_word(text, "日") || (gap == '.' && fields[0].digits == 4 && take_word(text, ".")));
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
    if (!read_clock(whole, false, &time)) return (Reading){0};
    uint8_t *end = write_second_fraction(plain + integer_text(time.seconds, plain), time.fraction);
    return (Reading){.size = (size_t)(end - plain)};
  }
  uint8_t *to = write_pair(write_pair(plain, 0, date.year / 100), 0, date.year);
  to = write_pair(write_pair(to, '-', date.month), '-', date.day);
  if (text.at < text.end) {
    if (!(take_word(&text, "t") || take_word(&text, ":") || take_date_gap(&text)) ||
        !read_clock(text, true, &time))
      return (Reading){0};
    to = write_pair(write_pair(to, ' ', time.seconds / 3600), ':', time.seconds / 60 % 60);
    to = write_second_fraction(write_pair(to, ':', time.seconds % 60), time.fraction);
  }
  return (Reading){.size = (size_t)(to - plain), .clues = clues};
}
