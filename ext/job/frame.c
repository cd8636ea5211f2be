/* SQLite does not say whether a call is an aggregate or a window, so rows are only kept as they
 * come. A list is then made in the cheapest of four ways. All but the first have the same encoder
 * and selector:
 *
 * - of a handful of simple cells: by comparing them;
 * - once, of some rows: one task, with buffers that are reused from group to group;
 * - once, of many: a job, with its threads and its runs on disk;
 * - again after a change: a Window that follows the frame, while that fits the budget.
 *
 * Values are read by the convention that was chosen last. If the rows' own clues overturn it, the
 * list is made again. If they leave a doubt open, a rival frame follows the same rows in the next
 * reading, and the two lists must agree. */
#include "job/frame.h"

#include "job/few_rows.h"
#include "job/frame_rows.h"
#include "job/job.h"
#include "job/mixed_units.h"
#include "reduce/window.h"

/* Up to here, asking the host about each pair is cheaper than having it rank them. */
enum { COMPARED_ROWS_MAX = 32 };

/* Up to here, a window's frame is quicker to sort anew than to follow. */
enum { RESORTED_ROWS_MAX = 10, RESORTED_BY_HOST_MAX = 3 };

struct Frame {
  Context *context;
  const Shape *shape;
  const Listing *listing;
  Listing selecting; /* what is left for the selector to do */
  bool needs_host;
  Codec *codec;

  FrameRows rows;
  enum { WINDOW_UNUSED, WINDOW_CURRENT, WINDOW_TOO_BIG } window_state;
  Window window;
  Job *job;
  bool has_listed, list_is_current;
  Cell list;

  Doubts doubts; /* of every row that the group has had */
  size_t reading;
  Frame *rival;

  Cell *cells;
  ValueReader values;
  BatchBuilder builder;
  Encoder encoder;
  GroupedTask grouped;
  Selector selector;
  ListStyle style;
  FieldReader reader;
  Buffer text;
};

Frame *frame_new(Context *context, const Shape *shape, const Listing *listing, Notation notation) {
  size_t column_size = sizeof(Cell) + sizeof(ColumnDoubts);
  Frame *frame = allocate_zeroed(context, sizeof *frame + shape->width * column_size);
  Codec *codec = codec_new(context, shape, (CodecOptions){.skips_nulls = !listing->keep_nulls});
  if (!frame || !codec) {
    release(context, frame);
    release(context, codec);
    return NULL;
  }
  size_t allowance = side_share(context);
  if (listing->limit < UINT64_MAX) allowance = lesser(allowance, 16 * MB);
  *frame = (Frame){.context = context,
                   .shape = shape,
                   .listing = listing,
                   .selecting = *listing,
                   .needs_host = shape_needs_host(shape),
                   .codec = codec,
                   .rows = {.context = context,
                            .width = shape->width,
                            .block_size = SIZE_OR_TINY(chunk_size(context), 100),
                            .older = {.allowance = allowance}},
                   .window = window_for(context, codec, listing),
                   .cells = (Cell *)(frame + 1),
                   .style = list_style_for(listing, NULL)};
  frame->doubts = (Doubts){context, notation, (ColumnDoubts *)(frame->cells + shape->width),
                           .column_count = shape->width};
  for (size_t i = 0; i < shape->order_count; i++)
    frame->doubts.columns[shape->orders[i].column].by_value =
        shape->orders[i].collation == COLLATE_AUTO;
  doubts_choose(&frame->doubts, 0, &(bool){0});
  if (frame->window.ties_are_repeats) frame->selecting.distinct = DISTINCT_NO;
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
    if (!read_batch_values(&frame->doubts, &frame->values, &batch)) return false;
    if (!encode_batch(context, frame->codec, &frame->encoder, &batch)) return false;
  }
  return doubts_end_chunk(&frame->doubts, &frame->values, &(ChunkOrigin){0});
}

/* A window that outgrows the budget is given up, and jobs take over. */
static bool add_to_window(void *self, const uint8_t *row, uint64_t number) {
  Frame *frame = self;
  Context *context = frame->context;
  if (frame->window_state != WINDOW_CURRENT) return true;
  if (!encode_rows(frame, row, 1)) return false;
  if (!window_add(&frame->window, (Entry){number, frame->encoder.records.bytes.bytes}))
    return false;
  bool is_too_big = context->held > context->options.memory / 4 * 3;
  if (is_too_big || window_should_prune(&frame->window)) {
    window_free(&frame->window);
    frame->window_state = is_too_big ? WINDOW_TOO_BIG : WINDOW_UNUSED;
  }
  return true;
}

