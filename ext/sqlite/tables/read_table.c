/* secsort_read: a file's rows as they stand. Other threads parse a few chunks ahead of the cursor,
 * so memory does not grow with the file, and only the columns that a query uses are touched. */
#include "sqlite/tables/created.h"
#include "sqlite/tables/tables.h"

#include <stdlib.h>

enum { LAST_USED_BIT = 63 }; /* SQLite's last bit stands for every column from there on */

typedef struct {
  Cursor at;
  Query *query;
  Consumer consumer;
  uint32_t *wanted_at; /* for each column of the table, which of the wanted it is */
  Buffer *chunk;       /* its packed batches; the source's until it advances */
  const uint8_t *unread;
  BatchBuilder builder;
  Batch batch;
  size_t row;
} ReadCursor;

static Context *read_context(void *cursor) {
  return &((ReadCursor *)cursor)->query->session.context;
}

static int read_table_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                              sqlite3_vtab **base, char **error) {
  if (module_is_function(argc, argv)) {
    *error = sqlite3_mprintf(
        "secsort: secsort_read is not a function, as its columns depend on the file; write "
        "CREATE VIRTUAL TABLE temp.f USING secsort_read('path'), and select from f");
    return SQLITE_ERROR;
  }
  int code = created_table_connect(db, connection, argc, argv, base, error);
  if (code == SQLITE_OK) ((Table *)*base)->cursor_size = sizeof(ReadCursor);
  return code;
}

/* Each scan reads the whole file, so the cost asks for the outer loop of a join. */
static int read_table_best_index(sqlite3_vtab *base, sqlite3_index_info *index) {
  (void)base;
  index->estimatedCost = 1e9;
  index->estimatedRows = 1000000;
  index->idxStr = sqlite3_mprintf("%llx", index->colUsed);
  index->needToFreeIdxStr = 1;
  return index->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static void end_read_scan(ReadCursor *cursor) {
  if (!cursor->query) return;
  context_enter(read_context(cursor));
  cursor->query->source->stop(cursor->query->source);
  buffer_free(read_context(cursor), &cursor->builder.memory);
  progress_end(&read_context(cursor)->progress);
  query_free(cursor->query);
  *cursor = (ReadCursor){.at.base = cursor->at.base};
}

static int read_table_close(sqlite3_vtab_cursor *base) {
  end_read_scan((ReadCursor *)base);
  return module_free_cursor(base);
}

static bool pack_read_batch(void *cursor, void *chunk, const Batch *batch) {
  return batch_pack(read_context(cursor), chunk, batch);
}

static bool offer_read_chunk(void *self, void *chunk, const ChunkOrigin *origin) {
  (void)origin;
  ReadCursor *cursor = self;
  cursor->chunk = chunk;
  cursor->unread = cursor->chunk->bytes;
  return true;
}

static void free_read_chunk(void *cursor, void *chunk) { buffer_free(read_context(cursor), chunk); }

static bool start_read_scan(ReadCursor *cursor, uint64_t used) {
  Context *context = read_context(cursor);
  Source *source = cursor->query->source;
  Arena *arena = &cursor->query->session.arena;
  WantedColumn *wanted = arena_zeroed(context, arena, source->column_count * sizeof *wanted);
  cursor->wanted_at = arena_zeroed(context, arena, source->column_count * sizeof(uint32_t));
  if (failed(context)) return false;
  uint32_t wanted_count = 0;
  for (uint32_t i = 0; i < source->column_count; i++) {
    bool is_used = used >> lesser(i, LAST_USED_BIT) & 1;
    cursor->wanted_at[i] = is_used ? wanted_count : UINT32_MAX;
    if (is_used) wanted[wanted_count++].source = i;
  }
  context_enter(context);
  stats_begin(cursor->query->connection, context);
  cursor->consumer = (Consumer){cursor, sizeof(Buffer), pack_read_batch,
                                .end_chunk = offer_read_chunk, .free_state = free_read_chunk};
  return source->start(source, wanted, wanted_count, &cursor->consumer);
}

static bool take_next_batch(ReadCursor *cursor) {
  Context *context = read_context(cursor);
  Source *source = cursor->query->source;
  context_enter(context);
  cursor->row = cursor->batch.row_count = 0;
  while (!cursor->chunk || !cursor->chunk->size || cursor->unread == buffer_end(cursor->chunk)) {
    if (cursor->chunk) cursor->chunk->size = 0;
    cursor->chunk = NULL;
    if (!source->advance(source)) return false;
  }
  return batch_unpack(context, &cursor->builder, &cursor->unread, 0, &cursor->batch);
}

static int read_table_next(sqlite3_vtab_cursor *base) {
  ReadCursor *cursor = (ReadCursor *)base;
  cursor->at.rowid++;
  cursor->row++;
  cursor->at.has_row = LIKELY(cursor->row < cursor->batch.row_count) || take_next_batch(cursor);
  if (cursor->at.has_row || !failed(read_context(cursor))) return SQLITE_OK;
  return session_report(&cursor->query->session, &base->pVtab->zErrMsg);
}

static int read_table_filter(sqlite3_vtab_cursor *base, int flags, const char *used, int argc,
                             sqlite3_value **argv) {
  (void)flags, (void)argc, (void)argv;
  ReadCursor *cursor = (ReadCursor *)base;
  end_read_scan(cursor);
  int code = created_table_query((CreatedTable *)base->pVtab, NULL, &cursor->query);
  if (code != SQLITE_OK) return code;
  if (!start_read_scan(cursor, strtoull(used, NULL, 16)))
    return session_report(&cursor->query->session, &base->pVtab->zErrMsg);
  return read_table_next(base);
}

static int read_table_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  const ReadCursor *cursor = (ReadCursor *)base;
  uint32_t wanted = cursor->wanted_at[column];
  if (wanted != UINT32_MAX) result_cell(call, &cursor->batch.columns[wanted].cells[cursor->row]);
  return SQLITE_OK;
}

const sqlite3_module read_table_module = {
    .xCreate = read_table_connect,
    .xConnect = read_table_connect,
    .xBestIndex = read_table_best_index,
    MODULE_DEFAULTS(created_table_disconnect),
    .xClose = read_table_close,
    .xFilter = read_table_filter,
    .xNext = read_table_next,
    .xColumn = read_table_column,
};
