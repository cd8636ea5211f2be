/* Rows as the map stage hands them on, whatever their source. */
#ifndef SECSORT_VALUE_BATCH_H
#define SECSORT_VALUE_BATCH_H

#include "base/context.h"
#include "value/cell.h"

/* Which TEXT cells of a column may stand for a number or a date in a spreadsheet's spelling. */
typedef enum { RESPELL_NONE, RESPELL_NON_NUMBERS, RESPELL_ALL } Respell;

enum { RESPELLED_MAX = 64 };

typedef struct {
  void *self;
  const Respell *columns; /* one for each column of the batch */
  /* Writes the plain number or ISO 8601 text that `cell` sorts as, and returns its size. Returns 0
   * if the cell sorts as it stands. */
  size_t (*respell)(void *self, uint32_t column, const Cell *cell, uint8_t plain[RESPELLED_MAX]);
} Respeller;

enum { BATCH_CELLS = 1024 }; /* few enough to stay in the first-level cache */

/* SLACK bytes may be read after any cell's bytes. */
typedef struct {
  const Cell *cells; /* row after row */
  size_t row_count;
  const Respeller *respeller; /* NULL if no column has such cells */
} Batch;

/* Takes a source's rows on many threads. The source cuts its input into chunks, and keeps a
 * zero-initialised state for each chunk in flight, which it reuses. */
typedef struct {
  void *self;
  size_t state_size;
  /* Any thread; one chunk's batches come in order. The cells last only for the call. */
  bool (*take)(void *self, void *state, const Batch *batch);
  void (*free_state)(void *self, void *state);
} BatchSink;

#endif
