/* Streams, keeps and indexes a job's results, all within the job's memory budget. */
#include "sqlite/tables/results.h"

#include "base/hash.h"
#include "base/sizes.h"
#include "os/os.h"
#include "sqlite/tables/module.h"
#include "value/json.h"
#include "value/packed.h"

/* A kept row is this, and then its packed cells. */
typedef struct {
  uint64_t place, n, part;
} KeptRowHead;

/* Sorted by hash, and then by offset, which is the order of the results. */
typedef struct {
  int64_t hash;
  uint64_t offset;
} IndexEntry;

static Context *results_context(const Results *results) { return &results->query->session.context; }

Results *results_new(Query *query, ResultLayout layout) {
  Results *results = module_allocate(sizeof *results);
  if (!results) {
    query_free(query);
    return NULL;
  }
  results->query = query;
  results->layout = layout;
  results->matcher = (Matcher){.session = &query->session, .seed = os_random_seed()};
  return results;
}

void results_free(Results *results) {
  if (!results) return;
  Context *context = results_context(results);
  query_end_job(results->query); /* its threads may be reading the filter */
  matcher_close(&results->matcher);
  buffer_free(context, &results->json);
  buffer_free(context, &results->block);
  spool_free(context, &results->kept_rows);
  for (size_t i = 0; i < RESULT_INDEXES_MAX; i++) {
    spool_free(context, &results->indexes[i].entries);
    buffer_free(context, &results->indexes[i].directory);
  }
  query_free(results->query);
  sqlite3_free(results);
}

static bool hash_column(Results *results, size_t column, const Cell *cell, uint64_t *hash) {
  return matcher_hash(&results->matcher, cell, results->layout.text_columns >> column & 1, hash);
}

static bool hash_sought_value(Results *results, size_t column, sqlite3_value *value,
                              uint64_t *hash) {
  Cell cell;
  return cell_from_value(value, &cell) ? hash_column(results, column, &cell, hash)
                                       : session_out_of_memory(&results->query->session);
}

/* Whether leaving out the rows of other keys changes nothing about the rest. A stream is read
 * whole, as it could not be read again if a rowid were asked for. */
static bool can_filter_keys(const Results *results) {
  const Shape *shape = &results->query->plan.shape;
  return (results->layout.packed ? shape->key_count == 1 : shape->key_count >= 1) &&
         shape->keys->collation == COLLATE_BINARY &&
         shape->partitioning.partitioner != PARTITION_RANGE && !results->query->stream;
}

bool results_load(Results *results, const Shortcuts *shortcuts) {
  Plan *plan = &results->query->plan;
  results->used_values = shortcuts->used_values;
  results->row_limit = UINT64_MAX;
  /* The first rows of one big group are its top N. */
  if (plan->listing.rows && !plan->shape.key_count &&
      plan->shape.partitioning.partitioner != PARTITION_RANGE) {
    results->row_limit = greater(shortcuts->row_limit, 1);
    plan->listing.limit = lesser(plan->listing.limit, results->row_limit);
  }
  results->sought =
      (SoughtKey){.seed = results->matcher.seed, .text_column = results->layout.text_columns & 1};
  results->filter = (KeyFilter){&results->sought, may_be_sought_key};
  results->filtered = shortcuts->first_key && can_filter_keys(results) &&
                      hash_sought_value(results, 0, shortcuts->first_key, &results->sought.hash);
  return !failed(results_context(results)) &&
         query_load(results->query, results->filtered ? &results->filter : NULL);
}

bool results_suffice(Results *results, const Shortcuts *shortcuts) {
  if (failed(results_context(results)) || shortcuts->used_values & ~results->used_values ||
      shortcuts->row_limit > results->row_limit)
    return false;
  uint64_t hash = 0;
  return !results->filtered ||
         (shortcuts->first_key && hash_sought_value(results, 0, shortcuts->first_key, &hash) &&
          hash == results->sought.hash);
}

