/* The message names the cell, and what to do about it. */
#include "reduce/refusal.h"

#include "reduce/fold/exact.h"

#include <inttypes.h>
#include <stdio.h>

void note_refusal(const Accumulator *accumulator, const Batch *batch, Refusal *refusal) {
  const Column *column = &batch->columns[accumulator->spec->column];
  size_t row = accumulator->refused_row;
  const Cell *cell = &column->cells[row];
  *refusal = (Refusal){.spec = accumulator->spec,
                       .type = value_type(&column->values[row]),
                       .line = batch->lines ? batch->lines[row] : 0,
                       .has_line = batch->lines != NULL};
  size_t size = lesser(cell->size, REFUSED_TEXT_MAX);
  while (size < cell->size && size && cell->bytes[size] >> 6 == 2) size--; /* a whole character */
  if (size) memcpy(refusal->text, cell->bytes, size);
  if (size < cell->size) memcpy(refusal->text + size, "...", 3);
}

bool report_refusal(Context *context, const Refusal *refusal, const ChunkOrigin *origin) {
  char where[MESSAGE_MAX / 2] = "";
  if (origin->file && refusal->has_line)
    snprintf(where, sizeof where, "%s line %" PRIu64 ": ", origin->file,
             origin->line + refusal->line);
  const char *call = refusal->spec->call;
  if (refusal->type == VALUE_BLOB) return fail(context, "%s%s cannot take a BLOB", where, call);
  if (refusal->type == VALUE_DECIMAL)
    return fail(context,
                "%s%s cannot take '%s': the limit is %d digits on either side of the point", where,
                call, refusal->text, EXACT_PLACES_MAX);
  if (refusal->type == VALUE_TIME)
    return fail(context, "%s%s needs numbers, and '%s' is a time; add + 0 to take times as seconds",
                where, call, refusal->text);
  return fail(context,
              "%s%s needs numbers, and '%s' is not one; correct it, or drop it with where=, or in "
              "a file with null=",
              where, call, refusal->text);
}
