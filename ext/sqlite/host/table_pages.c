/* Pages are read through SQLite's own open file, and only while that file is just what SQLite would
 * read: the running statement keeps other writers out, this connection has changed nothing, the
 * write-ahead log is empty, and nothing encrypts or wraps the pages. The statement's own program
 * says which table and fields it reads, so views and the host's authorizer are obeyed.
 *
 * Whatever is unexpected, such as a failed read or a damaged page, is left for SQLite to meet. */
#include "sqlite/host/table_pages.h"

#include "base/sizes.h"
#include "sqlite/host/explain.h"

enum { HEIGHT_MAX = 20, READ_SIZE_MAX = 64 * KB, PAGE_SIZE_LEAST = 512, PAGE_SIZE_MOST = 64 * KB };

typedef struct {
  Session *session;
  const char *schema;
  sqlite3_file *file;
  unsigned data_version;
  uint32_t last_page;  /* as the header has it; SQLite reads none past that */
  uint64_t pages_left; /* in the file; a damaged tree may lead to one page again and again */

  RowFeed *feed;
  LeafFormat *format;
  Cell *scratch;
  uint64_t rows_passed, rows_fed;
  Buffer *block; /* NULL while none is open */
  size_t block_rows;
} PageReader;

/* ---- Whether the file may be read */

static bool ask_file(const PageReader *reader, int question, void *answer) {
  return sqlite3_file_control(reader->session->db, reader->schema, question, answer) == SQLITE_OK;
}

static bool has_builtin_vfs(const PageReader *reader) {
  sqlite3_vfs *vfs = NULL;
  if (!ask_file(reader, SQLITE_FCNTL_VFS_POINTER, &vfs) || !vfs) return false;
  return strcmp(vfs->zName, "unix") == 0 || strcmp(vfs->zName, "win32") == 0;
}

/* A reader that began with an empty log also keeps checkpoints from writing to the file. */
static bool log_is_empty(const PageReader *reader) {
  sqlite3_file *log = NULL;
  sqlite3_int64 size = 0;
  if (!ask_file(reader, SQLITE_FCNTL_JOURNAL_POINTER, &log)) return false;
  if (!log || !log->pMethods) return true;
  return log->pMethods->xFileSize(log, &size) == SQLITE_OK && size == 0;
}

/* That would show the changes of another connection that shares the cache. */
static bool may_read_uncommitted(Session *session) {
  const char *setting =
      session_first_text(session, session_try(session, "PRAGMA read_uncommitted"));
  return !setting || strcmp(setting, "0") != 0;
}

/* A function that the job calls may write meanwhile, so this is asked before each read. */
static bool file_is_unchanged(const PageReader *reader) {
  int lock = SQLITE_LOCK_NONE;
  unsigned data_version = 0;
  return sqlite3_txn_state(reader->session->db, reader->schema) == SQLITE_TXN_READ &&
         ask_file(reader, SQLITE_FCNTL_LOCKSTATE, &lock) && lock == SQLITE_LOCK_SHARED &&
         ask_file(reader, SQLITE_FCNTL_DATA_VERSION, &data_version) &&
         data_version == reader->data_version;
}

static bool read_database_bytes(const PageReader *reader, uint64_t offset, size_t size,
                                uint8_t *to) {
  sqlite3_file *file = reader->file;
  return file_is_unchanged(reader) &&
         file->pMethods->xRead(file, to, (int)size, (sqlite3_int64)offset) == SQLITE_OK;
}

static uint32_t load_big32(const uint8_t *from) { return __builtin_bswap32(load32(from)); }

/* Encryption and checksums hide the title, or reserve bytes in each page. */
static bool read_file_header(PageReader *reader) {
  static const char title[] = "SQLite format 3";
  enum { PAGE_SIZE_AT = 16, READ_VERSION_AT = 19, RESERVED_AT = 20, ENCODING_AT = 56, SIZE = 100 };
  enum { PAGE_COUNT_AT = 28, READ_VERSION_MAX = 2 };
  uint8_t header[SIZE];
  sqlite3_int64 file_size = 0;
  if (!read_database_bytes(reader, 0, sizeof header, header)) return false;
  if (memcmp(header, title, sizeof title) != 0 || header[READ_VERSION_AT] > READ_VERSION_MAX ||
      header[RESERVED_AT] || load_big32(header + ENCODING_AT) != SQLITE_UTF8)
    return false;
  size_t page_size = load_big16(header + PAGE_SIZE_AT);
  if (page_size == 1) page_size = PAGE_SIZE_MOST;
  if (page_size < PAGE_SIZE_LEAST || page_size > reader->session->host.max_length) return false;
  if (reader->file->pMethods->xFileSize(reader->file, &file_size) != SQLITE_OK) return false;
  reader->format->page_size = page_size;
  reader->last_page = load_big32(header + PAGE_COUNT_AT);
  reader->pages_left = (uint64_t)file_size / page_size;
  return true;
}

/* A database without a name, such as temp, may keep committed pages in memory alone. */
static bool open_database_file(PageReader *reader, int database) {
  sqlite3 *db = reader->session->db;
  reader->schema = sqlite3_db_name(db, database);
  const char *path = reader->schema ? sqlite3_db_filename(db, reader->schema) : NULL;
  if (!path || !*path || !has_builtin_vfs(reader) || !log_is_empty(reader)) return false;
  if (may_read_uncommitted(reader->session)) return false;
  if (!ask_file(reader, SQLITE_FCNTL_FILE_POINTER, &reader->file)) return false;
  if (!reader->file || !reader->file->pMethods) return false;
  return ask_file(reader, SQLITE_FCNTL_DATA_VERSION, &reader->data_version) &&
         read_file_header(reader);
}

