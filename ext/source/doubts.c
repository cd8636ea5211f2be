/* A column is read by the convention that its clues so far make likeliest. If the batch's own clues
 * change that, it is read again. */
#include "source/doubts.h"

#include <inttypes.h>
#include <stdio.h>

enum { SITE_TEXT_MAX = 64 };

/* A typed column converts numbers alone, so a doubt about its dates does not hold it up. */
enum {
  CLUES_OF_NUMBERS = CLUE_DECIMAL_POINT | CLUE_DECIMAL_COMMA | CLUE_DOUBTFUL_POINT |
                     CLUE_DOUBTFUL_COMMA | CLUE_COMMA_AFTER_CURRENCY | CLUE_COMMA_BEFORE_CURRENCY |
                     CLUE_POINT_BEFORE_CURRENCY
};

/* The clues whose first cell a message may show. */
#define CITED_CLUES ((((Clues)1 << FIRST_FIGURES_AT) - 1) | CLUES_OF_ODD_TIME)

typedef struct {
  size_t column;
  Clues clue;
  ChunkOrigin origin; /* until its chunk has ended, only the line within that */
  char text[SITE_TEXT_MAX];
} ClueSite;

static bool same_convention(Convention a, Convention b) {
  return a.dates == b.dates && a.decimal == b.decimal && a.minutes_first == b.minutes_first &&
         a.year_turns == b.year_turns;
}

static Convention convention_by(const Doubts *doubts, const ColumnDoubts *column, Clues clues) {
  return doubts->has_chosen ? column->chosen : choose_convention(&doubts->notation, clues);
}

/* 1/1/2024 has one meaning, but 1/2/2024 is likely to follow. If that doubt stays open, the job
 * runs once for each reading, and a pipe's rows must all have been kept for that. So they must for
 * the check of units, if €5 should follow $5. */
static bool expects_doubt(const Doubts *doubts, Clues clues) {
  if (!doubts->is_read_once) return false;
  if (clues & CLUES_OF_CURRENCY || clashing_units(clues)) return true;
  return !doubts->notation.dates && clues_leave_day_and_month_open(clues);
}

static bool is_settled_by(const Doubts *doubts, Clues clues) {
  if (doubts->has_chosen) return true;
  if (expects_doubt(doubts, clues)) return false;
  return !(clues & CLUES_OF_DOUBT) || clues_are_settled(&doubts->notation, clues, clues);
}

static Clues clues_with_sites(const ValueReader *reader, size_t column) {
  Clues clues = 0;
  for (size_t i = 0; i < ITEM_COUNT(reader->sites, ClueSite); i++)
    if (ITEMS(reader->sites, ClueSite)[i].column == column)
      clues |= ITEMS(reader->sites, ClueSite)[i].clue;
  return clues;
}

/* Finds the first cell to leave each of the clues. That is slow, but a clue is soon cited. */
static bool add_sites(const Doubts *doubts, ValueReader *reader, const Batch *batch, size_t column,
                      const Cell *cells, Clues clues) {
  Convention convention = choose_convention(&doubts->notation, 0);
  clues &= ~clues_with_sites(reader, column);
  for (size_t row = 0; clues && row < batch->row_count; row++) {
    uint8_t digits[VALUE_DIGITS_MAX];
    Value value;
    Clues found = read_value(&cells[row], convention, digits, &value) & clues;
    if (!found) continue;
    ClueSite site = {column, found, {.line = batch->lines ? batch->lines[row] : 0}, ""};
    memcpy(site.text, cells[row].bytes, lesser(cells[row].size, SITE_TEXT_MAX - 1));
    if (!buffer_append(doubts->context, &reader->sites, &site, sizeof site)) return false;
    clues &= ~found;
  }
  return true;
}

/* Reads a column's cells, and pools those of their clues that are `relevant`. With `may_skip`, a
 * column that is plain gets no values. */
