/* Selected tasks as TSV. Each task is spelled on its own, as a sheet; the sheets are then placed in
 * order, which closes the lines that span them. */
#ifndef SECSORT_SINK_TSV_H
#define SECSORT_SINK_TSV_H

#include "reduce/list.h"
#include "reduce/select.h"
#include "sink/destination.h"

/* Where a sheet ends, it stands inside its last line's first list. Zero-initialised is empty. */
typedef struct {
  Buffer text;
  size_t head_size; /* of the text: items that go on with the line before */
  uint64_t head_items, tail_items, line_count;
  Buffer head_lists, tail_lists; /* packed: the other lists of those two lines */
  Buffer spans;                  /* the rest of the text, by part */
} Sheet;

/* Any thread. */
bool spell_sheet(Lister *lister, const GroupedTask *grouped, Sheet *sheet);
void sheet_free(Context *context, Sheet *sheet);

typedef struct TsvWriter TsvWriter;

/* `header`, unless NULL, names the keys and the values. */
TsvWriter *tsv_writer_new(Context *context, const Shape *shape, const Listing *listing,
                          Destination *destination, const char *const *header);

/* One sheet at a time, in order. What goes to part files is left for tsv_write_spans. */
bool tsv_place_sheet(TsvWriter *writer, Sheet *sheet);

/* Any thread, in any order. */
bool tsv_write_spans(const TsvWriter *writer, const Sheet *sheet);

bool tsv_finish(TsvWriter *writer);

/* Accepts NULL. */
void tsv_writer_free(TsvWriter *writer);

#endif
