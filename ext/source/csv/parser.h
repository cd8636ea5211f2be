/* One chunk of whole rows to batches of cells. */
#pragma once

#include "source/csv/guess/layout.h"
#include "source/format.h"

/* What `Input.layout` points to. */
typedef struct {
  Layout layout;
  uint32_t *sources; /* for each wanted column, its position in the row */
} CsvFile;

/* As FileFormat.parse. */
bool parse_csv_rows(const FileFormat *format, Parser *parser, uint8_t *text, size_t size);
