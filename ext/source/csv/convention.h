/* How a column spells its numbers and dates.
 *
 * Most cells can be read in one way only. For the rest, such as 1,234 and 3/4/2024, a convention is
 * chosen from the options or the first rows. Every cell then leaves its clues, and at the end the
 * choice is checked against all of them: a guess that the file does not bear out is an error. */
#pragma once

#include "source/csv/spelled.h"
#include "source/fault.h"
#include "value/cell.h"

typedef enum { KIND_MISSING, KIND_VALUE, KIND_WORD, KIND_OTHER, KIND_COUNT } CellKind;

/* A value is a number or a date in any spelling, and adds its clues. NA and its like are missing.
 */
CellKind cell_kind(const Cell *cell, const FileOptions *options, unsigned *clues);

bool is_named_null(const Cell *cell, const FileOptions *options);

typedef struct {
  char decimal;
  DateOrder dates;
  bool decimal_given, dates_given;
  bool points_are_plain; /* whatever else comes, 1.234 is a little over one */
} Convention;

Convention choose_convention(const FileOptions *options, bool semicolons, unsigned clues);

/* The first cell to leave each clue. Zero-initialised is none. */
typedef struct {
  unsigned seen;
  Cell first[CLUE_COUNT];
} Clues;

void note_clues(Clues *clues, unsigned found, const Cell *cell);

/* Where a clue was first seen. */
typedef struct {
  const char *file;
  uint64_t line;
  char text[RESPELLED_MAX];
} ClueSite;

typedef struct {
  unsigned seen;
  ClueSite sites[CLUE_COUNT];
} ClueRecord;

/* Moves the clues of a chunk, whose text starts on `line` of `file`, to the record. */
void record_clues(ClueRecord *record, Clues *clues, const char *file, uint64_t line,
                  const uint8_t *text);

/* Writes the plain number or ISO 8601 text that the cell sorts as, and returns its size; or 0. */
size_t respell_by_convention(const Convention *convention, const Cell *cell, Clues *clues,
                             uint8_t plain[RESPELLED_MAX]);

/* NULL if the clues bear the convention out. Otherwise what to say of the cell that left `*clue`.
 */
const char *convention_objection(const Convention *convention, unsigned clues, Clue *clue);

/* Whether more of the file should be seen before the convention is used. */
bool needs_more_clues(const Convention *convention, unsigned clues);
