/* The formats that a writer can give its rows. Each has a small file of its own. */
#pragma once

#include "sink/sink.h"

typedef struct {
  RowFormat rows;
  /* Called once, with the columns' names. It may append what each file starts with, and give the
   * sink another RowFormat. May be NULL. */
  bool (*start)(Sink *sink, const char *const *names, Buffer *opening);
  /* Makes what there is of an unfinished list fit to be written, or clears `*may_leave` if it has
   * to wait for more. NULL if a list's text is written as it stands. */
  bool (*prepare_list)(const Sink *sink, RowBuffer *row, bool *may_leave);
} TextFormat;

extern const TextFormat tsv_format, csv_format, jsonl_format, excel_format;

static inline bool append_byte(Context *context, Buffer *text, uint8_t byte) {
  uint8_t *end = buffer_push(context, text, 1);
  if (end) *end = byte;
  return end != NULL;
}

/* Appends the cell's text, if it has any, and gives that. */
static inline bool append_cell_text(Context *context, Buffer *rows, const Cell *cell, Cell *text) {
  uint8_t digits[NUMBER_TEXT_MAX];
  *text = cell_as_text(context->host, cell, digits);
  uint8_t *bytes = buffer_push(context, rows, text->size);
  if (!bytes) return false;
  copy_exactly(bytes, text->bytes, text->size);
  text->bytes = bytes;
  return true;
}

/* What the formats share. */
bool end_line(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part);
bool begin_csv_cell(const Sink *sink, Buffer *rows, size_t column, ColumnKind kind);

/* Quotes the text from `start` on, if CSV needs that. `type` tells NULL from empty text. */
bool end_csv_cell(const Sink *sink, Buffer *rows, size_t start, CellType type);

/* Readers pass over a row of only commas, so a row of NULLs ends with empty text. */
bool mark_null_row(const Sink *sink, Buffer *rows);

/* Whether it is an optional minus and digits with no needless zero before them, with an optional
 * fraction. JSON and spreadsheets read such text as the same number. */
bool is_plain_number(const Cell *text);
