/* A row's hash is the sum of one for each indexed column, so the values of an IN can take turns in
 * it. */
#include "sqlite/tables/kept.h"

#include "base/hash.h"
#include "base/text.h"
#include "sqlite/host/collations.h"

static Context *kept_context(const KeptResults *kept) { return &kept->query->session.context; }

/* NOCASE stops at a NUL, and RTRIM ignores blanks at the end. One form serves both. */
static bool fold_text(KeptResults *kept, Cell *text) {
  if (!buffer_reserve(kept_context(kept), &kept->folded, text->size)) return false;
  size_t size = 0;
  for (; size < text->size && text->bytes[size]; size++)
    kept->folded.bytes[size] = lower_ascii(text->bytes[size]);
  while (size && kept->folded.bytes[size - 1] == ' ') size--;
  *text = text_cell(kept->folded.bytes, size);
  return true;
}

/* A join on n or the rowid tends to ask for one after another, so their hashes are neighbours in
 * the index. False for text that only SQLite can read. */
static bool add_ordinal_hash(Cell cell, uint64_t *sum) {
  enum { NEIGHBOUR_SHIFT = 42 };
  int64_t ordinal = cell.type == CELL_INTEGER ? cell.integer : 0;
  if (cell.type == CELL_REAL && is_whole_real(cell.real)) ordinal = (int64_t)cell.real;
  if (cell.type == CELL_TEXT && !parse_short_integer(cell.bytes, cell.size, &ordinal) &&
      cell.size && number_like_size(&cell) == cell.size)
    return false;
  *sum += (uint64_t)ordinal << NEIGHBOUR_SHIFT | (uint64_t)ordinal >> (64 - NEIGHBOUR_SHIFT);
  return true;
}

/* Adds to `*sum`. False as matcher_hash is. */
static bool add_cell_hash(KeptResults *kept, IndexedColumns on, unsigned column, Cell cell,
                          uint64_t *sum) {
  if (column >= SOUGHT_N) return add_ordinal_hash(cell, sum);
  uint64_t hash = 0;
  if (on.folded >> column & 1 && cell.type == CELL_TEXT && !fold_text(kept, &cell)) return false;
  if (!matcher_hash(kept->matcher, &cell, kept->declared->text_columns >> column & 1, &hash))
    return false;
  *sum += hash_bytes(&hash, sizeof hash, column);
  return true;
}

static bool add_value_hash(KeptResults *kept, IndexedColumns on, unsigned column,
                           sqlite3_value *value, uint64_t *sum) {
  Cell cell;
  if (!cell_from_value(value, &cell)) return session_out_of_memory(&kept->query->session);
  return add_cell_hash(kept, on, column, cell, sum);
}

static bool hash_kept_row(KeptResults *kept, IndexedColumns on, const Result *row, uint64_t rowid,
                          uint64_t *sum) {
  for (uint64_t rest = on.columns; rest; rest &= rest - 1) {
    unsigned column = (unsigned)__builtin_ctzll(rest);
    Cell cell = {.integer = (int64_t)(column == SOUGHT_N ? row->n : rowid), .type = CELL_INTEGER};
    bool is_json = false;
    if (column < SOUGHT_COLUMNS_MAX &&
        !declared_cell(kept->query, kept->declared, row, column, &kept->json, &cell, &is_json))
      return false;
    if (!add_cell_hash(kept, on, column, cell, sum)) return false;
  }
  return true;
}

static bool build_kept_index(KeptResults *kept, KeptIndex *index) {
  Context *context = kept_context(kept);
  uint64_t rowid = 0;
  result_store_rewind(&kept->store);
  for (const Result *row; (row = result_store_next(context, &kept->store, &rowid));) {
    uint64_t hash = 0;
    if (!hash_kept_row(kept, index->on, row, rowid, &hash)) return false;
    if (!hash_index_add(context, &index->index, &kept->store, hash)) return false;
  }
  return hash_index_finish(context, &index->index, &kept->store);
}

