/* faults FAULT SETUP SQL: runs the SQL again and again, each time after SETUP on a new connection,
 * with the first call of that kind failing, then the second, and so on until none is left.
 *
 * Each run must give the right result or an error. `out`, in the current directory, must be as it
 * was or wholly new. The connection must work afterwards, and nothing may be left held. Prints how
 * many faults struck and each error message that came of them, or else the first broken rule. */
#include "host.h"
#include "inject.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

static const char *const fault_names[FAULT_COUNT] = {
    "none",   "allocation", "sqlite-allocation", "thread",   "open", "read",     "write",
    "commit", "signal",     "old-file-system",   "no-links", "kill", "progress", "interrupt"};

static struct {
  Fault fault;
  long nth;
  bool lasting;
  const char *setup, *sql;
  uint64_t rows, output; /* digests of a run without faults */
} trial;

static void require(bool holds, const char *rule, sqlite3 *db) {
  if (holds) return;
  printf("BROKEN at %s %ld%s: %s (%s)\n", fault_names[trial.fault], trial.nth,
         trial.lasting ? " and after" : "", rule, db ? sqlite3_errmsg(db) : "closed");
  fflush(stdout);
  _exit(1);
}

/* ---- The current directory */

static uint64_t tree_digest;

/* A gzip file counts by its text, since ISA-L may compress one text in several ways. */
static int digest_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)walk;
  uint64_t digest = digest_bytes(1, path, strlen(path));
  gzFile file = type == FTW_F ? gzopen(path, "r") : NULL;
  char bytes[4096];
  for (int size; file && (size = gzread(file, bytes, sizeof bytes)) > 0;)
    digest = digest_bytes(digest, bytes, (size_t)size);
  if (file && gzclose(file) != Z_OK) digest++;
  tree_digest += digest;
  return 0;
}

