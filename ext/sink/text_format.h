/* The formats that a writer can give its rows. Each has a small file of its own. */
#pragma once

#include "sink/sink.h"

typedef struct {
  RowFormat rows;
  /* Fails if the format cannot hold such lists. */
  bool (*check_listing)(Context *context, const Listing *listing);
} TextFormat;

extern const TextFormat tsv_format;