/* ---- The tree */

static bool read_pages(PageReader *reader, uint32_t first, size_t page_count, uint8_t *to) {
  size_t page_size = reader->format->page_size;
  if (!first || (uint64_t)first - 1 + page_count > reader->last_page) return false;
  if (page_count > reader->pages_left) return false;
  reader->pages_left -= page_count;
  return read_database_bytes(reader, (uint64_t)(first - 1) * page_size, page_count * page_size, to);
}

static void submit_block(PageReader *reader) {
  if (!reader->block) return;
  count(reader->feed->context, COUNT_BYTES_READ, reader->block->size);
  row_feed_submit_block(reader->feed, reader->block_rows, read_leaf_pages, reader->format);
  reader->block = NULL;
  reader->block_rows = 0;
}

/* Adds a page that lies in the block's room, without the rows that the statement gave. */
static bool add_leaf(PageReader *reader, uint8_t *page) {
  if (!leaf_is_complete(reader->format, page, reader->scratch)) return false;
  uint64_t given = reader->rows_fed - reader->rows_passed;
  reader->rows_passed += page_cell_count(page);
  if (given >= page_cell_count(page)) return true;
  if (given) leaf_drop_first_rows(page, (size_t)given);
  if (page != buffer_end(reader->block))
    memcpy(buffer_end(reader->block), page, reader->format->page_size);
  reader->block->size += reader->format->page_size;
  reader->block_rows += page_cell_count(page);
  reader->rows_fed = reader->rows_passed;
  return true;
}

static bool feed_leaves(PageReader *reader, uint32_t first, size_t page_count) {
  Context *context = reader->feed->context;
  size_t page_size = reader->format->page_size;
  if (!reader->block) reader->block = row_feed_open_block(reader->feed);
  if (!reader->block || !buffer_reserve(context, reader->block, page_count * page_size))
    return false;
  uint8_t *pages = buffer_end(reader->block);
  if (!read_pages(reader, first, page_count, pages)) return false;
  for (size_t i = 0; i < page_count; i++)
    if (!add_leaf(reader, pages + i * page_size)) return false;
  if (reader->block->size + page_count * page_size >= chunk_size(context)) submit_block(reader);
  return keep_going(context);
}

/* 0 if the page has no such child. */
static uint32_t child_page(const uint8_t *page, size_t page_size, size_t child) {
  enum { LAST_CHILD_AT = 8, OFFSETS_AT = 12 };
  size_t cell_count = page_cell_count(page);
  if (page[0] != PAGE_OF_CHILDREN || child > cell_count || !cell_count_is_sound(page, page_size))
    return 0;
  size_t offset = child == cell_count ? LAST_CHILD_AT : load_big16(page + OFFSETS_AT + 2 * child);
  return offset + sizeof(uint32_t) <= page_size ? load_big32(page + offset) : 0;
}

/* `path` has room for this page and one of each level below it. Leaves that are neighbours in the
 * file are read together. */
static bool feed_subtree(PageReader *reader, uint32_t number, size_t height, uint8_t *path) {
  size_t page_size = reader->format->page_size;
  size_t most = lesser(READ_SIZE_MAX, chunk_size(reader->feed->context)) / page_size;
  if (!read_pages(reader, number, 1, path)) return false;
  for (size_t child = 0, taken; child <= page_cell_count(path); child += taken) {
    uint32_t first = child_page(path, page_size, child);
    taken = 1;
    while (height == 1 && taken < most &&
           child_page(path, page_size, child + taken) == (uint64_t)first + taken)
      taken++;
    bool fed = height == 1 ? feed_leaves(reader, first, taken)
                           : feed_subtree(reader, first, height - 1, path + page_size);
    if (!fed) return false;
  }
  return true;
}

/* The levels above the leaves, with room for a page of each in `path`. 0 on failure. */
static size_t find_height(PageReader *reader, uint32_t number, Buffer *path) {
  size_t page_size = reader->format->page_size;
  for (size_t height = 0; height < HEIGHT_MAX; height++) {
    uint8_t *page = buffer_push(reader->feed->context, path, page_size);
    if (!page || !read_pages(reader, number, 1, page)) return 0;
    reader->pages_left++; /* it is read again */
    if (page[0] == PAGE_OF_ROWS) return height;
    number = child_page(page, page_size, 0);
  }
  return 0;
}

bool feed_table_pages(Session *session, sqlite3_stmt *scan, RowFeed *feed, LeafFormat *format,
                      Cell *scratch, uint64_t *row_count) {
  PageReader reader = {.session = session,
                       .feed = feed,
                       .format = format,
                       .scratch = scratch,
                       .rows_fed = *row_count};
  StoredTable table;
  if (!explain_plain_scan(session, sqlite3_sql(scan), feed->width, &table, format)) return false;
  if (!open_database_file(&reader, table.database)) return false;
  Buffer path = {0};
  size_t height = find_height(&reader, table.root, &path);
  bool ended = height && feed_subtree(&reader, table.root, height, path.bytes);
  submit_block(&reader);
  buffer_free(&session->context, &path);
  *row_count = reader.rows_fed;
  return ended && reader.rows_passed == reader.rows_fed;
}