static uint64_t output_digest(void) {
  tree_digest = 0;
  nftw("out", digest_entry, 4, FTW_PHYS);
  return tree_digest;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

/* Whether there was anything to remove. */
static bool remove_all(const char *pattern) {
  glob_t found;
  if (glob(pattern, 0, NULL, &found) != 0) return false;
  for (size_t i = 0; i < found.gl_pathc; i++)
    nftw(found.gl_pathv[i], remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  globfree(&found);
  return true;
}

static int open_file_count(void) {
  int count = 0;
  for (int file = 0; file < 64; file++) count += fcntl(file, F_GETFD) >= 0;
  return count;
}

/* ---- One run */

static int on_progress(void *unused) {
  (void)unused;
  return inject_strikes(FAULT_PROGRESS);
}

/* A job runs a statement each time it asks whether to go on. */
static int on_statement(unsigned event, void *db, void *statement, void *text) {
  (void)event, (void)statement, (void)text;
  if (inject_strikes(FAULT_INTERRUPT)) sqlite3_interrupt(db);
  return 0;
}

static void report_once(const char *message) {
  static uint64_t seen[64];
  uint64_t digest = digest_bytes(1, message, strlen(message));
  for (size_t i = 0; i < sizeof seen / sizeof *seen && seen[i] != digest; i++) {
    if (seen[i]) continue;
    seen[i] = digest;
    puts(message);
    break;
  }
}

static void check_error(sqlite3 *db, int code) {
  const char *message = sqlite3_errmsg(db);
  Fault fault = trial.fault;
  require(fault != FAULT_THREAD && fault != FAULT_SIGNAL && fault != FAULT_OLD_FILE_SYSTEM &&
              fault != FAULT_NO_LINKS,
          "this fault is no reason to fail", db);
  if (fault == FAULT_PROGRESS || fault == FAULT_INTERRUPT)
    require(code == SQLITE_INTERRUPT || strstr(message, "interrupted"), "it is an interrupt", db);
  else if (fault == FAULT_ALLOCATION || fault == FAULT_SQLITE_ALLOCATION)
    require(code == SQLITE_NOMEM || strstr(message, "memory"), "memory is the cause", db);
  else
    require(strncmp(message, "secsort: ", 9) == 0 && !strchr(message, '\n'), "one line", db);
  report_once(message);
}

/* SQLite's own faults can strike while it returns the counts of a write that is complete. */
static bool may_fail_after_commit(void) {
  return trial.fault == FAULT_SQLITE_ALLOCATION || trial.fault == FAULT_PROGRESS ||
         trial.fault == FAULT_INTERRUPT;
}

/* Each of these two returns whether the fault struck, and says if the job is still to be done. */
static bool run_and_fail(sqlite3 *db, bool *undone) {
  uint64_t before = output_digest(), rows;
  if (trial.fault == FAULT_PROGRESS) sqlite3_progress_handler(db, 1, on_progress, NULL);
  if (trial.fault == FAULT_INTERRUPT) sqlite3_trace_v2(db, SQLITE_TRACE_STMT, on_statement, db);
  inject_arm(trial.fault, trial.nth, trial.lasting);
  int code = run_sql(db, trial.sql, &rows);
  bool struck = inject_disarm();
  uint64_t after = output_digest();
  *undone = after == before;
  if (code == SQLITE_OK) {
    require(rows == trial.rows && after == trial.output, "a result is the right one", db);
    require(!inject_published_unsynced(), "output is synced before it is published", db);
    return struck;
  }
  require(struck, "only a fault makes it fail", db);
  check_error(db, code);
  require(*undone || (after == trial.output && may_fail_after_commit()), "out is as it was", db);
  return true;
}

static bool run_and_die(sqlite3 *db, bool *undone) {
  uint64_t before = output_digest(), rows;
  pid_t child = fork();
  if (child == 0) {
    inject_arm(FAULT_KILL, trial.nth, false);
    _exit(run_sql(db, trial.sql, &rows));
  }
  int status;
  require(waitpid(child, &status, 0) == child, "the child runs", db);
  uint64_t after = output_digest();
  *undone = after == before;
  require(*undone || after == trial.output, "out is as it was, or wholly new", db);
  if (!*undone) remove_all(".secsort-*");
  return WIFSIGNALED(status);
}

static bool run_trial(void) {
  int files = open_file_count();
  int64_t sqlite_bytes = sqlite3_memory_used();
  Holdings before = inject_holdings();
  remove_all("out");
  sqlite3 *db = open_connection(trial.setup);
  bool undone;
  bool struck = trial.fault == FAULT_KILL ? run_and_die(db, &undone) : run_and_fail(db, &undone);
  require(inject_holdings().threads == before.threads, "every thread is joined", db);
  require(open_file_count() == files, "every file is closed", db);
  if (undone) {
    uint64_t rows;
    require(run_sql(db, trial.sql, &rows) == SQLITE_OK && rows == trial.rows &&
                output_digest() == trial.output,
            "the connection works afterwards", db);
  }
  /* Tidying up needs to open directories. */
  require(!remove_all(".secsort-*") || trial.fault == FAULT_OPEN, "no litter is left", db);
  require(sqlite3_close(db) == SQLITE_OK, "the connection closes", db);
  Holdings after = inject_holdings();
  require(after.blocks == before.blocks && after.mapped_bytes == before.mapped_bytes,
          "all memory is freed", NULL);
  require(sqlite3_memory_used() == sqlite_bytes, "all of SQLite's memory is freed", NULL);
  return struck;
}

/* There are too many of SQLite's instructions to stop at each. ROUNDS below 1 thins any fault. */
static long stride(void) {
  const char *setting = getenv("ROUNDS");
  double rounds = setting ? strtod(setting, NULL) : 0;
  long thinning = rounds > 0 && rounds < 1 ? (long)(1 / rounds) : 1;
  return thinning * (trial.fault == FAULT_PROGRESS ? 1 + trial.nth / 100 : 1);
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  for (int fault = 0; fault < FAULT_COUNT; fault++)
    if (strcmp(argv[1], fault_names[fault]) == 0) trial.fault = (Fault)fault;
  trial.setup = argv[2];
  trial.sql = argv[3];
  inject_install();

  remove_all("out");
  sqlite3 *db = open_connection(trial.setup);
  require(run_sql(db, trial.sql, &trial.rows) == SQLITE_OK, "it works without faults", db);
  trial.output = output_digest();
  sqlite3_close(db);

  long struck = 0;
  for (int lasting = trial.fault == FAULT_NO_LINKS; lasting <= (trial.fault < FAULT_KILL);
       lasting++) {
    trial.lasting = lasting;
    for (trial.nth = 1; run_trial(); trial.nth += stride()) {
      struck++;
      if (trial.fault == FAULT_NO_LINKS) break; /* a file system does not lose them midway */
    }
  }
  printf("%ld faults struck\n", struck);
  return 0;
}