bool frame_add(Frame *frame, const Cell *cells) {
  if (frame->list_is_current) forget_list(frame);
  if (UNLIKELY(frame->rival) && !frame_add(frame->rival, cells)) return false;
  const uint8_t *row = frame_rows_add(&frame->rows, cells);
  if (!row) return false;
  return frame->window_state != WINDOW_CURRENT || add_to_window(frame, row, frame->rows.end - 1);
}

bool frame_remove_oldest(Frame *frame) {
  uint64_t oldest = frame->rows.first;
  forget_list(frame);
  if (frame->rival && !frame_remove_oldest(frame->rival)) return false;
  frame_rows_remove_oldest(&frame->rows);
  if (frame->window_state != WINDOW_CURRENT) return true;
  if (window_can_remove(&frame->window, oldest))
    return window_remove_oldest(&frame->window, oldest);
  window_free(&frame->window);
  frame->window_state = WINDOW_UNUSED;
  return true;
}

static bool add_to_job(void *job, const RowSpan *span) {
  return job_add_packed_rows(job, span->start, (size_t)(span->end - span->start), span->row_count);
}

static bool list_by_job(Frame *frame) {
  frame->job = job_new(frame->context, frame->shape, frame->listing, NULL);
  if (!frame->job) return false;
  job_read_values(frame->job, &frame->doubts);
  if (!frame_rows_replay_blocks(&frame->rows, add_to_job, frame->job)) return false;
  if (!job_rewind(frame->job, 1)) return false;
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
  if (!find_groups(&frame->selector, grouped) || !select_pieces(&frame->selector, grouped))
    return false;
  const Piece *piece = ITEMS(grouped->pieces, Piece);
  if (!field_reader_load(&frame->reader, ITEMS(grouped->task.entries, Entry), piece)) return false;
  return list_partial(&frame->style, &frame->reader, 0, &frame->text);
}

static bool end_text(Frame *frame, uint64_t item_count) {
  Buffer *text = &frame->text;
  if (!list_finish(frame->context, &frame->style, item_count, text)) return false;
  if (item_count) frame->list = text_cell(text->bytes, text->size);
  return check_list_length(frame->context, text->size);
}

static bool take_few_rows(const Frame *frame, bool lists_again, FewRows *few) {
  const FrameRows *rows = &frame->rows;
  size_t most = !lists_again        ? FEW_ROWS_MAX
                : frame->needs_host ? RESORTED_BY_HOST_MAX
                                    : RESORTED_ROWS_MAX;
  if (frame->window_state != WINDOW_UNUSED || rows->end - rows->first > most ||
      !frame_rows_are_recent(rows))
    return false;
  few->context = frame->context;
  few->shape = frame->shape;
  few->listing = frame->listing;
  return few_rows_take(few, rows->recent.bytes + rows->recent_start,
                       (size_t)(rows->end - rows->first));
}

static bool list_few_rows(Frame *frame, FewRows *few) {
  frame->text.size = 0;
  return few_rows_list(few, &frame->style, &frame->text) && end_text(frame, few->row_count);
}

static bool list_by_task(Frame *frame) {
  Context *context = frame->context;
  const Buffer *records = &frame->encoder.records.bytes;
  const FrameRows *rows = &frame->rows;
  if (!encode_rows(frame, rows->recent.bytes + rows->recent_start, rows->end - rows->first) ||
      !task_add_slice(context, &frame->grouped.task, (Slice){records->bytes, buffer_end(records)}))
    return false;
  frame->selector.has_unlisted = frame->encoder.records.has_unlisted;
  return task_sort(context, &frame->grouped.task) && begin_text(frame) && extend_text(frame) &&
         end_text(frame, frame->selector.listed);
}

static bool list_by_window(Frame *frame) {
  Buffer *entries = &frame->grouped.task.entries;
  window_rewind(&frame->window);
  frame->selector.has_unlisted = false;
  if (!begin_text(frame)) return false;
  do {
    if (!window_read(&frame->window, entries) || !extend_text(frame)) return false;
  } while (entries->size && !frame->selector.is_full &&
           frame->selector.listed < most_items(frame->listing));
  return end_text(frame, frame->selector.listed);
}

/* Until a row leaves, the frame is taken for a running total. */
static bool fill_window(Frame *frame) {
  Window *window = &frame->window;
  frame->window_state = WINDOW_CURRENT;
  if (frame->rows.first) window_slide(window, frame->rows.first, frame->rows.end);
  return frame_rows_replay(&frame->rows, window->slides && window->prunes, add_to_window, frame);
}

