/* Chooses how much of the job each scan runs, and reads its rows. */
#include "sqlite/tables/results.h"

#include "base/sizes.h"
#include "os/os.h"
#include "sqlite/host/explain.h"
#include "value/packed.h"

static Context *results_context(const Results *results) { return &results->query->session.context; }

int results_new(CreatedTable *table, const ScanPlan *scan, int given, sqlite3_value **argv,
                Results **made) {
  Results *results = module_allocate(sizeof *results);
  if (!results) return SQLITE_NOMEM;
  int code = arguments_take(&results->arguments, given, argv) ? SQLITE_OK : SQLITE_NOMEM;
  if (code == SQLITE_OK) code = created_table_query(table, &results->arguments, &results->query);
  if (code != SQLITE_OK) {
    arguments_free(&results->arguments);
    module_release(results);
    return code;
  }
  Query *query = results->query;
  results->declared = table->declared;
  results->serial = scan->serial;
  results->used_values = scan->used_values;
  results->own_limit = query->plan.listing.limit;
  results->matcher = (Matcher){.session = &query->session, .seed = os_random_seed()};
  results->narrowing =
      (Narrowing){.query = query, .declared = &results->declared, .matcher = &results->matcher};
  results->kept =
      (KeptResults){.query = query, .declared = &results->declared, .matcher = &results->matcher};
  results->presorted = (Presorted){.context = &query->session.context,
                                   .shape = &query->plan.shape,
                                   .listing = &query->plan.listing,
                                   .used_values = scan->used_values,
                                   .store = &results->kept.store};
  *made = results;
  return SQLITE_OK;
}

void results_clear(Results *results) {
  query_end_job(results->query);
  kept_clear(&results->kept);
  if (presorted_held(&results->presorted) > SMALL_BUFFERS_MOST) presorted_free(&results->presorted);
  buffer_free(results_context(results), &results->json);
  narrowing_end(&results->narrowing);
  lookup_renew(&results->narrowing.lookup);
  results->scope = SCOPE_NONE;
  results->wants_all = results->is_kept = false;
  results->row = NULL;
}

void results_free(Results *results) {
  if (!results) return;
  results_clear(results);
  kept_free(&results->kept);
  presorted_free(&results->presorted);
  lookup_close(&results->narrowing.lookup);
  query_free(results->query);
  arguments_free(&results->arguments);
  module_release(results);
}

/* ---- Loading */

static void begin_load(Results *results, Scope scope, Lookup *lookup) {
  Query *query = results->query;
  query_end_job(query);
  kept_clear(&results->kept);
  results->is_scanned = results->is_kept = false;
  results->scope = scope;
  results->changes = sqlite3_total_changes64(query->session.db);
  query->scan.read_part = lookup ? lookup_read : NULL;
  query->scan.part = lookup;
}

static bool load_every_row(Results *results, const KeyFilter *filter) {
  begin_load(results, filter ? SCOPE_ONE_PLAN : SCOPE_ALL, NULL);
  return query_load(results->query, filter);
}

/* False if it takes a job after all, and on failure. */
static bool load_presorted(Results *results, Lookup *lookup) {
  enum { REFUSALS_MOST = 2, CREDIT_MOST = 100 };
  if (results->refusals == REFUSALS_MOST || !lookup_can_presort(lookup)) return false;
  begin_load(results, SCOPE_ONE_SCAN, lookup);
  if (!presorted_begin(&results->presorted)) return false;
  results->is_kept = true;
  lookup->presorted = &results->presorted;
  lookup_read(lookup);
  lookup->presorted = NULL;
  if (lookup->gave_up) {
    results->refusals++;
    return false;
  }
  if (results->refusals > -CREDIT_MOST) results->refusals--;
  presorted_end(&results->presorted);
  stats_begin(results->query->connection, results_context(results));
  return !failed(results_context(results));
}