static bool pack_as_json(Results *results, const Cell *cells, size_t cell_count, bool nested,
                         Cell *array) {
  Context *context = results_context(results);
  Buffer *json = &results->json;
  json->size = 0;
  for (size_t i = 0; i < cell_count; i++) {
    bool verbatim = nested && cells[i].type == CELL_TEXT;
    if (!buffer_append(context, json, i ? "," : "[", 1) ||
        !(verbatim ? buffer_append(context, json, cells[i].bytes, cells[i].size)
                   : json_append(context, json, &cells[i])))
      return false;
  }
  if (!buffer_append(context, json, "]", 1)) return false;
  *array = text_cell(json->bytes, json->size);
  return json->size <= context->host->max_length ||
         fail_as(context, STATUS_TOO_BIG,
                 "a row's columns are too long to pack in one JSON array; CREATE VIRTUAL TABLE "
                 "gives each its own column");
}

bool results_cell(Results *results, size_t column, Cell *cell, bool *is_json) {
  const Plan *plan = &results->query->plan;
  size_t key_count = plan->shape.key_count;
  size_t first = column;
  size_t cell_count = 1;
  bool is_value = column >= key_count;
  if (results->layout.packed) {
    is_value = column == 1;
    first = is_value ? key_count : 0;
    cell_count = is_value ? plan->shape.value_count : key_count;
  }
  *is_json = is_value && !plan->listing.rows && plan->listing.format == FORMAT_JSON;
  if (cell_count <= 1) {
    *cell = cell_count ? results->row->cells[first] : (Cell){.type = CELL_NULL};
    return true;
  }
  bool nested = *is_json;
  *is_json = true;
  return pack_as_json(results, results->row->cells + first, cell_count, nested, cell);
}

static bool keep_rows(Results *results) {
  Context *context = results_context(results);
  Query *query = results->query;
  size_t cell_count = query_cell_count(query);
  Buffer *block = &results->block;
  results->cells = arena_zeroed(context, &query->session.arena, (cell_count + 1) * sizeof(Cell));
  results->kept_rows.allowance = side_share(context);
  if (!results->cells || !job_rewind(query->job, results->used_values)) return false;
  KeptRowHead head = {0};
  for (const Result *row = NULL; (row = job_next(query->job));) {
    head = (KeptRowHead){head.place + 1, row->n, row->part};
    block->size = 0;
    if (!buffer_append(context, block, &head, sizeof head) ||
        !pack_cells(context, block, row->cells, cell_count) ||
        !spool_append_block(context, &results->kept_rows, block->bytes, block->size))
      return false;
  }
  query_end_job(query);
  results->kept = true;
  results->kept_count = head.place;
  return !failed(context);
}

/* Advances `*offset`. */
static bool read_kept_row(Results *results, uint64_t *offset) {
  if (!spool_read_block(results_context(results), &results->kept_rows, offset, &results->block))
    return false;
  const KeptRowHead *head = ITEMS(results->block, KeptRowHead);
  unpack_cells(results->block.bytes + sizeof *head, results->cells,
               query_cell_count(results->query));
  results->kept_row = (Result){results->cells, head->n, (uint32_t)head->part};
  results->row = &results->kept_row;
  results->place = head->place;
  return true;
}

static bool sought_cell(Results *results, size_t column, Cell *cell) {
  bool is_json = false;
  if (column < SOUGHT_COLUMNS_MAX) return results_cell(results, column, cell, &is_json);
  uint64_t number = column == SOUGHT_N ? results->row->n : results->place;
  *cell = (Cell){.integer = (int64_t)number, .type = CELL_INTEGER};
  return true;
}

/* Of the `values`, or without them of the present row. False as matcher_hash is. */
static bool hash_columns(Results *results, uint64_t columns, sqlite3_value **values,
                         int64_t *combined) {
  *combined = 0;
  for (; columns; columns &= columns - 1) {
    size_t column = (size_t)__builtin_ctzll(columns);
    uint64_t hash = 0;
    Cell cell;
    if (values
            ? !hash_sought_value(results, column, *values++, &hash)
            : !sought_cell(results, column, &cell) || !hash_column(results, column, &cell, &hash))
      return false;
    *combined = (int64_t)(hash_bytes(&hash, sizeof hash, (uint64_t)*combined) >> 1);
  }
  return true;
}

/* Begins the buckets up to this one at the next entry. */
static bool begin_buckets(Context *context, ResultIndex *index, uint64_t bucket) {
  uint64_t next_entry = spool_size(&index->entries) / sizeof(IndexEntry);
  while (ITEM_COUNT(index->directory, uint64_t) <= bucket)
    if (!buffer_append(context, &index->directory, &next_entry, sizeof next_entry)) return false;
  return true;
}