static bool make_list(Frame *frame, bool final) {
  uint64_t row_count = frame->rows.end - frame->rows.first;
  if (frame->window_state == WINDOW_CURRENT && !frame->window.has_changed) return true;
  frame->list = (Cell){.type = CELL_NULL};
  if (!row_count) return true;
  /* Only ranks let the selector see what ties under a host's collation. */
  if (frame->needs_host && frame->listing->ties) return list_by_job(frame);
  bool lists_again = frame->has_listed && !final;
  FewRows few; /* its arrays are large, so it is not zeroed */
  if (take_few_rows(frame, lists_again, &few)) return list_few_rows(frame, &few);
  bool compares = frame->needs_host && row_count <= COMPARED_ROWS_MAX;
  if (frame->window_state == WINDOW_UNUSED && (lists_again || compares) && !fill_window(frame))
    return false;
  if (frame->window_state == WINDOW_CURRENT) return list_by_window(frame);
  if (frame_rows_are_recent(&frame->rows) && !frame->needs_host) return list_by_task(frame);
  return list_by_job(frame);
}

static void drop_rival(Frame *frame) {
  frame_free(frame->rival);
  frame->rival = NULL;
}

/* Leaves only the rows. */
static void forget_order(Frame *frame) {
  forget_list(frame);
  if (frame->window_state != WINDOW_CURRENT) return;
  window_free(&frame->window);
  frame->window_state = WINDOW_UNUSED;
}

static bool add_to_rival(void *self, const uint8_t *row, uint64_t number) {
  (void)number;
  Frame *frame = self;
  unpack_cells(row, frame->cells, frame->shape->width);
  return frame_add(frame->rival, frame->cells);
}

static bool start_rival(Frame *frame) {
  frame->rival = frame_new(frame->context, frame->shape, frame->listing, frame->doubts.notation);
  if (!frame->rival) return false;
  frame->rival->reading = frame->reading + 1;
  return frame_rows_replay(&frame->rows, false, add_to_rival, frame);
}

static bool rival_agrees(Frame *frame, bool final) {
  if (!frame->rival && !start_rival(frame)) return false;
  Cell other;
  if (!doubts_adopt(&frame->rival->doubts, &frame->doubts)) return false;
  if (!frame_list(frame->rival, final, &other)) return false;
  return compare_bytes(other.bytes, other.size, frame->list.bytes, frame->list.size) == 0 ||
         doubts_refuse(&frame->doubts);
}

/* Units may be parted by an earlier order term, or have left the frame. To look at all of a large
 * window for each of its rows would take quadratic time, so that one is refused unseen. */
static bool check_frame_units(Frame *frame, bool final) {
  enum { RECHECKED_ROWS_MAX = 1000 };
  Clues clashing = doubts_clashing_units(&frame->doubts);
  if (!clashing) return true;
  FrameRows *rows = &frame->rows;
  bool looks = final || !frame->has_listed || rows->end - rows->first <= RECHECKED_ROWS_MAX;
  if (looks && !find_mixed_units(frame->context, frame->shape, rows, &clashing)) return false;
  return !clashing || doubts_refuse_units(&frame->doubts, clashing);
}

static bool make_undoubted_list(Frame *frame, bool final) {
  if (!make_list(frame, final)) return false;
  if (LIKELY(!frame->doubts.sites.size)) return true;
  if (!check_frame_units(frame, final)) return false;
  bool changed = false;
  size_t reading_count = doubts_choose(&frame->doubts, frame->reading, &changed);
  if (!reading_count) return doubts_refuse(&frame->doubts);
  if (changed) forget_order(frame);
  if (changed && !make_list(frame, final)) return false;
  if (frame->reading + 1 < reading_count) return rival_agrees(frame, final);
  drop_rival(frame);
  return true;
}

bool frame_list(Frame *frame, bool final, Cell *list) {
  if (!frame->list_is_current && !make_undoubted_list(frame, final)) return false;
  frame->has_listed = frame->list_is_current = true;
  *list = frame->list;
  return true;
}

void frame_clear(Frame *frame) {
  Context *context = frame->context;
  forget_order(frame);
  drop_rival(frame);
  doubts_forget_clues(&frame->doubts);
  if (frame->text.capacity > MB) buffer_free(context, &frame->text);
  frame_rows_clear(&frame->rows);
  frame->window_state = WINDOW_UNUSED;
  frame->has_listed = false;
}

void frame_free(Frame *frame) {
  if (!frame) return;
  Context *context = frame->context;
  frame_clear(frame);
  value_reader_free(context, &frame->values);
  buffer_free(context, &frame->doubts.sites);
  frame_rows_free(&frame->rows);
  buffer_free(context, &frame->text);
  buffer_free(context, &frame->builder.memory);
  encoder_free(context, &frame->encoder);
  grouped_task_free(context, &frame->grouped);
  selector_free(&frame->selector);
  field_reader_free(&frame->reader);
  release(context, frame->codec);
  release(context, frame);
}
