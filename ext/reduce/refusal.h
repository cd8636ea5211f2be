/* A cell that a reducer cannot compute with. Any thread may find one, but it is reported only when
 * its chunk ends, so that the error names the first in the input, and its line is known. */
#pragma once

#include "reduce/fold/accumulator.h"
#include "source/source.h"

enum { REFUSED_TEXT_MAX = 60 };

typedef struct {
  const AccumulatorSpec *spec; /* NULL if there is none */
  ValueType type;
  uint32_t line;
  bool has_line;
  char text[REFUSED_TEXT_MAX + 4];
} Refusal;

/* For the accumulator's `refused_row` of this batch. */
void note_refusal(const Accumulator *accumulator, const Batch *batch, Refusal *refusal);

/* Fails the context. */
bool report_refusal(Context *context, const Refusal *refusal, const ChunkOrigin *origin);
