/* JSON Lines: an object for each row, with its lists as arrays. The lists are JSON already, as
 * this output implies format=json. */
#include "sink/text_format.h"
#include "value/dictionary.h"
#include "value/json.h"

#include <stdio.h>

/* A reader keeps only one field of a name, so a repeated one gets its column's number: v_3. */
static bool make_unique_name(Context *context, Dictionary *taken, const char *wanted, size_t column,
                             Buffer *name) {
  size_t known = dictionary_count(taken);
  name->size = 0;
  if (!buffer_append(context, name, wanted, strlen(wanted))) return false;
  for (uint32_t id = 0;;) {
    if (!dictionary_add(context, taken, name->bytes, name->size, &id)) return false;
    if (id == known) return true;
    char suffix[24];
    int size = snprintf(suffix, sizeof suffix, "_%zu", column + 1);
    if (!buffer_append(context, name, suffix, (size_t)size)) return false;
  }
}

/* What comes before a column's value, such as ,"name": */
static bool make_label(Sink *sink, const Buffer *name, size_t column, Buffer *text, Cell *label) {
  Context *context = sink->context;
  Cell string = text_cell(name->bytes, name->size);
  text->size = 0;
  if (!append_byte(context, text, column ? ',' : '{')) return false;
  if (!json_append(context, text, &string) || !append_byte(context, text, ':')) return false;
  *label = text_cell(arena_string(context, &sink->arena, text->bytes, text->size), text->size);
  return label->bytes != NULL;
}

static bool make_labels(Sink *sink, const char *const *names, Buffer *opening) {
  (void)opening;
  Context *context = sink->context;
  Cell *labels = arena_zeroed(context, &sink->arena, (sink->width + 1) * sizeof *labels);
  Dictionary taken = {0};
  Buffer name = {0}, text = {0};
  for (size_t column = 0; column < sink->width && !failed(context); column++)
    if (make_unique_name(context, &taken, names[column], column, &name))
      make_label(sink, &name, column, &text, &labels[column]);
  dictionary_free(context, &taken);
  buffer_free(context, &name);
  buffer_free(context, &text);
  sink->labels = labels;
  return !failed(context);
}

static bool begin_jsonl_cell(const Sink *sink, Buffer *rows, size_t column, ColumnKind kind) {
  (void)kind;
  const Cell *label = &sink->labels[column];
  if (!buffer_reserve(sink->context, rows, label->size)) return false;
  buffer_end_at(rows, copy_short(buffer_end(rows), label->bytes, label->size));
  return true;
}

static bool add_jsonl_cell(const Sink *sink, Buffer *rows, const Cell *cell, ColumnKind kind) {
  if (kind == COLUMN_NUMBER && cell->type == CELL_TEXT && is_plain_number(cell))
    return buffer_append(sink->context, rows, cell->bytes, cell->size);
  return json_append_exactly(sink->context, rows, cell);
}

static bool end_jsonl_list(const Sink *sink, RowBuffer *rows, CellType type) {
  return type != CELL_NULL || buffer_append(sink->context, &rows->bytes, "[]", 2);
}

static bool end_jsonl_row(const Sink *sink, Buffer *rows, uint64_t n, uint32_t part) {
  (void)n, (void)part;
  if (!sink->width) return buffer_append(sink->context, rows, "{}\n", 3);
  return buffer_append(sink->context, rows, "}\n", 2);
}

static const FieldStyle json_fields = {.json = true};

const TextFormat jsonl_format = {.rows = {.begin_cell = begin_jsonl_cell,
                                          .add_cell = add_jsonl_cell,
                                          .end_list = end_jsonl_list,
                                          .end_row = end_jsonl_row,
                                          .plain = &json_fields},
                                 .start = make_labels};
