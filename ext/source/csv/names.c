/* Naming a file's columns after its header. */
#include "source/csv/layout.h"

#include "source/csv/spelled.h"
#include "value/dictionary.h"

#include <stdio.h>

typedef struct {
  Context *context;
  Arena *arena;
  Dictionary taken; /* in lower case */
  Buffer name, folded;
} Naming;

static bool spell_name(Naming *naming, const Cell *cell) {
  naming->name.size = 0;
  if (!cell || cell->size == 0) return true;
  CellText text = trimmed_text(cell);
  size_t size = strnlen((const char *)text.at, (size_t)(text.end - text.at));
  if (!buffer_append(naming->context, &naming->name, text.at, size)) return false;
  if (is_quoted_cell(cell)) naming->name.size = unescape_quotes(naming->name.bytes, size);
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
  return dictionary_add(naming->context, &naming->taken, folded, naming->name.size, &id) &&
         id == before;
}

/* An empty name becomes c3, and a repeated one name_3, by the column's place. */
static const char *make_distinct_name(Naming *naming, size_t column) {
  while (naming->name.size == 0 || !claim_name(naming)) {
    char suffix[NUMBER_TEXT_MAX];
    int size = snprintf(suffix, sizeof suffix, "%c%zu", naming->name.size ? '_' : 'c', column + 1);
    if (failed(naming->context) ||
        !buffer_append(naming->context, &naming->name, suffix, (size_t)size))
      return NULL;
  }
  return arena_string(naming->context, naming->arena, naming->name.bytes, naming->name.size);
}

ColumnSpec *name_columns(Context *context, Arena *arena, Sample sample, const Layout *layout,
                         Buffer *written) {
  Naming naming = {.context = context, .arena = arena};
  ColumnSpec *columns = arena_zeroed(context, arena, layout->width * sizeof *columns);
  Cell *cells = allocate_zeroed(context, layout->width * sizeof *cells);
  if (cells && layout->header)
    split_row(&layout->dialect, layout->header, sample.end, cells, layout->width);
  for (size_t i = 0; i < layout->width && columns && cells && spell_name(&naming, &cells[i]); i++) {
    size_t size = naming.name.size;
    columns[i].name = make_distinct_name(&naming, i);
    if (written && size && size == naming.name.size)
      buffer_append(context, written, (const void *)&columns[i].name, sizeof columns[i].name);
  }
  release(context, cells);
  dictionary_free(context, &naming.taken);
  buffer_free(context, &naming.name);
  buffer_free(context, &naming.folded);
  return failed(context) ? NULL : columns;
}
