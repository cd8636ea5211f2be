/* Choosing a column's convention, and checking the choice. */
#include "source/csv/convention.h"

#include "source/csv/row.h"
#include "value/decimal.h"

static bool is_missing_mark(CellText text) {
  static const char *const marks[] = {
      "",          "na",      "n/a",     "n.a.",    "#n/a", "<na>", "nan",  "-nan",
      "nat",       "null",    "nil",     "\\n",     "none", "-",    "--",   "–",
      "—",         ".",       "?",       "missing", "inf",  "-inf", "+inf", "infinity",
      "-infinity", "#div/0!", "#value!", "#ref!",   "#num!"};
  for (size_t i = 0; i < COUNT_OF(marks); i++) {
    CellText rest = text;
    if (take_word(&rest, marks[i]) && rest.at == rest.end) return true;
  }
  return false;
}

bool is_named_null(const Cell *cell, const FileOptions *options) {
  for (size_t i = 0; i < options->null_count; i++) {
    const char *name = options->nulls[i];
    if (cell->bytes[0] == (uint8_t)name[0] && strlen(name) == cell->size &&
        memcmp(cell->bytes, name, cell->size) == 0)
      return true;
  }
  return false;
}

static size_t count_digits(const Cell *cell) {
  size_t digits = 0;
  for (size_t i = 0; i < lesser(cell->size, RESPELLED_MAX); i++) digits += is_digit(cell->bytes[i]);
  return digits;
}

static Reading read_spelled(const Convention *convention, const Cell *cell, uint8_t *plain) {
  if (!is_digit(cell->bytes[0]) && !count_digits(cell) && !memchr(cell->bytes, '-', cell->size))
    return (Reading){0};
  Reading reading = read_spelled_number(cell, convention->decimal, plain);
  if (reading.size) return reading;
  return read_spelled_date(cell, convention->dates, convention->dates_given, plain);
}

CellKind cell_kind(const Cell *cell, const FileOptions *options, unsigned *clues) {
  if (cell->size == 0 || is_named_null(cell, options)) return KIND_MISSING;
  if (is_iso_date(cell) || count_digits(cell) == cell->size) return KIND_VALUE;
  uint8_t plain[RESPELLED_MAX];
  Decimal number;
  Convention convention = choose_convention(options, false, 0);
  Reading reading = read_spelled(&convention, cell, plain);
  *clues |= reading.clues;
  if (reading.size || decimal_parse(cell->bytes, cell->size, &number)) return KIND_VALUE;
  if (is_missing_mark(trimmed_text(cell))) return KIND_MISSING;
  for (size_t i = 0; i < cell->size; i++)
    if (is_letter(cell->bytes[i]) || cell->bytes[i] >= 0x80 || cell->bytes[i] == '#' ||
        cell->bytes[i] == '%')
      return KIND_WORD;
  return KIND_OTHER;
}

Convention choose_convention(const FileOptions *options, bool semicolons, unsigned clues) {
  bool not_point = clues & clue_bit(CLUE_NOT_POINT), not_comma = clues & clue_bit(CLUE_NOT_COMMA);
  Convention convention = {options->decimal, options->dates, options->decimal != 0,
                           options->dates != DATES_UNSET, false};
  if (!convention.decimal_given)
    convention.decimal = !not_comma && (not_point || semicolons) ? ',' : '.';
  convention.points_are_plain =
      convention.decimal == '.' && (convention.decimal_given || not_comma);
  if (!convention.dates_given) {
    convention.dates = DATES_MDY;
    while (convention.dates < DATES_YMD && clues & clue_against(convention.dates))
      convention.dates++;
  }
  return convention;
}

void note_clues(Clues *clues, unsigned found, const Cell *cell) {
  for (unsigned fresh = found & ~clues->seen; fresh; fresh &= fresh - 1)
    clues->first[__builtin_ctz(fresh)] = *cell;
  clues->seen |= found;
}

void record_clues(ClueRecord *record, Clues *clues, const char *file, uint64_t line,
                  const uint8_t *text) {
  for (unsigned fresh = clues->seen & ~record->seen; fresh; fresh &= fresh - 1) {
    const Cell *cell = &clues->first[__builtin_ctz(fresh)];
    ClueSite *site = &record->sites[__builtin_ctz(fresh)];
    *site = (ClueSite){.file = file, .line = line + count_lines(text, cell->bytes)};
    memcpy(site->text, cell->bytes, lesser(cell->size, sizeof site->text - 1));
  }
  record->seen |= clues->seen;
  clues->seen = 0;
}

size_t respell_by_convention(const Convention *convention, const Cell *cell, Clues *clues,
                             uint8_t plain[RESPELLED_MAX]) {
  if (is_iso_date(cell)) return 0;
  Reading reading = read_spelled(convention, cell, plain);
  note_clues(clues, reading.clues, cell);
  return reading.size;
}

static const char *decimal_objection(const Convention *convention, unsigned clues, Clue *clue) {
  bool not_point = clues & clue_bit(CLUE_NOT_POINT), not_comma = clues & clue_bit(CLUE_NOT_COMMA);
  bool point = convention->decimal == '.';
  /* To read a mark as decimal takes only that nothing speaks against it; as thousands, proof. */
  bool points_hold = point ? not_comma || !not_point : not_point && !not_comma;
  bool commas_hold = point ? not_comma && !not_point : !not_comma;
  *clue = clues & clue_bit(CLUE_DOUBTFUL_POINT) && !points_hold ? CLUE_DOUBTFUL_POINT
                                                                : CLUE_DOUBTFUL_COMMA;
  if (*clue == CLUE_DOUBTFUL_COMMA && (commas_hold || !(clues & clue_bit(*clue)))) return NULL;
  return "could have thousands or decimals: give decimal='.' or decimal=','";
}

static const char *date_objection(const Convention *convention, unsigned clues, Clue *clue) {
  unsigned chosen = clue_against(convention->dates);
  unsigned all = clue_against(DATES_MDY) | clue_against(DATES_DMY) | clue_against(DATES_YMD);
  *clue = (Clue)__builtin_ctz(chosen);
  if (convention->dates_given)
    return clues & chosen ? "is not in the order that dates= names: correct that option" : NULL;
  if ((clues & all) == all) {
    *clue = CLUE_NOT_MDY;
    return "has its day and month in another order than other dates: correct them, or give dates=";
  }
  if ((clues & all) == (all & ~chosen)) return NULL;
  *clue = CLUE_DOUBTFUL_MONTH;
  if (clues & clue_bit(*clue))
    return "could end in a day or a year: give dates=mdy for a day or dates=dmy for a year";
  *clue = CLUE_DOUBTFUL_DATE;
  if (!(clues & clue_bit(*clue))) return NULL;
  return "could be more than one date: give dates=mdy, dates=dmy or dates=ymd";
}

const char *convention_objection(const Convention *convention, unsigned clues, Clue *clue) {
  const char *objection = date_objection(convention, clues, clue);
  return objection || convention->decimal_given ? objection
                                                : decimal_objection(convention, clues, clue);
}

bool needs_more_clues(const Convention *convention, unsigned clues) {
  Clue clue;
  /* One 1.5 anywhere would overturn thousands, so how far a scout went must not matter. */
  bool points_as_thousands = convention->decimal == ',' && !convention->decimal_given &&
                             clues & clue_bit(CLUE_DOUBTFUL_POINT);
  return points_as_thousands || convention_objection(convention, clues, &clue);
}
