/* Reads runs side by side in slices that end at one sort key. */
#include "sort/runs.h"

#include "record/tuple_storage.h"
#include "sort/buckets.h"

typedef struct {
  uint64_t offset, end;      /* what is still in the file */
  Buffer window;             /* read ahead */
  size_t at;                 /* the first page in the window that is not taken */
  size_t offered;            /* the end of the pages that the next task may take from */
  const TupleScheme *scheme; /* of those pages */
  size_t taken;              /* bytes of their rows that the task has */
} RunReader;

bool merge_open(Context *context, Merge *merge, const Spool *file, const TupleScheme *widest,
                const Run *runs, size_t run_count) {
  merge->file = file;
  merge->widest = widest;
  RunReader *readers = buffer_push(context, &merge->readers, run_count * sizeof *readers);
  for (size_t i = 0; readers && i < run_count; i++)
    readers[i] = (RunReader){.offset = runs[i].start, .end = runs[i].end};
  return readers != NULL;
}

static Page page_at(const Merge *merge, const RunReader *reader, size_t offset) {
  return read_page(reader->window.bytes + offset, merge->widest);
}

/* Makes the window hold `size` bytes from `at`, or all that is left. */
static bool read_ahead(Context *context, const Merge *merge, RunReader *reader, size_t size) {
  size_t held = reader->window.size - reader->at;
  if (held >= size || reader->offset == reader->end) return true;
  size_t usual = lesser(side_share(context) / ITEM_COUNT(merge->readers, RunReader), 128 * KB);
  size_t wanted = lesser(greater(size, usual) - held, reader->end - reader->offset);
  if (held) memmove(reader->window.bytes, reader->window.bytes + reader->at, held);
  reader->window.size = held;
  reader->at = 0;
  uint8_t *to = buffer_push(context, &reader->window, wanted);
  reader->offset += wanted;
  return to && spool_read(context, merge->file, reader->offset - wanted, to, wanted);
}

/* The bytes of one run that may go into a task. */
static size_t share_of_task(const Context *context, const Merge *merge, const TupleScheme *scheme) {
  size_t size =
      scheme ? task_tuple_count(context, scheme) * scheme->stored_size : task_size(context) / 3;
  return size / ITEM_COUNT(merge->readers, RunReader);
}

/* Offers its share in whole pages of one form. `*last` is their last row, unless the run ends
 * there.
 */
static bool offer_pages(Context *context, const Merge *merge, RunReader *reader,
                        const uint8_t **last) {
  *last = NULL;
  if (!read_ahead(context, merge, reader, PAGE_HEADER)) return false;
  reader->offered = reader->at;
  if (reader->at == reader->window.size) return true;
  if (!read_ahead(context, merge, reader, page_size_at(reader->window.bytes + reader->at)))
    return false;
  reader->scheme = page_at(merge, reader, reader->at).scheme;
  size_t share = share_of_task(context, merge, reader->scheme);
  if (!read_ahead(context, merge, reader, share)) return false;
  const uint8_t *limit = reader->window.bytes + lesser(reader->at + share, reader->window.size);
  Page page = page_at(merge, reader, reader->at);
  while (limit - page.end >= PAGE_HEADER && page_size_at(page.end) <= (size_t)(limit - page.end)) {
    Page next = read_page(page.end, merge->widest);
    if (next.scheme != page.scheme) break;
    page = next;
  }
  reader->offered = (size_t)(page.end - reader->window.bytes);
  if (reader->offered < reader->window.size || reader->offset < reader->end)
    *last = last_row_of(page);
  return true;
}

/* Where a task ends. Rows that tie with it are taken only from its own run and earlier ones,
 * because its run may hold more ties, which must come before those of any later run. */
typedef struct {
  Context *context;
  SortTask *task; /* lends its means to make records of tuples */
  Buffer *key;    /* a sort key */
  const TupleScheme *scheme;
  uint64_t tuple[TUPLE_WORDS_MAX]; /* the same row, if it has a scheme */
  size_t run;                      /* SIZE_MAX to take all */
} Ceiling;

/* It lasts until the next call. NULL on failure. */
static const uint8_t *row_as_record(const Ceiling *ceiling, const uint8_t *row,
                                    const TupleScheme *scheme) {
  if (!scheme) return row;
  uint64_t tuple[TUPLE_WORDS_MAX];
  load_tuples(scheme, tuple, row, 1);
  Records *records = &ceiling->task->encoder.records;
  records_clear(records);
  return task_expand(ceiling->context, ceiling->task, scheme, tuple, 1) ? records->bytes.bytes
                                                                        : NULL;
}