static bool read_column(Doubts *doubts, ValueReader *reader, const Batch *batch, size_t index,
                        Clues relevant, bool may_skip) {
  ColumnDoubts *known = &doubts->columns[index];
  Column *column = &reader->builder.columns[index];
  Convention used = convention_by(doubts, known, known->clues);
  for (;;) {
    ColumnReading reading = {0};
    column->values = NULL;
    if (!may_skip || !column_is_plain(column->cells, batch->row_count, used, &reading.clues)) {
      Value *values = builder_add_values(&reader->builder, index);
      if (!read_values(doubts->context, column->cells, batch->row_count, used, &reader->digits,
                       values, &reading))
        return false;
    }
    column->value_types = reading.types;
    Clues own = reading.clues & relevant;
    if (own & ~known->clues) atomic_fetch_or(&known->clues, own);
    Clues all = known->clues; /* loaded once, as other threads add to it */
    Convention likeliest = convention_by(doubts, known, all);
    if (!(own & CLUES_OF_DOUBT) || same_convention(likeliest, used)) {
      reader->is_unsettled |= !is_settled_by(doubts, all);
      return add_sites(doubts, reader, batch, index, column->cells,
                       own & CITED_CLUES & ~known->cited);
    }
    used = likeliest;
  }
}

/* A cell that is no number stays as it is. */
static void apply_affinity(BatchBuilder *builder, size_t index, size_t row_count,
                           Affinity affinity) {
  Column *column = &builder->columns[index];
  Cell *cells = builder_cells(builder, index);
  for (size_t row = 0; row < row_count; row++) {
    const Value *value = &column->values[row];
    if (value->detail == VALUE_FIXED && affinity != AFFINITY_REAL)
      cells[row] = (Cell){.integer = value->units, .type = CELL_INTEGER};
    else if (!value_is_number(value))
      cells[row] = column->cells[row];
    else if (affinity == AFFINITY_REAL)
      cells[row] = (Cell){.real = value_as_real(value), .type = CELL_REAL};
    else
      cells[row] = value_as_cell(value);
  }
  *column = (Column){.cells = cells};
}

bool read_batch_values(Doubts *doubts, ValueReader *reader, Batch *batch) {
  reader->is_unsettled = false;
  BatchBuilder *builder = &reader->builder;
  arena_free(doubts->context, &reader->digits);
  if (!batch_reserve(doubts->context, builder, batch->column_count, batch->row_count)) return false;
  for (size_t i = 0; i < batch->column_count; i++) {
    const ColumnDoubts *column = &doubts->columns[i];
    builder->columns[i] = batch->columns[i];
    if (column->affinity >= AFFINITY_NUMERIC) {
      if (!read_column(doubts, reader, batch, i, CLUES_OF_NUMBERS, false)) return false;
      apply_affinity(builder, i, batch->row_count, column->affinity);
    }
    if (column->by_value &&
        !read_column(doubts, reader, batch, i, ~(Clues)0, !column->needs_values))
      return false;
  }
  batch->columns = builder->columns;
  return true;
}

bool doubts_end_chunk(Doubts *doubts, ValueReader *reader, const ChunkOrigin *origin) {
  for (size_t i = 0; i < ITEM_COUNT(reader->sites, ClueSite); i++) {
    ClueSite site = ITEMS(reader->sites, ClueSite)[i];
    site.origin = (ChunkOrigin){origin->file, origin->line + site.origin.line};
    doubts->columns[site.column].cited |= site.clue;
    if (!buffer_append(doubts->context, &doubts->sites, &site, sizeof site)) return false;
  }
  reader->sites.size = 0;
  return true;
}

bool doubts_are_settled(const Doubts *doubts) {
  for (size_t i = 0; i < doubts->column_count; i++)
    if (!is_settled_by(doubts, doubts->columns[i].clues)) return false;
  return true;
}

bool doubts_have_contradiction(const Doubts *doubts) {
  for (size_t i = 0; i < doubts->column_count; i++)
    if (clues_contradict(&doubts->notation, doubts->columns[i].clues)) return true;
  return false;
}

Clues doubts_clashing_units(const Doubts *doubts) {
  Clues clashing = 0;
  for (size_t i = 0; i < doubts->column_count; i++)
    clashing |= clashing_units(doubts->columns[i].clues);
  return clashing;
}

/* An expression reads a literal such as 'Dec 30 12:00' alone, and so would put it in another year
 * than the column's own cells. */
static bool turn_of_year_misleads(const Doubts *doubts, const ColumnDoubts *column) {
  return column->in_expression && choose_convention(&doubts->notation, column->clues).year_turns;
}