static bool sort_index_entries(Results *results, ResultIndex *index, Job *sorter) {
  Context *context = results_context(results);
  for (uint64_t offset = 0; offset < spool_size(&results->kept_rows);) {
    Cell entry[] = {{.type = CELL_INTEGER}, {.integer = (int64_t)offset, .type = CELL_INTEGER}};
    if (!keep_going(context) || !read_kept_row(results, &offset) ||
        !hash_columns(results, index->columns, NULL, &entry->integer) ||
        !job_add_row(sorter, entry))
      return false;
  }
  if (!job_rewind(sorter, UINT64_MAX)) return false;
  for (const Result *row = NULL; (row = job_next(sorter));) {
    IndexEntry entry = {row->cells[0].integer, (uint64_t)row->cells[1].integer};
    if (!begin_buckets(context, index, (uint64_t)entry.hash >> index->shift) ||
        !spool_append(context, &index->entries, &entry, sizeof entry))
      return false;
  }
  return begin_buckets(context, index, 1ULL << (63 - index->shift));
}

/* The entries are sorted by a job of their own, since they may not fit in memory either. */
static void build_index(Results *results, ResultIndex *index, uint64_t columns) {
  static const Term by_hash = {.column = 0, .collation = COLLATE_BINARY};
  static const uint32_t offset_column = 1;
  static const Shape shape = {.width = 2,
                              .keys = &by_hash,
                              .key_count = 1,
                              .values = &offset_column,
                              .value_count = 1,
                              .partitioning = {.parts = 1}};
  Context *context = results_context(results);
  index->columns = columns;
  index->entries.allowance = side_share(context);
  size_t most_buckets = lesser(results->kept_count, side_share(context) / 4 / sizeof(uint64_t));
  index->shift = (unsigned)__builtin_clzll(most_buckets | 1);
  Job *sorter = job_new(context, &shape, &every_row, NULL);
  index->usable = sorter && sort_index_entries(results, index, sorter);
  job_free(sorter);
}

/* NULL if there can be none. */
static const ResultIndex *index_on(Results *results, uint64_t columns) {
  for (ResultIndex *index = results->indexes; index < results->indexes + RESULT_INDEXES_MAX;
       index++) {
    if (!index->columns) build_index(results, index, columns);
    if (index->columns == columns) return index->usable ? index : NULL;
  }
  return NULL;
}

static bool read_index_entry(Results *results, uint64_t offset, IndexEntry *entry) {
  return spool_read(results_context(results), &results->index->entries, offset, entry,
                    sizeof *entry);
}

static void seek_hash(Results *results) {
  const uint64_t *bucket =
      ITEMS(results->index->directory, uint64_t) + (results->hash >> results->index->shift);
  uint64_t low = bucket[0];
  uint64_t high = bucket[1];
  IndexEntry entry;
  while (low < high) {
    uint64_t middle = low + (high - low) / 2;
    if (!read_index_entry(results, middle * sizeof entry, &entry)) return;
    if (entry.hash < results->hash)
      low = middle + 1;
    else
      high = middle;
  }
  results->offset = low * sizeof entry;
}

bool results_start(Results *results, uint64_t columns, sqlite3_value **values) {
  Context *context = results_context(results);
  context_enter(context);
  results->offset = 0;
  results->index = NULL;
  if (!results->scanned) {
    results->scanned = true;
    return job_rewind(results->query->job, results->used_values) && results_next(results);
  }
  if (!results->kept && !keep_rows(results)) return false;
  if (columns && hash_columns(results, columns, values, &results->hash))
    results->index = index_on(results, columns);
  if (results->index) seek_hash(results);
  return !failed(context) && results_next(results);
}

static bool next_indexed_row(Results *results) {
  IndexEntry entry;
  if (results->offset == spool_size(&results->index->entries)) return true;
  if (!read_index_entry(results, results->offset, &entry)) return false;
  results->offset += sizeof entry;
  return entry.hash != results->hash || read_kept_row(results, &entry.offset);
}

bool results_next(Results *results) {
  Context *context = results_context(results);
  results->row = NULL;
  if (results->index) return next_indexed_row(results);
  if (results->kept)
    return results->offset == spool_size(&results->kept_rows) ||
           read_kept_row(results, &results->offset);
  context_enter(context);
  results->row = job_next(results->query->job);
  results->place++;
  return results->row || !failed(context);
}
