/* secsort_read: a file's rows as they stand. Other threads parse a few chunks ahead of the cursor,
 * so memory does not grow with the file, and only the columns that a query uses are touched. */
#include "base/progress.h"
#include "base/sizes.h"
#include "os/os.h"
#include "sqlite/tables/module.h"
#include "value/packed.h"

#include <stdlib.h>

/* SQLite takes rows on one thread, and one more keeps it fed. */
enum { READ_THREADS_MOST = 2, READ_MEMORY_MOST = 16 * MB, LAST_USED_BIT = 63 };

/* One pass over the input. */
typedef struct {
  Session session;
  Connection *connection;
  Options options;
  Source *source;
  Consumer consumer;
  size_t wanted_count;
  uint32_t *wanted_at; /* for each column of the table, which of the wanted it is */
  Buffer *chunk;       /* its packed batches; the source's until it advances */
  const uint8_t *unread;
  BatchBuilder builder;
  Batch batch; /* has no rows at the end */
  size_t row;
  sqlite3_int64 rowid;
} ReadScan;

typedef struct {
  sqlite3_vtab base;
  Connection *connection;
  char *path, *options, *declaration, *refusal;
  bool stream;
  ReadScan *unread; /* the scan that learned a pipe's columns, until a cursor takes it */
} ReadTable;

typedef struct {
  sqlite3_vtab_cursor base;
  ReadScan *scan;
} ReadCursor;

static ReadScan *read_scan_new(Connection *connection) {
  ReadScan *scan = module_allocate(sizeof *scan);
  if (!scan) return NULL;
  scan->connection = connection;
  session_open(&scan->session, connection->db);
  return scan;
}

static void read_scan_free(ReadScan *scan) {
  if (!scan) return;
  Context *context = &scan->session.context;
  source_free(scan->source);
  buffer_free(context, &scan->builder.memory);
  progress_end(&context->progress);
  stats_end(scan->connection, context);
  options_free(context, &scan->options);
  session_close(&scan->session);
  sqlite3_free(scan);
}

static bool open_read_scan(ReadScan *scan, const ReadTable *table) {
  Context *context = &scan->session.context;
  const char *const *protected_paths = session_protected_paths(&scan->session);
  if (!protected_paths ||
      !options_parse(context, USE_READ, table->options, strlen(table->options), &scan->options))
    return false;
  RunOptions run = scan->options.run;
  if (!run.threads) run.threads = (unsigned)lesser(os_usable_cpus(), READ_THREADS_MOST);
  if (!run.memory) run.memory = READ_MEMORY_MOST;
  context_configure(context, &run);
  scan->source = reader_open(context, table->path, &scan->options.file, protected_paths);
  return scan->source != NULL;
}

/* The list for CREATE TABLE. A table needs a column even if its file is empty. */
static sqlite3_str *list_read_columns(const Source *source) {
  sqlite3_str *list = sqlite3_str_new(NULL);
  for (size_t i = 0; i < source->column_count; i++) {
    const ColumnSpec *column = &source->columns[i];
    sqlite3_str_appendf(list, "%s\"%w\" %s", i ? ", " : "", column->name,
                        column->declared_type ? affinity_name(column->declared_type) : "TEXT");
  }
  if (!source->column_count) sqlite3_str_appendall(list, "c1 TEXT");
  return list;
}

static bool define_read_table(ReadTable *table, ReadScan *scan, int argc, const char *const *argv,
                              bool created) {
  Session *session = &scan->session;
  const char *path = NULL, *options = NULL;
  if (!module_require_temp(session, argv, "reads a file") ||
      !module_arguments(session, argc, argv, &path, &options))
    return false;
  table->path = sqlite3_mprintf("%s", path);
  table->options = sqlite3_mprintf("%s", options);
  if (!table->path || !table->options) return session_out_of_memory(session);
  /* SQLite connects again when it reloads the schema, and by then a pipe has lost its start. */
  if (!created && path_is_stream(&session->context, path))
    return module_refuse_second_read(session, path);
  if (failed(&session->context) || !open_read_scan(scan, table)) return false;
  table->stream = scan->source->read_once;
  table->declaration = sqlite3_str_finish(list_read_columns(scan->source));
  if (!table->declaration) return session_out_of_memory(session);
  return module_declare(session, list_read_columns(scan->source));
}

static int read_table_disconnect(sqlite3_vtab *base) {
  ReadTable *table = (ReadTable *)base;
  read_scan_free(table->unread);
  char *texts[] = {table->path, table->options, table->declaration, table->refusal};
  for (size_t i = 0; i < COUNT_OF(texts); i++) sqlite3_free(texts[i]);
  return module_free_table(base);
}

static int attach_read_table(Connection *connection, int argc, const char *const *argv,
                             sqlite3_vtab **base, char **error, bool created) {
  ReadTable *table = module_allocate(sizeof *table);
  if (!table) return SQLITE_NOMEM;
  table->connection = connection;
  ReadScan *scan = read_scan_new(connection);
  int code = scan ? SQLITE_OK : SQLITE_NOMEM;
  if (scan && !define_read_table(table, scan, argc, argv, created))
    code = module_refuse(&scan->session, argv, &table->refusal, error);
  if (table->stream && !table->refusal)
    table->unread = scan;
  else
    read_scan_free(scan);
  if (code == SQLITE_OK)
    *base = &table->base;
  else
    read_table_disconnect(&table->base);
  return code;
}

static int read_table_create(sqlite3 *db, void *connection, int argc, const char *const *argv,
                             sqlite3_vtab **base, char **error) {
  (void)db;
  return attach_read_table(connection, argc, argv, base, error, true);
}

