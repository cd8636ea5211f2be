/* A line's first list is written as it comes. Its other lists wait in a spool until the line ends,
 * so no group is ever held whole. */
#include "sink/tsv.h"

#include "base/sizes.h"
#include "sink/lines.h"

typedef struct {
  uint32_t part;
  size_t start, end; /* in the sheet's text */
  bool deferred;
  uint64_t offset; /* in the part, if deferred */
} Span;

struct TsvWriter {
  Context *context;
  const Shape *shape;
  const Listing *listing;
  Destination *destination;
  Buffer header;
  uint32_t part;
  uint64_t offset; /* in the part, of what is queued */
  Buffer queued;   /* small writes, gathered into one */
  bool in_line;
  uint64_t items; /* of that line */
  Buffer scratch;
  /* Its other lists: blocks as pack_other_lists makes them, and then what is gathered for the next.
   */
  Spool held;
  size_t gathered;
  Buffer lists[];
};

/* A size_t for each value, where its items end, and then the items. The first value has none. */
static bool pack_other_lists(Context *context, const Buffer *lists, size_t value_count,
                             Buffer *packed) {
  if (value_count < 2) return true;
  if (!buffer_push(context, packed, value_count * sizeof(size_t))) return false;
  for (size_t value = 0; value < value_count; value++) {
    const Buffer *list = &lists[value];
    if (!buffer_append(context, packed, list->bytes, list->size)) return false;
    ITEMS(*packed, size_t)[value] = packed->size;
  }
  return true;
}

/* The list that goes on from the task before. */
static bool spell_head(Lister *lister, const Entry *entries, const Piece *piece, Sheet *sheet) {
  if (!list_items(lister, &sheet->text, entries + piece->first, piece->count, piece->place))
    return false;
  sheet->head_size = sheet->text.size;
  sheet->head_items = piece->count;
  return pack_other_lists(lister->context, lister->lists, lister->codec->shape->value_count,
                          &sheet->head_lists);
}

/* The list that the next task may go on with. */
static bool spell_tail(Lister *lister, const Entry *entries, const Piece *piece, Sheet *sheet) {
  sheet->tail_items = piece->count;
  return append_line_key(lister, &sheet->text, piece->key_record) &&
         list_items(lister, &sheet->text, entries + piece->first, piece->count, 0) &&
         pack_other_lists(lister->context, lister->lists, lister->codec->shape->value_count,
                          &sheet->tail_lists);
}

/* The pieces are of one part. */
static bool spell_span(Lister *lister, const Entry *entries, const Piece *pieces,
                       size_t piece_count, bool is_last, Sheet *sheet) {
  if (lister->listing->rows) {
    for (const Piece *piece = pieces; piece < pieces + piece_count; piece++) {
      if (!append_row_lines(lister, &sheet->text, entries + piece->first, piece->count))
        return false;
      sheet->line_count += piece->count;
    }
    return true;
  }
  bool has_tail = is_last && lister->codec->shape->value_count;
  sheet->line_count += piece_count;
  return append_list_lines(lister, &sheet->text, entries, pieces, piece_count - has_tail) &&
         (!has_tail || spell_tail(lister, entries, &pieces[piece_count - 1], sheet));
}

bool spell_sheet(Lister *lister, const GroupedTask *grouped, Sheet *sheet) {
  const Entry *entries = ITEMS(grouped->task.entries, Entry);
  const Piece *pieces = ITEMS(grouped->pieces, Piece);
  size_t total = ITEM_COUNT(grouped->pieces, Piece), first = 0;
  sheet->text.size = sheet->head_lists.size = sheet->tail_lists.size = sheet->spans.size = 0;
  sheet->head_size = sheet->head_items = sheet->line_count = 0;
  if (total && !pieces[0].opens && !lister->listing->rows &&
      !spell_head(lister, entries, &pieces[first++], sheet))
    return false;
  for (size_t end = first; first < total; first = end) {
    Span span = {.part = pieces[first].part, .start = sheet->text.size};
    if (pieces[total - 1].part == span.part) end = total;
    while (end < total && pieces[end].part == span.part) end++;
    if (!spell_span(lister, entries, pieces + first, end - first, end == total, sheet))
      return false;
    span.end = sheet->text.size;
    if (!buffer_append(lister->context, &sheet->spans, &span, sizeof span)) return false;
  }
  return true;
}

