/* Reads the values of a job's columns on any thread, and pools the clues that settle their doubts.
 * See value/convention.h for what a clue is. */
#pragma once

#include "source/source.h"
#include "value/affinity.h"

/* What is known of one wanted column. */
typedef struct {
  const char *name; /* NULL in secsort_group */
  bool by_value, needs_values, in_expression;
  Affinity affinity;   /* that its text is still to be given */
  _Atomic Clues clues; /* of the cells that any thread has read */
  _Atomic Clues cited; /* those that have a site */
  Convention chosen;   /* once the input has ended */
} ColumnDoubts;

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  Notation notation;
  ColumnDoubts *columns;
  size_t column_count;
  bool is_read_once;

  bool has_chosen;
  Buffer sites; /* the first cell to leave each clue in each column, for messages */
} Doubts;

/* One chunk's means of reading. Zero-initialised is ready. */
typedef struct {
  BatchBuilder builder;
  Arena digits;
  Buffer sites;
  bool is_unsettled; /* the last batch's values may yet prove wrong */
} ValueReader;

/* Gives `*batch` its values, and its typed columns their types. They last until the next call. */
bool read_batch_values(Doubts *doubts, ValueReader *reader, Batch *batch);

/* Call it for each chunk in input order. */
bool doubts_end_chunk(Doubts *doubts, ValueReader *reader, const ChunkOrigin *origin);

/* Whether no cell that is still to come could change the meaning of one that was read. */
bool doubts_are_settled(const Doubts *doubts);

bool doubts_have_contradiction(const Doubts *doubts);

/* As clashing_units, of each column by itself. */
Clues doubts_clashing_units(const Doubts *doubts);

/* From now on, cells are read in reading number `reading` of those that the clues so far leave,
 * from 0 for the likeliest. Returns how many they leave, which is 0 if no reading will do.
 * Sets `*changed` if that may give a cell another value than it was read with. */
size_t doubts_choose(Doubts *doubts, size_t reading, bool *changed);

/* Both keep the chosen conventions, as the likeliest for the rows to come. */
void doubts_forget_clues(Doubts *doubts);
/* Replaces the clues with those of other doubts about the same columns. */
bool doubts_adopt(Doubts *doubts, const Doubts *other);

/* Fails, naming a cell in doubt and the option that would settle it. */
bool doubts_refuse(const Doubts *doubts);

/* Fails, naming a cell of a column that has some of these clashing units. */
bool doubts_refuse_units(const Doubts *doubts, Clues clashing);

void value_reader_free(Context *context, ValueReader *reader);