/* NULL if there can be none. */
static const HashIndex *kept_index_on(KeptResults *kept, IndexedColumns on) {
  for (KeptIndex *index = kept->indexes; index < kept->indexes + KEPT_INDEXES_MOST; index++) {
    if (!index->on.columns) {
      index->on = on;
      index->usable = build_kept_index(kept, index);
    }
    if (index->on.columns == on.columns && index->on.folded == on.folded)
      return index->usable ? &index->index : NULL;
  }
  return NULL;
}

static bool can_fold(KeptResults *kept, const char *collation) {
  if (sqlite3_stricmp(collation, "NOCASE") != 0 && sqlite3_stricmp(collation, "RTRIM") != 0)
    return false;
  Session *session = &kept->query->session;
  if (!kept->folds)
    kept->folds =
        host_collation_is_builtin(session, "NOCASE") && host_collation_is_builtin(session, "RTRIM")
            ? CHOICE_YES
            : CHOICE_NO;
  return kept->folds == CHOICE_YES;
}

/* False if every row must be scanned after all. */
static bool choose_listed_rows(KeptResults *kept, IndexedColumns on, const HashIndex *index,
                               const Constraint *list, bool is_binary_list, uint64_t others) {
  sqlite3_value *value = NULL;
  result_store_rewind(&kept->store);
  int code = sqlite3_vtab_in_first(list->value, &value);
  for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(list->value, &value)) {
    uint64_t hash = others;
    if (!is_binary_list && sqlite3_value_type(value) == SQLITE_TEXT) return false;
    if (!add_value_hash(kept, on, list->column, value, &hash)) return false;
    if (!result_store_choose(kept_context(kept), &kept->store, index, hash)) return false;
  }
  if (code != SQLITE_DONE) return session_fail(&kept->query->session, code);
  result_store_begin_chosen(&kept->store);
  return true;
}

static bool has_variable_equality(const ScanPlan *scan) {
  for (size_t i = 0; i < scan->constraint_count; i++) {
    const Constraint *constraint = &scan->constraints[i];
    if (!constraint->is_constant && !is_range(constraint) && constraint->comparison != COMPARE_IN)
      return true;
  }
  return false;
}

/* False if every row must be scanned. */
static bool search_by_index(KeptResults *kept, const ScanPlan *scan, bool lists_are_binary) {
  IndexedColumns on = {0};
  const Constraint *list = NULL;
  uint64_t hash = 0;
  for (size_t i = 0; i < scan->constraint_count; i++) {
    const Constraint *constraint = &scan->constraints[i];
    if (is_range(constraint) || (constraint->collation && !can_fold(kept, constraint->collation)))
      continue;
    /* A join would go through a long list for each of its rows. */
    if (constraint->comparison == COMPARE_IN && has_variable_equality(scan)) continue;
    on.columns |= 1ULL << constraint->column;
    if (constraint->collation) on.folded |= 1ULL << constraint->column;
    if (constraint->comparison == COMPARE_IN)
      list = constraint;
    else if (!add_value_hash(kept, on, constraint->column, constraint->value, &hash))
      return false;
  }
  const HashIndex *index = on.columns ? kept_index_on(kept, on) : NULL;
  if (!index) return false;
  if (list) return choose_listed_rows(kept, on, index, list, lists_are_binary, hash);
  result_store_rewind(&kept->store);
  return result_store_seek(kept_context(kept), &kept->store, index, hash);
}

bool kept_search(KeptResults *kept, const ScanPlan *scan, bool lists_are_binary) {
  if (!search_by_index(kept, scan, lists_are_binary)) result_store_rewind(&kept->store);
  return !failed(kept_context(kept));
}

void kept_clear(KeptResults *kept) {
  Context *context = kept_context(kept);
  result_store_clear(context, &kept->store, query_cell_count(kept->query));
  for (size_t i = 0; i < KEPT_INDEXES_MOST && kept->indexes[i].on.columns; i++) {
    hash_index_free(context, &kept->indexes[i].index);
    kept->indexes[i] = (KeptIndex){0};
  }
  buffer_free(context, &kept->json);
  buffer_free(context, &kept->folded);
}

void kept_free(KeptResults *kept) {
  kept_clear(kept);
  result_store_free(kept_context(kept), &kept->store);
}
