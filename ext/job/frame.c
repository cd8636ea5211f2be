/* SQLite does not say whether a call is an aggregate or a window, so rows are only kept as they
 * come. A list is then made in the cheapest of three ways, all on the same encoder, selector and
 * list writer:
 *
 * - once, of a few rows: one task, with buffers that are reused from group to group;
 * - once, of many: a job, with its threads and its runs on disk;
 * - again after a change: an ordered set that follows the frame, while that fits the budget. */
#include "job/frame.h"

#include "job/job.h"
#include "reduce/ordered_set.h"

/* Up to here, asking the host about each pair is cheaper than having it rank them. */
enum { COMPARED_ROWS_MAX = 32 };

struct Frame {
  Context *context;
  const Shape *shape;
  const Listing *listing;
  Listing selecting; /* what is left for the selector to do */
  bool needs_host;
  Codec *codec;

  /* Packed rows: blocks of older ones, then the recent. The first `gone` have left the frame. */
  Spool older;
  Buffer recent, block;
  uint64_t older_count, recent_count, gone;
  size_t block_size;

  enum { SET_UNUSED, SET_CURRENT, SET_TOO_BIG } set_state;
  OrderedSet set;
  Job *job;
  bool has_listed, has_removed, list_is_current;
  Cell list;

  Cell *cells;
  BatchBuilder builder;
  Encoder encoder;
  GroupedTask grouped;
  Selector selector;
  ListStyle style;
  FieldReader reader;
  Buffer text;
};

Frame *frame_new(Context *context, const Shape *shape, const Listing *listing) {
  Frame *frame = allocate(context, sizeof *frame + shape->width * sizeof(Cell));
  Codec *codec = codec_new(context, shape, (CodecOptions){.skips_nulls = !listing->keep_nulls});
  if (!frame || !codec) {
    release(context, frame);
    release(context, codec);
    return NULL;
  }
  size_t allowance = side_share(context);
  *frame = (Frame){
      .context = context,
      .shape = shape,
      .listing = listing,
      .selecting = *listing,
      .needs_host = shape_needs_host(shape),
      .codec = codec,
      .older = {.allowance = listing->limit < UINT64_MAX ? lesser(allowance, 16 * MB) : allowance},
      .block_size = SIZE_OR_TINY(chunk_size(context), 100),
      .set = {.context = context, .codec = codec},
      .cells = (Cell *)(frame + 1),
      .style = list_style_for(listing, NULL)};
  /* Only the host can tell repeats under its collation. They tie, so list_set drops them. */
  if (frame->needs_host && shape->orders[0].named && shape->orders[0].column == shape->values[0])
    frame->selecting.distinct = DISTINCT_NO;
  frame->selector = selector_for(context, codec, &frame->selecting);
  return frame;
}

static void forget_list(Frame *frame) {
  frame->list_is_current = false;
  job_free(frame->job);
  frame->job = NULL;
}

/* Replaces the encoder's records with those of some packed rows. */
static bool encode_rows(Frame *frame, const uint8_t *rows, size_t row_count) {
  Context *context = frame->context;
  size_t width = frame->shape->width, capacity = lesser(batch_capacity(width), row_count);
  records_clear(&frame->encoder.records);
  if (!batch_reserve(context, &frame->builder, width, capacity)) return false;
  for (size_t done = 0; done < row_count; done += capacity) {
    Batch batch = builder_batch(&frame->builder, lesser(row_count - done, capacity));
    rows = batch_from_rows(&frame->builder, rows, batch.row_count);
    if (!encode_batch(context, frame->codec, &frame->encoder, &batch)) return false;
  }
  return true;
}

/* A set that outgrows the budget is given up, and jobs take over. */
static bool add_to_set(Frame *frame, const uint8_t *row) {
  Context *context = frame->context;
  if (frame->set_state != SET_CURRENT) return true;
  if (!encode_rows(frame, row, 1)) return false;
  if (!ordered_set_add(&frame->set, frame->encoder.records.bytes.bytes)) return false;
  if (context->held > context->options.memory / 4 * 3) {
    ordered_set_free(&frame->set);
    frame->set_state = SET_TOO_BIG;
  }
  return true;
}

