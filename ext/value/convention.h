/* How a column settles the spellings that can be read in more than one way: 1,234 and 1.234,
 * 3/4/2024 and Mar-24, 41:10, and a log's Dec 31 23:59:59.
 *
 * Every cell leaves clues. Their union does not depend on the order of the rows, and it alone
 * decides. For example, 3/4/2024 leaves CLUE_DOUBTFUL_DATE and CLUE_NOT_YMD, so two orders are
 * left. Then 14/3/2024 adds CLUE_NOT_MDY, and the first cell is known to be 3 April. */
#pragma once

#include "base/bytes.h"

typedef enum { DATES_UNSET, DATES_MDY, DATES_DMY, DATES_YMD } DateOrder;

/* What is known before any cell is seen. Zero is unset. */
typedef struct {
  char decimal;    /* decimal= */
  DateOrder dates; /* dates= */
  char delimiter;  /* of the file, if the cells come from one that has a delimiter */
} Notation;

/* One way to read every doubtful cell. A cell that has only one meaning takes no notice of it. */
typedef struct {
  DateOrder dates;    /* never DATES_UNSET */
  char decimal;       /* '.' or ',' */
  bool dates_given;   /* by dates=, which also admits rare forms such as 24/12/31 */
  bool minutes_first; /* 41:10 is minutes and seconds */
  bool year_turns;    /* a log's Dec 31 23:59:59 is in the year before its Jan 1 00:00:00 */
} Convention;

/* A set of the bits below. A cell's clues do not depend on the convention that it is read by, but
 * for an order that dates= gave. */
typedef uint64_t Clues;

enum {
  /* What a cell shows of its column. */
  CLUE_DECIMAL_POINT = 1 << 0,  /* 1.5 or 1,234,567 */
  CLUE_DECIMAL_COMMA = 1 << 1,  /* 1,5 or 1.234.567 */
  CLUE_NOT_MDY = 1 << 2,        /* 14/3/2024 */
  CLUE_NOT_DMY = 1 << 3,        /* 3/14/2024 */
  CLUE_NOT_YMD = 1 << 4,        /* either of those */
  CLUE_CLOCK_SECONDS = 1 << 5,  /* 1:02:30 */
  CLUE_TIME_OF_DAY = 1 << 6,    /* 1:05 PM or 09:05:00 */
  CLUE_CLOCK_PAST_DAY = 1 << 7, /* 41:10 */

  /* What a cell needs to know of its column. */
  CLUE_DOUBTFUL_POINT = 1 << 8,         /* 1.234 */
  CLUE_DOUBTFUL_COMMA = 1 << 9,         /* 1,234 */
  CLUE_COMMA_AFTER_CURRENCY = 1 << 10,  /* $1,234 */
  CLUE_COMMA_BEFORE_CURRENCY = 1 << 11, /* 1,234 € */
  CLUE_DOUBTFUL_DATE = 1 << 12,         /* 3/4/2024 */
  CLUE_DOUBTFUL_MONTH = 1 << 13,        /* Mar-24 */
  CLUE_DOUBTFUL_CLOCK = 1 << 14,        /* 9:05 */
  CLUE_SHORT_YEAR = 1 << 15,            /* 05/03/14 or 14.03.24, whose year is last by custom */
  CLUE_LATE_MONTH = 1 << 16,            /* a log's time without a year, in October to December */
  /* A cell with none of those means the same under every convention. */
  CLUES_OF_DOUBT = 2 * CLUE_LATE_MONTH - CLUE_DOUBTFUL_POINT,

  CLUE_EARLY_MONTH = 1 << 17,          /* such a time in January or February */
  CLUE_MIDDLE_MONTH = 1 << 18,         /* or in March to September */
  CLUE_POINT_BEFORE_CURRENCY = 1 << 19 /* 1.234 €, along with CLUE_DOUBTFUL_POINT */
};

/* Where the other clues start. A date such as 05/03/14 sets one of eight bits for its first figure,
 * and one for its last, so the union shows how far each spreads. For the others, see units.h. */
enum { CURRENCY_AT = 20, FIRST_FIGURES_AT = 32, LAST_FIGURES_AT = 40, TIME_BASE_AT = 48 };

static inline Clues clue_against(DateOrder order) {
  return (Clues)CLUE_NOT_MDY << (order - DATES_MDY);
}

/* The likeliest convention, given the clues so far. */
Convention choose_convention(const Notation *notation, Clues clues);

/* Whether only dates with one meaning, such as 1/1/2024, have come, and they settle no others. */
bool clues_leave_day_and_month_open(Clues clues);

/* Whether a column has a cell in doubt, and shows both ways to read it; or goes against dates=, or
 * against the custom that a short year is last. */
bool clues_contradict(const Notation *notation, Clues clues);

/* Whether cells with the clues `own` mean the same under every convention that `all`, which
 * includes `own`, could still come to. If not, they must wait for the rest of the column. Once true
 * for `own`, it stays true as `all` grows, unless the column comes to contradict itself. */
bool clues_are_settled(const Notation *notation, Clues own, Clues all);

/* The answers that are open in any of a job's columns. A reading is one pair of them, as decimal=
 * and dates= would give it. Zero-initialised has nothing open, and so one reading. */
typedef struct {
  bool both_marks;
  unsigned orders; /* a bit for each DateOrder */
} OpenAnswers;

/* Adds what a whole column's clues leave open. False if they go against dates=. */
bool add_open_answers(const Notation *notation, Clues clues, OpenAnswers *open);

/* If there are several, it is an error unless they all give one result. */
size_t count_readings(OpenAnswers open);

/* Reading 0 is the likeliest. A column that rules out a reading's answer keeps its own likeliest.
 */
Convention convention_in_reading(const Notation *notation, Clues clues, OpenAnswers open,
                                 size_t reading);

/* NULL if the clues, or a default, leave one convention. Otherwise what to say after "'3/4/2024' in
 * column day ", and in `*culprit` the one clue whose first cell should be shown. */
const char *describe_doubt(const Notation *notation, Clues clues, Clues *culprit);