static bool is_under(const Ceiling *ceiling, const uint8_t *row, const TupleScheme *scheme,
                     size_t run) {
  if (ceiling->run == SIZE_MAX) return true;
  bool takes_ties = run <= ceiling->run;
  if (scheme && scheme == ceiling->scheme) {
    uint64_t tuple[TUPLE_WORDS_MAX];
    load_tuples(scheme, tuple, row, 1);
    return tuple_follows(ceiling->tuple, tuple, scheme->sort_mask, takes_ties, scheme->word_count);
  }
  const uint8_t *record = row_as_record(ceiling, row, scheme);
  if (!record) return false;
  int order = compare_keys(ceiling->key->bytes, record_sort_key(record), ceiling->key->size);
  return order > 0 || (order == 0 && takes_ties);
}

static bool lower_ceiling(Ceiling *ceiling, const uint8_t *row, const TupleScheme *scheme,
                          size_t run) {
  const uint8_t *record = row_as_record(ceiling, row, scheme);
  if (!record) return false;
  if (scheme) load_tuples(scheme, ceiling->tuple, row, 1);
  ceiling->scheme = scheme;
  ceiling->run = run;
  ceiling->key->size = 0;
  return buffer_append(ceiling->context, ceiling->key, record_sort_key(record),
                       record_sort_size(record));
}

/* The end of the page's rows that are under the ceiling. */
static const uint8_t *find_cut(const Ceiling *ceiling, Page page, size_t run) {
  const uint8_t *cut = page.start;
  if (!page.scheme) {
    while (cut < page.end && is_under(ceiling, cut, NULL, run)) cut += record_size(cut);
    return cut;
  }
  size_t size = page.scheme->stored_size;
  while (cut < page.end) {
    const uint8_t *middle = cut + (size_t)(page.end - cut) / size / 2 * size;
    if (is_under(ceiling, middle, page.scheme, run))
      cut = middle + size;
    else
      page.end = middle;
  }
  return cut;
}

static bool take_under(const Merge *merge, size_t run, const Ceiling *ceiling) {
  RunReader *reader = ITEMS(merge->readers, RunReader) + run;
  reader->taken = 0;
  while (reader->at < reader->offered) {
    Page page = page_at(merge, reader, reader->at);
    reader->at = (size_t)(page.end - reader->window.bytes);
    bool is_all_under =
        reader->at < reader->offered && is_under(ceiling, page.end + PAGE_HEADER, page.scheme, run);
    const uint8_t *cut = is_all_under ? page.end : find_cut(ceiling, page, run);
    size_t size = (size_t)(cut - page.start);
    if (!buffer_append(ceiling->context, &ceiling->task->copies, page.start, size)) return false;
    reader->taken += size;
    if (cut < page.end) { /* the rest becomes a page, with its header over what was taken */
      reader->at = (size_t)(cut - reader->window.bytes) - PAGE_HEADER;
      write_page_header(reader->window.bytes + reader->at, (size_t)(page.end - cut), page.scheme);
      break;
    }
  }
  return !failed(ceiling->context);
}

/* Neighbours in one form make one slice, so records alone are sorted where they were copied to. */
static bool slice_taken_rows(Context *context, const Merge *merge, SortTask *task) {
  Slice slice = {task->copies.bytes, task->copies.bytes};
  const TupleScheme *scheme = NULL;
  for (size_t i = 0; i < ITEM_COUNT(merge->readers, RunReader); i++) {
    const RunReader *reader = ITEMS(merge->readers, RunReader) + i;
    if (reader->taken && reader->scheme != scheme) {
      if (!task_add_rows(context, task, slice, scheme)) return false;
      slice.start = slice.end;
      scheme = reader->scheme;
    }
    slice.end += reader->taken;
  }
  return task_add_rows(context, task, slice, scheme);
}

bool merge_claim(Context *context, Merge *merge, SortTask *task) {
  RunReader *readers = ITEMS(merge->readers, RunReader);
  size_t run_count = ITEM_COUNT(merge->readers, RunReader);
  Buffer floor = merge->ceiling;
  merge->ceiling = merge->floor;
  merge->floor = floor;
  Ceiling ceiling = {context, task, &merge->ceiling, .run = SIZE_MAX};
  for (size_t i = 0; i < run_count; i++) {
    const uint8_t *last;
    if (!offer_pages(context, merge, &readers[i], &last)) return false;
    bool is_lower = last && is_under(&ceiling, last, readers[i].scheme, i);
    if (is_lower && !lower_ceiling(&ceiling, last, readers[i].scheme, i)) return false;
  }
  task->shared = task->slices.size = task->copies.size = 0;
  if (ceiling.run != SIZE_MAX && floor.size)
    task->shared = shared_prefix(floor.bytes, merge->ceiling.bytes, floor.size);
  for (size_t i = 0; i < run_count; i++)
    if (!take_under(merge, i, &ceiling)) return false;
  return task->copies.size && slice_taken_rows(context, merge, task);
}

void merge_free(Context *context, Merge *merge) {
  for (size_t i = 0; i < ITEM_COUNT(merge->readers, RunReader); i++)
    buffer_free(context, &ITEMS(merge->readers, RunReader)[i].window);
  FREE_BUFFERS(context, &merge->readers, &merge->floor, &merge->ceiling);
}
