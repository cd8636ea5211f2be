/* secsort_partition, secsort_version and the collations: the parts of the engine that SQL can use
 * on one value at a time. */
#include "base/names.h"
#include "record/partition.h"
#include "secsort.h"
#include "sqlite/functions/functions.h"
#include "sqlite/host/session.h"
#include "value/collations.h"

static bool read_part_count(Session *session, sqlite3_value *value, uint32_t *parts) {
  sqlite3_value_numeric_type(value);
  double number = sqlite3_value_double(value);
  int type = sqlite3_value_type(value);
  bool in_range =
      (type == SQLITE_INTEGER || type == SQLITE_FLOAT) && number >= 1 && number <= INT32_MAX;
  *parts = in_range ? (uint32_t)number : 0;
  return (in_range && *parts == number) ||
         fail(&session->context, "the n of secsort_partition is a whole number from 1 to %d",
              INT32_MAX);
}

static bool read_hash_partitioner(Session *session, sqlite3_value *value,
                                  Partitioner *partitioner) {
  if (sqlite3_value_type(value) == SQLITE_NULL) return true;
  const char *name = (const char *)sqlite3_value_text(value);
  if (!name) return session_out_of_memory(session);
  *partitioner = same_name(name, "java") ? PARTITION_JAVA : PARTITION_HADOOP;
  if (*partitioner == PARTITION_JAVA || same_name(name, "hadoop")) return true;
  if (same_name(name, "range"))
    return fail(&session->context, "a range part depends on all the rows; read the part column of "
                                   "secsort(source, 'partitions=N, partitioner=range')");
  return fail(&session->context, "the partitioner of secsort_partition is hadoop or java, not '%s'",
              name);
}

static bool find_part(Session *session, int argc, sqlite3_value **argv, uint32_t *part) {
  if (argc != 2 && argc != 3)
    return fail(&session->context, "the call is secsort_partition(key, n [, partitioner])");
  Partitioning partitioning = {.partitioner = PARTITION_HADOOP};
  Cell key;
  if (!cell_from_value(argv[0], &key)) return session_out_of_memory(session);
  if (!read_part_count(session, argv[1], &partitioning.parts) ||
      (argc == 3 && !read_hash_partitioner(session, argv[2], &partitioning.partitioner)))
    return false;
  *part = part_by_hash(&partitioning, &key, 1);
  return true;
}

static void partition_scalar(sqlite3_context *call, int argc, sqlite3_value **argv) {
  Session session;
  session_open(&session, sqlite3_context_db_handle(call));
  uint32_t part = 0;
  if (find_part(&session, argc, argv, &part))
    sqlite3_result_int64(call, part);
  else
    session_report_to_call(&session, call);
  session_close(&session);
}

static void version_scalar(sqlite3_context *call, int argc, sqlite3_value **argv) {
  (void)argv;
  if (argc)
    sqlite3_result_error(call, "secsort: secsort_version takes no arguments", -1);
  else
    sqlite3_result_text(call, SECSORT_VERSION, -1, SQLITE_STATIC);
}

const Function partition_function = {.scalar = partition_scalar};
const Function version_function = {.scalar = version_scalar};

int numeric_collation(void *unused, int a_size, const void *a, int b_size, const void *b) {
  (void)unused;
  return compare_numeric(a, (size_t)a_size, b, (size_t)b_size);
}

int natural_collation(void *unused, int a_size, const void *a, int b_size, const void *b) {
  (void)unused;
  return compare_natural(a, (size_t)a_size, b, (size_t)b_size, false);
}

int natural_nocase_collation(void *unused, int a_size, const void *a, int b_size, const void *b) {
  (void)unused;
  return compare_natural(a, (size_t)a_size, b, (size_t)b_size, true);
}
