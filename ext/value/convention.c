/* Weighs a column's clues. The decimal mark, the order of dates, the meaning of 41:10 and the turn
 * of a log's year are four questions, each with clues of its own. */
#include "value/convention.h"

/* What the clues leave of one question. A column that shows both ways leaves every answer. One that
 * goes against dates= leaves none, though `answers[0]` is still usable. */
typedef struct {
  int answers[3]; /* the likeliest first */
  size_t count;
  Clues culprit; /* this and the next are set unless the count is 1 */
  const char *complaint;
  bool is_contradiction;
} Verdict;

enum {
  CLUES_OF_COMMA_DOUBT =
      CLUE_DOUBTFUL_COMMA | CLUE_COMMA_AFTER_CURRENCY | CLUE_COMMA_BEFORE_CURRENCY,
  CLUES_OF_DATE_DOUBT = CLUE_DOUBTFUL_DATE | CLUE_DOUBTFUL_MONTH | CLUE_SHORT_YEAR,
  CLUES_AGAINST_YEAR_LAST = CLUE_NOT_MDY | CLUE_NOT_DMY
};

static Verdict only_answer(int answer) { return (Verdict){.answers = {answer}, .count = 1}; }

static Clues lowest_clue(Clues clues) { return clues & -clues; }

/* The doubts that a decimal point does not settle by default. Programs write semicolons where the
 * comma is decimal, and tabs everywhere. A table is read as the CSV that it was likely made from.
 * A currency mostly follows its number where the comma is decimal. */
static Clues doubts_without_default(char delimiter) {
  if (delimiter == ';')
    return CLUE_DOUBTFUL_POINT | CLUE_DOUBTFUL_COMMA | CLUE_COMMA_BEFORE_CURRENCY;
  return CLUE_POINT_BEFORE_CURRENCY | (delimiter == ',' || !delimiter ? 0 : CLUE_DOUBTFUL_COMMA);
}

static Verdict judge_decimal_mark(const Notation *notation, Clues clues) {
  static const char complaint[] =
      "could have thousands or decimals: give decimal='.' or decimal=','";
  if (notation->decimal) return only_answer(notation->decimal);
  bool point = clues & CLUE_DECIMAL_POINT, comma = clues & CLUE_DECIMAL_COMMA;
  if (point != comma) return only_answer(point ? '.' : ',');

  bool both = point && comma;
  Clues open = clues & (both ? CLUES_OF_COMMA_DOUBT : doubts_without_default(notation->delimiter));
  if (!open) return only_answer('.');
  Clues culprit = lowest_clue(open);
  if (notation->delimiter == ';') return (Verdict){{',', '.'}, 2, culprit, complaint, both};
  return (Verdict){{'.', ','}, 2, culprit, complaint, both};
}

/* How many of the eight bits are set, plus how many they span. */
static int spread_of(Clues figures) {
  unsigned bits = figures & 0xFF;
  return bits ? __builtin_popcount(bits) + 32 - __builtin_clz(bits) - __builtin_ctz(bits) : 0;
}

/* Days spread over the month, and years keep close together. So 12.03.30 beside 13.01.02 may well
 * have its year first. A spread of 9 takes figures that are 13 or more apart. */
static bool days_seem_last(Clues clues) {
  int last = spread_of(clues >> LAST_FIGURES_AT);
  return last >= 9 && last >= spread_of(clues >> FIRST_FIGURES_AT) + 4;
}

/* The custom rules out a leading year, unless the column casts doubt on it. The doubt never rules
 * out a last year, since rows may have gone on that way. */
static Clues apply_custom_of_short_years(Clues clues) {
  if (!(clues & CLUE_SHORT_YEAR)) return clues;
  bool may_lead = !(clues & CLUE_NOT_YMD) && ~clues & CLUES_AGAINST_YEAR_LAST;
  return may_lead && days_seem_last(clues) ? clues : (clues ^ CLUE_SHORT_YEAR) | CLUE_NOT_YMD;
}

bool clues_leave_day_and_month_open(Clues clues) {
  return clues & (CLUE_NOT_YMD | CLUE_SHORT_YEAR) && !(clues & CLUES_AGAINST_YEAR_LAST);
}

static Verdict judge_date_order(const Notation *notation, Clues clues) {
  if (notation->dates) {
    Clues against = clues & clue_against(notation->dates);
    if (!against) return only_answer((int)notation->dates);
    const char *complaint = "is not in the order that dates= names: correct that option";
    return (Verdict){{(int)notation->dates}, 0, against, complaint, true};
  }

  clues = apply_custom_of_short_years(clues);
  Verdict verdict = {.answers = {DATES_MDY}};
  for (DateOrder order = DATES_MDY; order <= DATES_YMD; order++)
    if (!(clues & clue_against(order))) verdict.answers[verdict.count++] = (int)order;
  if (verdict.count == 1 || !(clues & CLUES_OF_DATE_DOUBT)) return only_answer(verdict.answers[0]);

  Clues culprit = lowest_clue(clues & CLUES_OF_DATE_DOUBT);
  if (verdict.count == 0) {
    const char *complaint = "could be more than one date, and the other dates are in more than one "
                            "order: correct them, or give dates=";
    return (Verdict){{DATES_MDY, DATES_DMY, DATES_YMD}, 3, culprit, complaint, true};
  }
  verdict.culprit = culprit;
  verdict.is_contradiction = clues & CLUE_SHORT_YEAR;
  if (culprit == CLUE_DOUBTFUL_MONTH)
    verdict.complaint =
        "could end in a day or a year: give dates=mdy for a day or dates=dmy for a year";
  else
    verdict.complaint = "could be more than one date: give dates=mdy, dates=dmy or dates=ymd";
  return verdict;
}