bool frame_add(Frame *frame, const Cell *cells) {
  Context *context = frame->context;
  if (frame->list_is_current) forget_list(frame);
  if (UNLIKELY(frame->recent.size >= frame->block_size)) {
    if (!spool_append_block(context, &frame->older, frame->recent.bytes, frame->recent.size))
      return false;
    frame->older_count += frame->recent_count;
    frame->recent.size = frame->recent_count = 0;
  }
  size_t start = frame->recent.size;
  if (!pack_cells(context, &frame->recent, cells, frame->shape->width)) return false;
  frame->recent_count++;
  return add_to_set(frame, frame->recent.bytes + start);
}

bool frame_remove_oldest(Frame *frame) {
  forget_list(frame);
  if (++frame->gone >= frame->older_count && frame->older_count) {
    spool_free(frame->context, &frame->older);
    frame->gone -= frame->older_count;
    frame->older_count = 0;
  }
  frame->has_removed = true;
  if (frame->set_state == SET_CURRENT && ordered_set_only_grows(&frame->set)) {
    ordered_set_free(&frame->set);
    frame->set_state = SET_UNUSED;
  }
  return frame->set_state != SET_CURRENT || ordered_set_remove_oldest(&frame->set);
}

static bool replay_rows(Frame *frame, bool (*add)(Frame *frame, const uint8_t *row)) {
  uint64_t offset = 0, row = 0;
  for (const Buffer *rows = NULL; rows != &frame->recent;) {
    rows = offset < spool_size(&frame->older) ? &frame->block : &frame->recent;
    if (!keep_going(frame->context) ||
        (rows == &frame->block &&
         !spool_read_block(frame->context, &frame->older, &offset, &frame->block)))
      return false;
    for (const uint8_t *at = rows->bytes; rows->size && at < buffer_end(rows);) {
      const uint8_t *start = at;
      at = unpack_cells(at, frame->cells, frame->shape->width);
      if (row++ >= frame->gone && !add(frame, start)) return false;
    }
  }
  return true;
}

static bool add_to_job(Frame *frame, const uint8_t *row) {
  unpack_cells(row, frame->cells, frame->shape->width);
  return job_add_row(frame->job, frame->cells);
}

static bool list_by_job(Frame *frame) {
  frame->job = job_new(frame->context, frame->shape, frame->listing, NULL);
  if (!frame->job || !replay_rows(frame, add_to_job) || !job_rewind(frame->job, 1)) return false;
  const Result *result = job_next(frame->job);
  if (result) frame->list = result->cells[0];
  return !failed(frame->context);
}

static bool begin_text(Frame *frame) {
  selector_restart(&frame->selector);
  frame->text.size = 0;
  return field_reader_prepare(&frame->reader, frame->context, frame->codec);
}

/* Adds the sorted entries of the frame's task to the text. */
static bool extend_text(Frame *frame) {
  GroupedTask *grouped = &frame->grouped;
  if (!grouped->task.entries.size) return true;
  if (!find_groups(frame->context, grouped) || !select_pieces(&frame->selector, grouped))
    return false;
  const Piece *piece = ITEMS(grouped->pieces, Piece);
  if (!field_reader_load(&frame->reader, ITEMS(grouped->task.entries, Entry), piece)) return false;
  return list_partial(&frame->style, &frame->reader, 0, &frame->text);
}

static bool end_text(Frame *frame) {
  Buffer *text = &frame->text;
  if (!list_finish(frame->context, &frame->style, frame->selector.listed, text)) return false;
  if (frame->selector.listed) frame->list = text_cell(text->bytes, text->size);
  return check_list_length(frame->context, text->size);
}

static bool list_by_task(Frame *frame) {
  Context *context = frame->context;
  const Buffer *records = &frame->encoder.records.bytes;
  if (!encode_rows(frame, frame->recent.bytes, frame->recent_count) ||
      !task_add_slice(context, &frame->grouped.task, (Slice){records->bytes, buffer_end(records)}))
    return false;
  frame->selector.has_unlisted = frame->encoder.records.has_unlisted;
  return task_sort(context, &frame->grouped.task) && begin_text(frame) && extend_text(frame) &&
         end_text(frame);
}

