/* A packed result is a PackedHead and its cells. Each piece of a list is packed as a whole list, so
 * only a task's last needs to be copied, in case the next task goes on with it. */
#include "sink/rows.h"

typedef struct {
  uint64_t n;
  uint32_t part, opens;
} PackedHead;

enum { LIST_CELL_HEADER = 5 };

bool check_list_length(Context *context, size_t size) {
  return size <= context->host->max_length ||
         fail_as(context, STATUS_TOO_BIG,
                 "a list is longer than SQLite's limit of %zu bytes: use limit= or rows, or write "
                 "it to a file with secsort_write",
                 context->host->max_length);
}

/* Finishes the cell whose header was pushed at `start`, with the items after it. */
static bool close_list_cell(Lister *lister, Buffer *packed, size_t start, size_t value,
                            const Piece *piece) {
  const char *closer = list_closer(lister->listing, piece->count);
  if (!piece->count || !lister_uses(lister, value)) {
    packed->size = start;
    return pack_cells(lister->context, packed, &(Cell){.type = CELL_NULL}, 1);
  }
  if (*closer && !buffer_append(lister->context, packed, closer, 1)) return false;
  size_t size = packed->size - start - LIST_CELL_HEADER;
  packed->bytes[start] = PACKED_TYPE + CELL_TEXT;
  store32(packed->bytes + start + 1, (uint32_t)size);
  return check_list_length(lister->context, size);
}

/* Unused values are NULL. */
static bool pack_fields(Lister *lister, Buffer *packed, const uint8_t *record, size_t field_count) {
  size_t key_count = lister->codec->shape->key_count;
  locate_first_fields(lister, record, field_count);
  for (size_t i = 0; i < field_count; i++) {
    Cell cell = {.type = CELL_NULL};
    if ((i < key_count || lister_uses(lister, i - key_count)) &&
        !place_cell(lister->context, lister->places[lister->codec->fields[i]], &lister->scratch,
                    &cell))
      return false;
    if (!pack_cells(lister->context, packed, &cell, 1)) return false;
  }
  return true;
}

static bool pack_lists(Lister *lister, Buffer *packed, const Entry *entries, const Piece *piece) {
  Context *context = lister->context;
  const Shape *shape = lister->codec->shape;
  PackedHead head = {piece->count, piece->part, piece->opens};
  if (!buffer_append(context, packed, &head, sizeof head) ||
      !pack_fields(lister, packed, piece->key_record, shape->key_count))
    return false;
  for (size_t value = 0; value < shape->value_count; value++) {
    size_t start = packed->size;
    const Buffer *list = &lister->lists[value];
    if (!buffer_push(context, packed, LIST_CELL_HEADER) ||
        !(value ? buffer_append(context, packed, list->bytes, list->size)
                : list_items(lister, packed, entries + piece->first, piece->count, piece->place)) ||
        !close_list_cell(lister, packed, start, value, piece))
      return false;
  }
  return true;
}

static bool pack_rows(Lister *lister, Buffer *packed, const Entry *entries, const Piece *piece) {
  const Shape *shape = lister->codec->shape;
  for (size_t i = 0; i < piece->count; i++) {
    PackedHead head = {piece->place + i + 1, piece->part, true};
    if (!buffer_append(lister->context, packed, &head, sizeof head) ||
        !pack_fields(lister, packed, entries[piece->first + i].record,
                     shape->key_count + shape->value_count))
      return false;
  }
  return true;
}

bool pack_results(Lister *lister, const GroupedTask *grouped, Buffer *packed) {
  packed->size = 0;
  for (size_t i = 0; i < ITEM_COUNT(grouped->pieces, Piece); i++)
    if (!(lister->listing->rows ? pack_rows : pack_lists)(
            lister, packed, ITEMS(grouped->task.entries, Entry), ITEMS(grouped->pieces, Piece) + i))
      return false;
  return true;
}

static size_t result_width(const ResultReader *reader) {
  return reader->shape->key_count + reader->shape->value_count;
}

static bool peek_head(ResultReader *reader, PackedHead *head) {
  while (reader->at == reader->end) {
    const Buffer *packed = reader->next_task(reader->self);
    if (!packed) return false;
    reader->at = packed->bytes;
    reader->end = packed->size ? buffer_end(packed) : packed->bytes;
  }
  memcpy(head, reader->at, sizeof *head);
  return true;
}

/* Adds `more` to the result's cell, which then lives in the reader's own buffer. */
static bool extend_cell(ResultReader *reader, size_t column, const Cell *more) {
  Buffer *list = &reader->lists[column];
  if (more->type < CELL_TEXT) return true;
  if (list->size && reader->listing->format == FORMAT_JSON) list->size--; /* the array goes on */
  if ((list->size && !check_list_length(reader->context, list->size + more->size)) ||
      !buffer_append(reader->context, list, more->bytes, more->size))
    return false;
  reader->cells[column] =
      (Cell){.bytes = list->bytes, .size = (uint32_t)list->size, .type = more->type};
  return true;
}

static bool join_later_pieces(ResultReader *reader) {
  size_t width = result_width(reader);
  Cell *more = reader->cells + width;
  for (size_t i = 0; i < width; i++) {
    reader->lists[i].size = 0;
    if (!extend_cell(reader, i, &reader->cells[i])) return false;
  }
  for (PackedHead head; peek_head(reader, &head) && !head.opens;) {
    reader->at = unpack_cells(reader->at + sizeof head, more, width);
    reader->result.n += head.n;
    for (size_t i = reader->shape->key_count; i < width; i++)
      if (!extend_cell(reader, i, &more[i])) return false;
  }
  return !failed(reader->context);
}

const Result *read_result(ResultReader *reader) {
  size_t width = result_width(reader);
  PackedHead head;
  if (!reader->cells) {
    reader->cells = allocate_zeroed(reader->context, width * (2 * sizeof(Cell) + sizeof(Buffer)));
    if (!reader->cells) return NULL;
    reader->lists = (Buffer *)(reader->cells + 2 * width);
  }
  if (!peek_head(reader, &head)) return NULL;
  reader->at = unpack_cells(reader->at + sizeof head, reader->cells, width);
  reader->result = (Result){reader->cells, head.n, head.part};
  bool may_go_on = reader->at == reader->end && !reader->listing->rows;
  return !may_go_on || join_later_pieces(reader) ? &reader->result : NULL;
}

void result_reader_free(ResultReader *reader) {
  for (size_t i = 0; reader->cells && i < result_width(reader); i++)
    buffer_free(reader->context, &reader->lists[i]);
  release(reader->context, reader->cells);
  reader->cells = NULL;
  reader->at = reader->end = NULL;
}
