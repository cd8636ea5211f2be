/* The connection's own files are known by their identity, and are not opened. Any other database is
 * known by its first bytes or its locks, and once opened to see them it is never closed. */
#include "source/io/database.h"

#include "base/bytes.h"
#include "os/file.h"
#include "os/path_syntax.h"

#include <stdio.h>

#define DATABASE_HEADER "SQLite format 3"

/* From SQLite's file format: every page size is a multiple of the first, and locks start at 1 GB.
 */
enum { DATABASE_PAGE_LEAST = 512, DATABASE_LOCK_OFFSET = 1 << 30 };

static const char *const journal_suffixes[] = {"-journal", "-wal", "-shm"};

/* `resolved` is absolute and free of links, as SQLite's own names are. */
static bool is_same_file(const char *database, const char *suffix, const char *resolved,
                         const OsStatus *status) {
  char path[OS_PATH_MAX];
  OsStatus other;
  if (snprintf(path, sizeof path, "%s%s", database, suffix) >= OS_PATH_MAX) return false;
  if (status->kind == OS_NOTHING) return os_is_same_name(path, resolved);
  return os_path_status(OS_CURRENT_FOLDER, path, true, &other) == 0 && os_is_same(status, &other);
}

static bool is_own_file(const char *path, const OsStatus *status, const char *const *own) {
  char resolved[OS_PATH_MAX];
  if (!own || !*own) return false;
  if (status->kind == OS_NOTHING && os_resolve_path(path, resolved)) return false;
  for (; *own; own++) {
    if (is_same_file(*own, "", resolved, status)) return true;
    for (size_t i = 0; i < COUNT_OF(journal_suffixes); i++)
      if (is_same_file(*own, journal_suffixes[i], resolved, status)) return true;
  }
  return false;
}

/* One that is new, or encrypted, has no header. Most text is ruled out by its size, unopened. */
static bool is_database(const char *path, const OsStatus *status) {
  if (status->kind != OS_REGULAR || status->size % DATABASE_PAGE_LEAST) return false;
  OsFile file;
  if (os_open(OS_CURRENT_FOLDER, path, OS_OPEN_PEEK, &file)) return false;
  char header[sizeof DATABASE_HEADER];
  size_t got;
  uint64_t lock_offset = DATABASE_LOCK_OFFSET;
  os_read_at(file, 0, header, sizeof header, &got);
  bool found = got == sizeof header && memcmp(header, DATABASE_HEADER, got) == 0;
  if (!found && os_find_lock(file, &lock_offset))
    found = lock_offset - DATABASE_LOCK_OFFSET < DATABASE_PAGE_LEAST;
  file.stays_open = found;
  os_close(&file);
  return found;
}

static bool is_journal(const char *path) {
  const char *suffix = strrchr(path, '-');
  for (size_t i = 0; suffix && i < COUNT_OF(journal_suffixes); i++) {
    if (!os_is_same_name(suffix, journal_suffixes[i])) continue;
    char database[OS_PATH_MAX];
    OsStatus status;
    snprintf(database, sizeof database, "%.*s", (int)(suffix - path), path);
    os_path_status(OS_CURRENT_FOLDER, database, true, &status);
    return is_database(database, &status);
  }
  return false;
}

const char *describe_database_file(const char *path, const char *const *own) {
  OsStatus status;
  os_path_status(OS_CURRENT_FOLDER, path, true, &status);
  if (is_own_file(path, &status, own)) return "the database's own file";
  if (is_journal(path)) return "the journal of a SQLite database";
  return is_database(path, &status) ? "a SQLite database" : NULL;
}
