/* Names are compared in lower case, through a dictionary, so that a wide header takes little time.
 */
#include "source/csv/column_names.h"

#include "base/text.h"
#include "value/dictionary.h"

#include <stdio.h>

typedef struct {
  Context *context;
  Arena *arena;
  const Dialect *dialect;
  Dictionary taken; /* in lower case */
  Buffer name, folded;
} Naming;

static bool copy_name(Naming *naming, const Cell *cell) {
  naming->name.size = 0;
  if (cell->size == 0) return true;
  const char *text = (const char *)cell->bytes;
  size_t size = trim_blanks(&text, strnlen(text, cell->size));
  if (!buffer_append(naming->context, &naming->name, text, size)) return false;
  size = unescape_text(naming->dialect, is_quoted_cell(cell), naming->name.bytes, size);
  naming->name.size = strnlen((const char *)naming->name.bytes, size);
  return true;
}

/* Whether the name is new. */
static bool claim_name(Naming *naming) {
  naming->folded.size = 0;
  uint8_t *folded = buffer_push(naming->context, &naming->folded, naming->name.size);
  if (!folded) return false;
  for (size_t i = 0; i < naming->name.size; i++) folded[i] = lower_ascii(naming->name.bytes[i]);
  size_t before = dictionary_count(&naming->taken);
  uint32_t id;
  if (!dictionary_add(naming->context, &naming->taken, folded, naming->name.size, &id))
    return false;
  return id == before;
}

/* An empty name becomes c3, and a repeated one name_3, by the column's position. */
static const char *make_distinct_name(Naming *naming, size_t column) {
  while (naming->name.size == 0 || !claim_name(naming)) {
    char suffix[sizeof "_18446744073709551615"];
    int size = snprintf(suffix, sizeof suffix, "%c%zu", naming->name.size ? '_' : 'c', column + 1);
    buffer_append(naming->context, &naming->name, suffix, (size_t)size);
    if (failed(naming->context)) return NULL;
  }
  return arena_string(naming->context, naming->arena, naming->name.bytes, naming->name.size);
}

/* Spreadsheets save columns that were only formatted, and some programs end rows with a delimiter.
 * `cells` is room for a row. */
static void mark_padding(Sample sample, const Layout *layout, Cell *cells, ColumnSpec *columns) {
  size_t filled = 0;
  /* Without a header, only a last delimiter is padding, and two columns must be left. */
  if (!layout->header) filled = greater(layout->width - 1, 2);
  for (const uint8_t *at = layout->header ? layout->header : layout->data;
       at < sample.end && filled < layout->width;) {
    Row row = split_row(&layout->dialect, at, sample.end, cells, layout->width);
    for (size_t i = filled; i < lesser(row.cell_count, layout->width); i++)
      if (cells[i].size) filled = i + 1;
    at = row.next;
  }
  for (size_t i = filled; i < layout->width; i++) columns[i].is_padding = true;
}

ColumnSpec *name_columns(Context *context, Arena *arena, Sample sample, const Layout *layout,
                         Buffer *written) {
  Naming naming = {.context = context, .arena = arena, .dialect = &layout->dialect};
  ColumnSpec *columns = arena_zeroed(context, arena, layout->width * sizeof *columns);
  Cell *cells = columns ? allocate_zeroed(context, layout->width * sizeof *cells) : NULL;
  if (!cells) return NULL;
  size_t unnamed = layout->has_row_names;
  if (layout->header)
    split_row(&layout->dialect, layout->header, sample.end, cells + unnamed,
              layout->width - unnamed);
  for (size_t i = 0; i < layout->width && copy_name(&naming, &cells[i]); i++) {
    size_t size = naming.name.size;
    columns[i].name = make_distinct_name(&naming, i);
    columns[i].written_size = size;
    if (written && size && size == naming.name.size)
      buffer_append(context, written, (const void *)&columns[i].name, sizeof columns[i].name);
  }
  mark_padding(sample, layout, cells, columns);
  release(context, cells);
  dictionary_free(context, &naming.taken);
  buffer_free(context, &naming.name);
  buffer_free(context, &naming.folded);
  return failed(context) ? NULL : columns;
}
