/* One chunk of whole rows to batches of cells. */
#pragma once

#include "source/csv/guess/layout.h"
#include "source/csv/header_line.h"
#include "source/format.h"

/* Whether quotes wrap cells. The last two hold until a quote in a later chunk shows otherwise. */
typedef enum { QUOTING_OFF, QUOTING_ON, QUOTING_UNSEEN, QUOTING_SO_FAR } Quoting;

/* What `Input.layout` points to. */
typedef struct {
  Layout layout;
  bool has_first_names; /* its header has every name of the first file's */
  HeaderLine header_line;
  Sample first_rows;       /* a copy, to judge a footer by */
  uint64_t lines_above;    /* up to the end of its title; 0 if it has none */
  _Atomic Quoting quoting; /* it overrides `layout.dialect.quote` */
  uint32_t *sources;       /* for each wanted column, its position in the row */
} CsvFile;

/* As FileFormat.whole_rows_size and FileFormat.parse. */
size_t whole_csv_rows_size(const Input *input, const Chunk *chunk);
bool parse_csv_rows(const FileFormat *format, Parser *parser, uint8_t *text, size_t size);

/* As FileFormat.inspect. Ends a file's last chunk before any footer. */
bool settle_footer(Input *input, Chunk *chunk);