void sheet_free(Context *context, Sheet *sheet) {
  buffer_free(context, &sheet->text);
  buffer_free(context, &sheet->head_lists);
  buffer_free(context, &sheet->tail_lists);
  buffer_free(context, &sheet->spans);
}

static bool write_now(TsvWriter *writer, const void *bytes, size_t size) {
  writer->offset += size;
  return !size ||
         destination_write(writer->destination, writer->part, writer->offset - size, bytes, size);
}

static bool flush_queued(TsvWriter *writer) {
  size_t size = writer->queued.size;
  writer->queued.size = 0;
  return write_now(writer, writer->queued.bytes, size);
}

static bool is_worth_a_write(const TsvWriter *writer, size_t size) {
  return size >= chunk_size(writer->context) / 16;
}

static bool emit(TsvWriter *writer, const void *bytes, size_t size) {
  count(writer->context, COUNT_BYTES_WRITTEN, size);
  if (is_worth_a_write(writer, size)) return flush_queued(writer) && write_now(writer, bytes, size);
  return buffer_append(writer->context, &writer->queued, bytes, size) &&
         (writer->queued.size < chunk_size(writer->context) || flush_queued(writer));
}

static bool emit_string(TsvWriter *writer, const char *string) {
  return emit(writer, string, strlen(string));
}

/* Every part that is passed on the way gets its header, even if nothing else. */
static bool move_to_part(TsvWriter *writer, uint32_t part) {
  while (destination_has_parts(writer->destination) && writer->part < part) {
    if (!flush_queued(writer) || !keep_going(writer->context)) return false;
    writer->part++;
    writer->offset = 0;
    if (!emit(writer, writer->header.bytes, writer->header.size)) return false;
  }
  return true;
}

static bool spell_header(TsvWriter *writer, const char *const *names) {
  size_t width = writer->shape->key_count + writer->shape->value_count;
  for (size_t i = 0; i < width; i++) {
    Cell name = text_cell(names[i], strlen(names[i]));
    if (!append_tsv_cell(writer->context, writer->listing, &writer->header, &name) ||
        !buffer_append(writer->context, &writer->header, i + 1 < width ? "\t" : "\n", 1))
      return false;
  }
  return emit(writer, writer->header.bytes, writer->header.size);
}

TsvWriter *tsv_writer_new(Context *context, const Shape *shape, const Listing *listing,
                          Destination *destination, const char *const *header) {
  TsvWriter *writer =
      allocate_zeroed(context, sizeof *writer + shape->value_count * sizeof(Buffer));
  if (!writer) return NULL;
  writer->context = context;
  writer->shape = shape;
  writer->listing = listing;
  writer->destination = destination;
  if (!header || spell_header(writer, header)) return writer;
  tsv_writer_free(writer);
  return NULL;
}

static bool hold_other_lists(TsvWriter *writer, const Buffer *packed) {
  Context *context = writer->context;
  size_t value_count = writer->shape->value_count;
  const size_t *ends = ITEMS(*packed, size_t);
  if (!packed->size) return true;
  for (size_t value = 1; value < value_count; value++)
    if (!buffer_append(context, &writer->lists[value], packed->bytes + ends[value - 1],
                       ends[value] - ends[value - 1]))
      return false;
  writer->gathered += packed->size - ends[0];
  if (writer->gathered < SIZE_OR_TINY(task_reserve(context) / 4, 20)) return true;
  writer->scratch.size = writer->gathered = 0;
  if (!pack_other_lists(context, writer->lists, value_count, &writer->scratch)) return false;
  for (size_t value = 1; value < value_count; value++) writer->lists[value].size = 0;
  return spool_append(context, &writer->held, writer->scratch.bytes, writer->scratch.size);
}