/* Copies a leaf to the task, less repeats that tie, of which a long frame may have leaves full. */
static bool load_leaf(Frame *frame, const Leaf *leaf, const uint8_t **previous) {
  Buffer *entries = &frame->grouped.task.entries;
  const uint8_t *last = leaf->entries[leaf->count - 1].record;
  bool drops_ties = frame->selecting.distinct != frame->listing->distinct ||
                    (frame->listing->distinct && !frame->needs_host && !frame->set.has_payloads);
  entries->size = 0;
  if (!drops_ties)
    return buffer_append(frame->context, entries, leaf->entries, leaf->count * sizeof(Entry));
  if (*previous && !ordered_set_compare(&frame->set, *previous, last))
    return !failed(frame->context);
  for (const Entry *entry = leaf->entries; entry < leaf->entries + leaf->count;
       *previous = entry++->record)
    if ((!*previous || ordered_set_compare(&frame->set, *previous, entry->record)) &&
        !buffer_append(frame->context, entries, entry, sizeof *entry))
      return false;
  return !failed(frame->context);
}

static bool list_set(Frame *frame) {
  const uint8_t *previous = NULL;
  frame->selector.has_unlisted = false;
  if (!begin_text(frame)) return false;
  for (size_t i = 0;
       i < ITEM_COUNT(frame->set.leaves, Leaf *) && frame->selector.listed < frame->listing->limit;
       i++)
    if (!load_leaf(frame, ITEMS(frame->set.leaves, Leaf *)[i], &previous) || !extend_text(frame))
      return false;
  return end_text(frame);
}

/* Until a row leaves, the frame is taken for a running total. */
static bool start_set(Frame *frame) {
  const Listing *listing = frame->listing;
  bool is_cut = !frame->has_removed && !listing->distinct && listing->limit < UINT64_MAX;
  frame->set.most = is_cut ? listing->limit : 0;
  frame->set.drops_copies = !frame->has_removed && listing->distinct;
  frame->set_state = SET_CURRENT;
  return replay_rows(frame, add_to_set);
}

static bool make_list(Frame *frame, bool final) {
  uint64_t row_count = frame->older_count + frame->recent_count - frame->gone;
  frame->list = (Cell){.type = CELL_NULL};
  if (!row_count) return true;
  bool slides = (frame->has_listed && !final) || (frame->gone && !frame->older_count);
  if (frame->set_state == SET_UNUSED &&
      (slides || (frame->needs_host && row_count <= COMPARED_ROWS_MAX)) && !start_set(frame))
    return false;
  if (frame->set_state == SET_CURRENT) return list_set(frame);
  return frame->older_count || frame->gone || frame->needs_host ? list_by_job(frame)
                                                                : list_by_task(frame);
}

bool frame_list(Frame *frame, bool final, Cell *list) {
  if (!frame->list_is_current && !make_list(frame, final)) return false;
  frame->has_listed = frame->list_is_current = true;
  *list = frame->list;
  return true;
}

void frame_clear(Frame *frame) {
  Context *context = frame->context;
  forget_list(frame);
  if (frame->set_state == SET_CURRENT) ordered_set_free(&frame->set);
  if (spool_size(&frame->older) || frame->older.file.handle) spool_free(context, &frame->older);
  if (frame->text.capacity > MB) buffer_free(context, &frame->text);
  frame->older_count = frame->recent_count = frame->gone = frame->recent.size = 0;
  frame->set_state = SET_UNUSED;
  frame->has_listed = frame->has_removed = false;
}

void frame_free(Frame *frame) {
  if (!frame) return;
  Context *context = frame->context;
  frame_clear(frame);
  spool_free(context, &frame->older);
  buffer_free(context, &frame->recent);
  buffer_free(context, &frame->block);
  buffer_free(context, &frame->text);
  buffer_free(context, &frame->builder.memory);
  encoder_free(context, &frame->encoder);
  grouped_task_free(context, &frame->grouped);
  selector_free(&frame->selector);
  field_reader_free(&frame->reader);
  release(context, frame->codec);
  release(context, frame);
}