/* False if the whole job must run after all, and on failure. */
static bool load_one_lookup(Results *results) {
  Lookup *lookup = &results->narrowing.lookup;
  if (load_presorted(results, lookup)) return true;
  begin_load(results, SCOPE_ONE_SCAN, lookup);
  return query_load_part(results->query) && !lookup->gave_up;
}

/* False if the whole job must run after all, and on failure. See table_lookup.c for the two runs.
 */
static bool load_by_lookup(Results *results) {
  Narrowing *narrowing = &results->narrowing;
  Lookup *lookup = &narrowing->lookup;
  lookup->reverses = false;
  if (!load_one_lookup(results)) return false;
  if (!results->query->table.is_table) {
    uint64_t hash = 0, reversed_hash = 0;
    if (!job_digest(results->query->job, false, &hash)) return false;
    lookup->reverses = true;
    if (!load_one_lookup(results)) return false;
    if (!job_digest(results->query->job, false, &reversed_hash) || reversed_hash != hash)
      return false;
  }
  if (narrowing->is_constant && !lookup->next_key)
    results->scope = narrowing->condition_count ? SCOPE_ONE_PLAN : SCOPE_ALL;
  return !failed(results_context(results));
}

/* Without an index, the rows of other keys than a constant can still be dropped as they are read. A
 * pipe is read whole, as it could not be read again if a rowid were asked for. */
static bool can_filter_keys(Results *results, const ScanPlan *scan) {
  const Query *query = results->query;
  const Shape *shape = &query->plan.shape;
  const Constraint *first = scan->constraints;
  if (!scan->constraint_count || first->column || !first->is_constant || is_range(first) ||
      first->collation)
    return false;
  if (scan->constraints[scan->constraint_count - 1].column == SOUGHT_ROWID || query->read_once)
    return false;
  if (!shape->key_count || (results->declared.packed && shape->key_count > 1)) return false;
  if (shape->keys->collation != COLLATE_BINARY || !plan_keys_are_independent(&query->plan))
    return false;
  Cell key;
  if (!cell_from_value(first->value, &key)) return session_out_of_memory(&results->query->session);
  results->sought =
      (SoughtKey){.seed = results->matcher.seed, .text_column = results->declared.text_columns & 1};
  results->filter = (KeyFilter){&results->sought, may_be_sought_key};
  return matcher_hash(&results->matcher, &key, results->sought.text_column, &results->sought.hash);
}

static bool lists_are_binary(Results *results, const ScanPlan *scan) {
  bool has_list = false;
  for (size_t i = 0; i < scan->constraint_count; i++)
    has_list |= scan->constraints[i].comparison == COMPARE_IN;
  if (has_list && scan->serial != results->lists_serial) {
    results->lists_are_binary = !running_sql_may_collate(&results->query->session);
    results->lists_serial = scan->serial;
  }
  return results->lists_are_binary;
}

/* The first rows of one big group are its top N. */
static uint64_t limit_for_scan(const Results *results, const ScanPlan *scan) {
  const Plan *plan = &results->query->plan;
  if (!plan->listing.rows || plan->shape.key_count || !plan_keys_are_independent(plan))
    return results->own_limit;
  return lesser(results->own_limit, greater(scan->most_rows, 1));
}

static void end_lookups(Results *results) {
  results->wants_all = true;
  narrowing_end(&results->narrowing);
}

static bool load_for_scan(Results *results, const ScanPlan *scan) {
  Query *query = results->query;
  bool is_first = results->scope == SCOPE_NONE, is_own_plan = scan->serial == results->serial;
  /* The job may still be reading its listing. */
  query_end_job(query);
  query->plan.listing.limit = limit_for_scan(results, scan);
  if (is_own_plan && !results->wants_all &&
      narrowing_begin(&results->narrowing, scan, lists_are_binary(results, scan)) &&
      load_by_lookup(results))
    return true;
  end_lookups(results);
  if (is_first && is_own_plan && can_filter_keys(results, scan))
    return load_every_row(results, &results->filter);
  return !failed(results_context(results)) && load_every_row(results, NULL);
}