static bool emit_held_list(TsvWriter *writer, size_t value) {
  Context *context = writer->context;
  const Spool *held = &writer->held;
  size_t last = writer->shape->value_count - 1, ends[2], size = 0;
  writer->scratch.size = 0;
  for (uint64_t start = 0; start < spool_size(held); start += size)
    if (!keep_going(context) ||
        !spool_read(context, held, start + last * sizeof size, &size, sizeof size) ||
        !spool_read(context, held, start + (value - 1) * sizeof size, ends, sizeof ends) ||
        !buffer_reserve(context, &writer->scratch, ends[1] - ends[0]) ||
        !spool_read(context, held, start + ends[0], writer->scratch.bytes, ends[1] - ends[0]) ||
        !emit(writer, writer->scratch.bytes, ends[1] - ends[0]))
      return false;
  size = writer->lists[value].size;
  writer->lists[value].size = 0;
  return emit(writer, writer->lists[value].bytes, size);
}

static bool close_line(TsvWriter *writer) {
  const char *closer = list_closer(writer->listing, writer->items);
  if (!writer->in_line) return true;
  writer->in_line = false;
  for (size_t value = 1; value < writer->shape->value_count; value++)
    if (!emit_string(writer, closer) || !emit_string(writer, "\t") ||
        !emit_held_list(writer, value))
      return false;
  spool_free(writer->context, &writer->held);
  writer->gathered = 0;
  return emit_string(writer, closer) && emit_string(writer, "\n");
}

static bool place_span(TsvWriter *writer, const Sheet *sheet, Span *span) {
  size_t size = span->end - span->start;
  if (!move_to_part(writer, span->part)) return false;
  span->deferred = destination_has_parts(writer->destination) && is_worth_a_write(writer, size);
  if (!span->deferred) return !size || emit(writer, sheet->text.bytes + span->start, size);
  if (!flush_queued(writer)) return false;
  count(writer->context, COUNT_BYTES_WRITTEN, size);
  span->offset = writer->offset;
  writer->offset += size;
  return true;
}

bool tsv_place_sheet(TsvWriter *writer, Sheet *sheet) {
  count(writer->context, COUNT_LINES_WRITTEN, sheet->line_count);
  writer->items += sheet->head_items;
  if (!emit(writer, sheet->text.bytes, sheet->head_size) ||
      !hold_other_lists(writer, &sheet->head_lists))
    return false;
  if (!sheet->spans.size) return true;
  if (!close_line(writer)) return false;
  for (size_t i = 0; i < ITEM_COUNT(sheet->spans, Span); i++)
    if (!place_span(writer, sheet, ITEMS(sheet->spans, Span) + i)) return false;
  writer->in_line = !writer->listing->rows && writer->shape->value_count;
  writer->items = sheet->tail_items;
  return hold_other_lists(writer, &sheet->tail_lists);
}

bool tsv_write_spans(const TsvWriter *writer, const Sheet *sheet) {
  for (size_t i = 0; i < ITEM_COUNT(sheet->spans, Span); i++) {
    const Span *span = ITEMS(sheet->spans, Span) + i;
    if (span->deferred &&
        !destination_write(writer->destination, span->part, span->offset,
                           sheet->text.bytes + span->start, span->end - span->start))
      return false;
  }
  return true;
}

bool tsv_finish(TsvWriter *writer) {
  return close_line(writer) && move_to_part(writer, writer->shape->partitioning.parts - 1) &&
         flush_queued(writer);
}

void tsv_writer_free(TsvWriter *writer) {
  if (!writer) return;
  for (size_t i = 0; i < writer->shape->value_count; i++)
    buffer_free(writer->context, &writer->lists[i]);
  spool_free(writer->context, &writer->held);
  buffer_free(writer->context, &writer->header);
  buffer_free(writer->context, &writer->queued);
  buffer_free(writer->context, &writer->scratch);
  release(writer->context, writer);
}