static int read_table_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                              sqlite3_vtab **base, char **error) {
  (void)db;
  return attach_read_table(connection, argc, argv, base, error, false);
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

static int read_table_open(sqlite3_vtab *base, sqlite3_vtab_cursor **opened) {
  (void)base;
  *opened = module_allocate(sizeof(ReadCursor));
  return *opened ? SQLITE_OK : SQLITE_NOMEM;
}

static int read_table_close(sqlite3_vtab_cursor *base) {
  read_scan_free(((ReadCursor *)base)->scan);
  return module_free_cursor(base);
}

static bool pack_read_batch(void *scan, void *chunk, const Batch *batch) {
  return batch_pack(&((ReadScan *)scan)->session.context, chunk, batch);
}

static bool offer_read_chunk(void *self, void *chunk, const ChunkOrigin *origin) {
  (void)origin;
  ReadScan *scan = self;
  scan->chunk = chunk;
  scan->unread = scan->chunk->bytes;
  return true;
}

static void free_read_chunk(void *scan, void *chunk) {
  buffer_free(&((ReadScan *)scan)->session.context, chunk);
}

static bool start_read_scan(ReadScan *scan, uint64_t used) {
  Context *context = &scan->session.context;
  Arena *arena = &scan->session.arena;
  size_t column_count = scan->source->column_count;
  WantedColumn *wanted = arena_zeroed(context, arena, column_count * sizeof *wanted);
  scan->wanted_at = arena_zeroed(context, arena, column_count * sizeof *scan->wanted_at);
  if (failed(context)) return false;
  for (uint32_t i = 0; i < column_count; i++) {
    bool is_used = used >> lesser(i, LAST_USED_BIT) & 1;
    scan->wanted_at[i] = is_used ? (uint32_t)scan->wanted_count : UINT32_MAX;
    if (is_used) wanted[scan->wanted_count++].source = i;
  }
  stats_begin(scan->connection, context);
  scan->consumer =
      (Consumer){scan, sizeof(Buffer), pack_read_batch, offer_read_chunk, free_read_chunk, NULL};
  return scan->source->start(scan->source, wanted, scan->wanted_count, &scan->consumer);
}

/* SQLite keeps the columns that the table had when it connected. */
static bool reopen_read_scan(ReadScan *scan, const ReadTable *table) {
  Context *context = &scan->session.context;
  if (table->stream) return module_refuse_second_read(&scan->session, table->path);
  if (!open_read_scan(scan, table)) return false;
  char *declaration = sqlite3_str_finish(list_read_columns(scan->source));
  if (!declaration) return session_out_of_memory(&scan->session);
  bool same = !scan->source->column_count || strcmp(declaration, table->declaration) == 0;
  sqlite3_free(declaration);
  return same || fail(context, "the columns of %s have changed; drop the table and create it again",
                      table->path);
}

static bool take_next_batch(ReadScan *scan) {
  Context *context = &scan->session.context;
  context_enter(context);
  scan->row = scan->batch.row_count = 0;
  while (!scan->chunk || !scan->chunk->size || scan->unread == buffer_end(scan->chunk)) {
    if (scan->chunk) scan->chunk->size = 0;
    if (!scan->source->advance(scan->source)) return !failed(context);
  }
  return batch_unpack(context, &scan->builder, &scan->unread, 0, &scan->batch);
}

static int read_table_next(sqlite3_vtab_cursor *base) {
  ReadScan *scan = ((ReadCursor *)base)->scan;
  scan->rowid++;
  if (LIKELY(++scan->row < scan->batch.row_count) || take_next_batch(scan)) return SQLITE_OK;
  return session_report(&scan->session, &base->pVtab->zErrMsg);
}

static int read_table_filter(sqlite3_vtab_cursor *base, int flags, const char *used, int argc,
                             sqlite3_value **argv) {
  (void)flags, (void)argc, (void)argv;
  ReadCursor *cursor = (ReadCursor *)base;
  ReadTable *table = (ReadTable *)base->pVtab;
  if (table->refusal) return module_repeat_refusal(&table->base, table->refusal);
  read_scan_free(cursor->scan);
  ReadScan *scan = cursor->scan = table->unread ? table->unread : read_scan_new(table->connection);
  table->unread = NULL;
  if (!scan) return SQLITE_NOMEM;
  context_enter(&scan->session.context);
  if ((!scan->source && !reopen_read_scan(scan, table)) ||
      !start_read_scan(scan, strtoull(used, NULL, 16)))
    return session_report(&scan->session, &table->base.zErrMsg);
  return read_table_next(base);
}

static int read_table_eof(sqlite3_vtab_cursor *base) {
  const ReadScan *scan = ((ReadCursor *)base)->scan;
  return !scan || !scan->batch.row_count;
}

static int read_table_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column) {
  const ReadScan *scan = ((ReadCursor *)base)->scan;
  uint32_t wanted = scan->wanted_at[column];
  if (wanted != UINT32_MAX) result_cell(call, &scan->batch.columns[wanted].cells[scan->row]);
  return SQLITE_OK;
}

static int read_table_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = ((ReadCursor *)base)->scan->rowid;
  return SQLITE_OK;
}

const sqlite3_module read_table_module = {
    .xCreate = read_table_create,
    .xConnect = read_table_connect,
    .xBestIndex = read_table_best_index,
    .xDisconnect = read_table_disconnect,
    .xDestroy = read_table_disconnect,
    .xOpen = read_table_open,
    .xClose = read_table_close,
    .xFilter = read_table_filter,
    .xNext = read_table_next,
    .xEof = read_table_eof,
    .xColumn = read_table_column,
    .xRowid = read_table_rowid,
};