/* ---- Scanning */

static bool keep_results(Results *results) {
  Query *query = results->query;
  results->is_kept = true;
  if (!job_rewind(query->job, results->used_values)) return false;
  bool kept = result_store_fill(results_context(results), &results->kept.store, query->job);
  query_end_job(query);
  return kept;
}

/* Goes to before the first of the results at hand. */
static bool rewind_results(Results *results) {
  results->number = 0;
  results->is_scanned = true;
  if (!results->is_kept) return job_rewind(results->query->job, results->used_values);
  result_store_rewind(&results->kept.store);
  return true;
}

static bool next_result_at_hand(Results *results) {
  if (results->is_kept) {
    results->row =
        result_store_next(results_context(results), &results->kept.store, &results->number);
  } else {
    results->row = job_next(results->query->job);
    results->number++;
  }
  return results->row != NULL;
}

static uint64_t hash_of_row_key(const Results *results) {
  return hash_cells(results->row->cells, results->query->plan.shape.key_count,
                    results->matcher.seed);
}

static void mark_row(const Results *results, RowMark *mark) {
  uint64_t key = hash_of_row_key(results);
  *mark = (RowMark){key, key == mark->key ? mark->count + 1 : 1};
}

/* Runs the whole job in place of a lookup, and goes to the marked row, or to before the first. */
static bool move_to_whole_job(Results *results, RowMark mark) {
  results->row = NULL;
  end_lookups(results);
  if (!load_every_row(results, NULL) || !rewind_results(results)) return false;
  while (mark.count && next_result_at_hand(results))
    mark.count -= hash_of_row_key(results) == mark.key;
  return !mark.count ||
         fail(results_context(results), "the source changed while it was being read");
}

/* If the next keys leave a doubt, the whole job takes over after the last row that was given. */
static bool go_on_walking(Results *results) {
  if (load_one_lookup(results)) return rewind_results(results);
  return !failed(results_context(results)) && move_to_whole_job(results, results->walked);
}

bool results_next(Results *results) {
  Context *context = results_context(results);
  context_enter(context);
  while (!next_result_at_hand(results))
    if (failed(context) || !narrowing_go_on(&results->narrowing) || !go_on_walking(results))
      return !failed(context);
  if (results->narrowing.lookup.next_key) mark_row(results, &results->walked);
  return true;
}

bool results_start(Results *results, const ScanPlan *scan) {
  context_enter(results_context(results));
  results->row = NULL;
  results->walked = (RowMark){0};
  bool is_at_hand = results->scope == SCOPE_ALL ||
                    (results->scope == SCOPE_ONE_PLAN && scan->serial == results->serial);
  if (!is_at_hand || limit_for_scan(results, scan) > results->query->plan.listing.limit) {
    if (!load_for_scan(results, scan)) return false;
  }
  if (!results->is_scanned) return rewind_results(results) && results_next(results);
  if (!results->is_kept && !keep_results(results)) return false;
  return kept_search(&results->kept, scan, lists_are_binary(results, scan)) &&
         results_next(results);
}

/* A job that left keys out does not know its rowids. SQLite gives no warning that it will ask, and
 * seldom does: the whole job is then run up to this row. */
bool results_rowid(Results *results, uint64_t *rowid) {
  context_enter(results_context(results));
  if (results->scope != SCOPE_ALL) {
    RowMark mark = {hash_of_row_key(results), 0};
    uint64_t number = results->number;
    if (!rewind_results(results)) return false;
    while (results->number < number && next_result_at_hand(results))
      mark.count += hash_of_row_key(results) == mark.key;
    if (!move_to_whole_job(results, mark)) return false;
  }
  *rowid = results->number;
  return true;
}
