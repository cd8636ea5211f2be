/* A program that links secsort statically and orders by a collation of its own.
 *
 *   cc sizes.c $(pkg-config --cflags --libs secsort) -o sizes */
#include <secsort.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

/* Unknown sizes rank last, and together. */
static int size_rank(const void *text, int length) {
  static const char *const sizes[] = {"XS", "S", "M", "L", "XL", NULL};
  int rank = 0;
  for (; sizes[rank]; rank++)
    if (strlen(sizes[rank]) == (size_t)length && !memcmp(sizes[rank], text, (size_t)length)) break;
  return rank;
}

static int compare_sizes(void *unused, int a_length, const void *a, int b_length, const void *b) {
  (void)unused;
  return size_rank(a, a_length) - size_rank(b, b_length);
}

static int print_row(void *unused, int count, char **cells, char **names) {
  (void)unused, (void)count, (void)names;
  return printf("%s\t%s\n", cells[0], cells[1]) < 0;
}

int main(void) {
  const char *sql = "CREATE TABLE stock(item, size);"
                    "INSERT INTO stock VALUES ('shirt', 'XL'), ('coat', 'L'), ('shirt', 'S'),"
                    "  ('coat', 'XS'), ('shirt', 'M'), ('shirt', 'S');"
                    "SELECT * FROM secsort('stock', 'collate=clothing, distinct')";
  sqlite3 *db = NULL;

  /* Every connection opened from here on has secsort. */
  int status = sqlite3_auto_extension((void (*)(void))sqlite3_secsort_init);
  if (!status) status = sqlite3_open(":memory:", &db);
  if (!status) status = sqlite3_create_collation(db, "clothing", SQLITE_UTF8, NULL, compare_sizes);
  if (!status) status = sqlite3_exec(db, sql, print_row, NULL, NULL);
  if (status) fprintf(stderr, "%s\n", sqlite3_errmsg(db));
  sqlite3_close(db);
  return status != SQLITE_OK;
}