size_t doubts_choose(Doubts *doubts, size_t reading, bool *changed) {
  OpenAnswers open = {0};
  doubts->has_chosen = true;
  for (size_t i = 0; i < doubts->column_count; i++)
    if (!add_open_answers(&doubts->notation, doubts->columns[i].clues, &open) ||
        turn_of_year_misleads(doubts, &doubts->columns[i]))
      return 0;
  for (size_t i = 0; i < doubts->column_count; i++) {
    ColumnDoubts *column = &doubts->columns[i];
    Convention chosen = convention_in_reading(&doubts->notation, column->clues, open, reading);
    *changed |= column->clues & CLUES_OF_DOUBT && !same_convention(chosen, column->chosen);
    column->chosen = chosen;
  }
  return count_readings(open);
}

void doubts_forget_clues(Doubts *doubts) {
  for (size_t i = 0; i < doubts->column_count; i++)
    if (doubts->columns[i].clues) doubts->columns[i].clues = doubts->columns[i].cited = 0;
  doubts->sites.size = 0;
}

bool doubts_adopt(Doubts *doubts, const Doubts *other) {
  for (size_t i = 0; i < doubts->column_count; i++)
    doubts->columns[i].clues = doubts->columns[i].cited = other->columns[i].clues;
  doubts->sites.size = 0;
  return buffer_append(doubts->context, &doubts->sites, other->sites.bytes, other->sites.size);
}

static bool refuse_cell(const Doubts *doubts, const ClueSite *site, const char *complaint) {
  const ColumnDoubts *column = &doubts->columns[site->column];
  char where[MESSAGE_MAX / 2] = "";
  if (site->origin.file)
    snprintf(where, sizeof where, "%s line %" PRIu64 ": ", site->origin.file, site->origin.line);
  bool only_sorts = !column->needs_values && column->affinity < AFFINITY_NUMERIC;
  return fail(doubts->context, "%s'%s' in %s%s %s%s", where, site->text,
              column->name ? "column " : "", column->name ? column->name : "secsort_group",
              complaint, only_sorts ? "; or collate=binary to sort by bytes" : "");
}

static const ClueSite *find_site(const Doubts *doubts, size_t column, Clues clues) {
  const ClueSite *site = ITEMS(doubts->sites, ClueSite);
  while (site->column != column || !(site->clue & clues)) site++;
  return site;
}

bool doubts_refuse_units(const Doubts *doubts, Clues clashing) {
  size_t column = 0;
  while (!(clashing_units(doubts->columns[column].clues) & clashing)) column++;
  clashing &= clashing_units(doubts->columns[column].clues);
  if (clashing & CLUE_NO_YEAR)
    return refuse_cell(doubts, find_site(doubts, column, CLUE_NO_YEAR),
                       "has no year, and other times have one: add the year");
  if (clashing & CLUES_OF_UNKNOWN_ZONE)
    return refuse_cell(doubts, find_site(doubts, column, CLUES_OF_UNKNOWN_ZONE),
                       UNKNOWN_ZONE_COMPLAINT);
  Clues first = find_site(doubts, column, CLUES_OF_CURRENCY)->clue;
  return refuse_cell(
      doubts, find_site(doubts, column, CLUES_OF_CURRENCY & ~first),
      "is in a second currency, and a group mixes currencies: group by the currency too, or "
      "call secsort_number on the column to ignore the signs");
}

/* A column that contradicts itself comes before one that is only in doubt. */
bool doubts_refuse(const Doubts *doubts) {
  const ClueSite *site = NULL;
  const char *complaint = NULL;
  for (size_t i = doubts->column_count; i--;) {
    Clues clues = doubts->columns[i].clues, culprit;
    if (turn_of_year_misleads(doubts, &doubts->columns[i]))
      return refuse_cell(doubts, find_site(doubts, i, CLUE_LATE_MONTH),
                         "has no year, and the column runs into the next: add the year, or call "
                         "secsort_time on the column to take it all as one year");
    const char *doubt = describe_doubt(&doubts->notation, clues, &culprit);
    if (!doubt) continue;
    site = find_site(doubts, i, culprit);
    complaint = doubt;
    if (clues_contradict(&doubts->notation, clues)) break;
  }
  return site ? refuse_cell(doubts, site, complaint) : doubts_refuse_units(doubts, ~(Clues)0);
}

void value_reader_free(Context *context, ValueReader *reader) {
  buffer_free(context, &reader->builder.memory);
  arena_free(context, &reader->digits);
  buffer_free(context, &reader->sites);
}
