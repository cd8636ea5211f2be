/* Streams, keeps and indexes a job's results, all within the job's memory budget. */
#include "sqlite/tables/results.h"

#include "base/hash.h"
#include "sqlite/host/module.h"
#include "value/json.h"

static Context *results_context(const Results *results) { return &results->query->session.context; }

Results *results_new(Query *query, const Declaration *declared) {
  Results *results = module_allocate(sizeof *results);
  if (!results) {
    query_free(query);
    return NULL;
  }
  results->query = query;
  results->declared = declared;
  results->matcher = (Matcher){.session = &query->session, .seed = os_random_seed()};
  return results;
}

void results_free(Results *results) {
  if (!results) return;
  Context *context = results_context(results);
  query_end_job(results->query); /* its threads may be reading the filter */
  matcher_close(&results->matcher);
  buffer_free(context, &results->json);
  result_store_free(context, &results->store);
  for (size_t i = 0; i < RESULT_INDEXES_MAX; i++)
    hash_index_free(context, &results->indexes[i].index);
  query_free(results->query);
  sqlite3_free(results);
}

static bool hash_column(Results *results, size_t column, const Cell *cell, uint64_t *hash) {
  return matcher_hash(&results->matcher, cell, results->declared->text_columns >> column & 1, hash);
}

static bool hash_sought_value(Results *results, size_t column, sqlite3_value *value,
                              uint64_t *hash) {
  Cell cell;
  return cell_from_value(value, &cell) ? hash_column(results, column, &cell, hash)
                                       : session_out_of_memory(&results->query->session);
}

/* Whether leaving out the rows of other keys changes nothing about the rest. A pipe is read
 * whole, as it could not be read again if a rowid were asked for. */
static bool can_filter_keys(const Results *results) {
  const Shape *shape = &results->query->plan.shape;
  return (results->declared->packed ? shape->key_count == 1 : shape->key_count >= 1) &&
         shape->keys->collation == COLLATE_BINARY &&
         shape->partitioning.partitioner != PARTITION_RANGE && !results->query->read_once;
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
  results->sought = (SoughtKey){.seed = results->matcher.seed,
                                .text_column = results->declared->text_columns & 1};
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
    if (!buffer_append(context, json, i ? "," : "[", 1)) return false;
    bool added = verbatim ? buffer_append(context, json, cells[i].bytes, cells[i].size)
                          : json_append(context, json, &cells[i]);
    if (!added) return false;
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
  if (results->declared->packed) {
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
  Query *query = results->query;
  if (!job_rewind(query->job, results->used_values)) return false;
  results->kept = result_store_fill(results_context(results), &results->store, query->job,
                                    query_cell_count(query));
  query_end_job(query);
  return results->kept;
}

static bool sought_cell(Results *results, size_t column, Cell *cell) {
  bool is_json = false;
  if (column < SOUGHT_COLUMNS_MAX) return results_cell(results, column, cell, &is_json);
  uint64_t number = column == SOUGHT_N ? results->row->n : results->rowid;
  *cell = (Cell){.integer = (int64_t)number, .type = CELL_INTEGER};
  return true;
}

/* Of the `values`, or without them of the present row. False as matcher_hash is. */
static bool hash_columns(Results *results, uint64_t columns, sqlite3_value **values,
                         uint64_t *combined) {
  for (*combined = 0; columns; columns &= columns - 1) {
    size_t column = (size_t)__builtin_ctzll(columns);
    uint64_t hash = 0;
    Cell cell;
    if (values && !hash_sought_value(results, column, *values++, &hash)) return false;
    if (!values && !sought_cell(results, column, &cell)) return false;
    if (!values && !hash_column(results, column, &cell, &hash)) return false;
    *combined = hash_bytes(&hash, sizeof hash, *combined);
  }
  return true;
}

static bool build_index(Results *results, HashIndex *index, uint64_t columns) {
  Context *context = results_context(results);
  result_store_rewind(&results->store);
  while (results_next(results) && results->row) {
    uint64_t hash = 0;
    if (!hash_columns(results, columns, NULL, &hash)) return false;
    if (!hash_index_add(context, index, &results->store, hash)) return false;
  }
  return hash_index_finish(context, index, &results->store);
}

/* NULL if there can be none. */
static const HashIndex *index_on(Results *results, uint64_t columns) {
  for (size_t i = 0; i < RESULT_INDEXES_MAX; i++) {
    HashIndex *index = &results->indexes[i].index;
    if (!results->indexes[i].columns) {
      results->indexes[i].columns = columns;
      results->indexes[i].usable = build_index(results, index, columns);
    }
    if (results->indexes[i].columns == columns) return results->indexes[i].usable ? index : NULL;
  }
  return NULL;
}

bool results_start(Results *results, uint64_t columns, sqlite3_value **values) {
  Context *context = results_context(results);
  context_enter(context);
  if (!results->scanned) {
    results->scanned = true;
    return job_rewind(results->query->job, results->used_values) && results_next(results);
  }
  if (!results->kept && !keep_rows(results)) return false;
  uint64_t hash = 0;
  const HashIndex *index = NULL;
  if (columns && hash_columns(results, columns, values, &hash)) index = index_on(results, columns);
  result_store_rewind(&results->store);
  if (index) result_store_seek(context, &results->store, index, hash);
  return !failed(context) && results_next(results);
}

bool results_next(Results *results) {
  Context *context = results_context(results);
  context_enter(context);
  if (results->kept) {
    results->row = result_store_next(context, &results->store, &results->rowid);
  } else {
    results->row = job_next(results->query->job);
    results->rowid++;
  }
  return results->row || !failed(context);
}