/* Beside 1:02:30, 23:05 is a race's minutes and seconds. Beside 09:15:00 it is late in the day. */
static bool clocks_have_minutes_first(Clues clues) {
  bool times_of_day = clues & CLUE_TIME_OF_DAY && !(clues & CLUE_CLOCK_PAST_DAY);
  return clues & CLUE_CLOCK_SECONDS && !times_of_day;
}

/* A log that has both ends of a year and not its middle has run from one year into the next. */
static bool year_turns(Clues clues) {
  return clues & CLUE_LATE_MONTH && clues & CLUE_EARLY_MONTH && !(clues & CLUE_MIDDLE_MONTH);
}

static Convention convention_of(const Notation *notation, Clues clues, int decimal, int dates) {
  return (Convention){.dates = (DateOrder)dates,
                      .decimal = (char)decimal,
                      .dates_given = notation->dates != DATES_UNSET,
                      .minutes_first = clocks_have_minutes_first(clues),
                      .year_turns = year_turns(clues)};
}

Convention choose_convention(const Notation *notation, Clues clues) {
  return convention_of(notation, clues, judge_decimal_mark(notation, clues).answers[0],
                       judge_date_order(notation, clues).answers[0]);
}

bool clues_contradict(const Notation *notation, Clues clues) {
  return judge_decimal_mark(notation, clues).is_contradiction ||
         judge_date_order(notation, clues).is_contradiction;
}

bool add_open_answers(const Notation *notation, Clues clues, OpenAnswers *open) {
  Verdict orders = judge_date_order(notation, clues);
  open->both_marks |= judge_decimal_mark(notation, clues).count > 1;
  for (size_t i = 0; orders.count > 1 && i < orders.count; i++)
    open->orders |= 1U << orders.answers[i];
  return orders.count > 0;
}

static size_t count_marks(OpenAnswers open) { return open.both_marks ? 2 : 1; }

size_t count_readings(OpenAnswers open) {
  return count_marks(open) * (open.orders ? (size_t)__builtin_popcount(open.orders) : 1);
}

Convention convention_in_reading(const Notation *notation, Clues clues, OpenAnswers open,
                                 size_t reading) {
  Verdict marks = judge_decimal_mark(notation, clues), orders = judge_date_order(notation, clues);
  int mark = marks.answers[marks.count > 1 ? reading % 2 : 0], order = orders.answers[0];
  unsigned later_orders = open.orders;
  for (size_t i = 0; i < reading / count_marks(open); i++) later_orders &= later_orders - 1;
  for (size_t i = 1; later_orders && i < orders.count; i++)
    if (orders.answers[i] == __builtin_ctz(later_orders)) order = orders.answers[i];
  return convention_of(notation, clues, mark, order);
}

const char *describe_doubt(const Notation *notation, Clues clues, Clues *culprit) {
  Verdict marks = judge_decimal_mark(notation, clues), orders = judge_date_order(notation, clues);
  /* A contradiction comes before a doubt, which might not have mattered. */
  const Verdict *worst = orders.count == 1 || marks.is_contradiction ? &marks : &orders;
  *culprit = worst->culprit;
  return worst->complaint;
}

/* One 1.5 anywhere makes 1.234 a decimal, so only that settles it. For 1,234 either mark does,
 * since the other would then be a contradiction. */
static bool decimal_mark_is_settled(const Notation *notation, Clues own, Clues all) {
  if (judge_decimal_mark(notation, all).is_contradiction) return false;
  if (notation->decimal || all & CLUE_DECIMAL_POINT) return true;
  if (all & CLUE_DECIMAL_COMMA && all & CLUES_OF_COMMA_DOUBT) return true;
  return !(own & (CLUE_DOUBTFUL_POINT | CLUES_OF_COMMA_DOUBT));
}

bool clues_are_settled(const Notation *notation, Clues own, Clues all) {
  if (own & CLUES_OF_DATE_DOUBT) {
    /* 05/05/14 has the same day and month either way, so only doubt of its year unsettles it. */
    Verdict orders = judge_date_order(notation, all);
    bool only_year_in_doubt = (own & CLUES_OF_DATE_DOUBT) == CLUE_SHORT_YEAR;
    if (orders.count > 1 && (orders.is_contradiction || !only_year_in_doubt)) return false;
  }
  if (own & CLUE_DOUBTFUL_CLOCK && !(all & CLUE_CLOCK_SECONDS && all & CLUE_CLOCK_PAST_DAY))
    return false;
  if (own & CLUE_LATE_MONTH && !(all & CLUE_MIDDLE_MONTH)) return false;
  return decimal_mark_is_settled(notation, own, all);
}
