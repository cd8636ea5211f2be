/* The formats that a writer can give its rows. Each has a small file of its own. */
#ifndef SECSORT_SINK_TEXT_FORMAT_H
#define SECSORT_SINK_TEXT_FORMAT_H

#include "sink/sink.h"

typedef struct {
  RowFormat rows;
  /* Fails if the format cannot hold such lists. */
  bool (*check_listing)(Context *context, const Listing *listing);
} TextFormat;

extern const TextFormat tsv_format;

#endif
