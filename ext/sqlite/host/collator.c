/* There are four ways to put a set of texts in order, cheapest first:
 *
 * - A few texts are compared directly.
 * - A collation NAME may come with a function secsort_key_NAME(text), whose results order as the
 *   texts do. A job inside the job sorts those keys, on all its threads.
 * - The keys of SQLite's own collations are known, but a host may have replaced them. So texts are
 *   sorted by those keys, and the order stands if the host agrees about each pair of neighbours.
 * - Otherwise SQLite's sorter does it. */
#include "sqlite/host/collator.h"

#include "base/names.h"
#include "base/sizes.h"
#include "job/job.h"
#include "job/plan.h"
#include "sqlite/host/collations.h"
#include "value/packed.h"

enum { FEW_TEXTS = 24 };

typedef struct {
  Session *session;
  const char *collation;
  const TextsToRank *texts;
  /* The first texts, which are read to learn whether they are all. */
  Buffer first_bytes;
  struct {
    uint64_t id;
    Cell text;
  } first[FEW_TEXTS];
  size_t first_count, first_given;
  /* For sorting by keys. A session of its own keeps that to a share of the budget, and out of the
   * job's counters. */
  Session inner;
  Job *by_key;
} Ranking;

static bool read_first_texts(Ranking *ranking) {
  Context *context = &ranking->session->context;
  const TextsToRank *texts = ranking->texts;
  Cell text;
  while (ranking->first_count < FEW_TEXTS &&
         texts->next(texts->self, &ranking->first[ranking->first_count].id, &text) &&
         pack_cells(context, &ranking->first_bytes, &text, 1))
    ranking->first_count++;
  const uint8_t *at = ranking->first_bytes.bytes;
  for (size_t i = 0; i < ranking->first_count; i++) at = unpack_cell(at, &ranking->first[i].text);
  return !failed(context);
}

static bool next_given_text(void *self, uint64_t *id, Cell *text) {
  Ranking *ranking = self;
  if (ranking->first_given == ranking->first_count)
    return ranking->texts->next(ranking->texts->self, id, text);
  *id = ranking->first[ranking->first_given].id;
  *text = ranking->first[ranking->first_given++].text;
  return true;
}

static bool return_to_caller(void *self, uint64_t id, const Cell *text, bool tied) {
  const TextsToRank *texts = ((Ranking *)self)->texts;
  return texts->accept(texts->self, id, text, tied);
}

/* 0 on failure. */
static int order_under_host(Ranking *ranking, const Cell *a, const Cell *b) {
  int order = 0;
  compare_in_sqlite(ranking->session, ranking->collation, a, b, &order);
  return order;
}

/* Binary insertion, after any equals. */
static void rank_few(Ranking *ranking) {
  uint8_t sorted[FEW_TEXTS] = {0};
  bool tied[FEW_TEXTS] = {0};
  for (size_t next = 0; next < ranking->first_count; next++) {
    size_t low = 0;
    for (size_t high = next; low < high;) {
      size_t middle = (low + high) / 2;
      int order = order_under_host(ranking, &ranking->first[sorted[middle]].text,
                                   &ranking->first[next].text);
      tied[next] |= order == 0;
      if (order <= 0)
        low = middle + 1;
      else
        high = middle;
    }
    memmove(sorted + low + 1, sorted + low, next - low);
    sorted[low] = (uint8_t)next;
  }
  for (size_t i = 0; i < ranking->first_count && !failed(&ranking->session->context); i++)
    return_to_caller(ranking, ranking->first[sorted[i]].id, &ranking->first[sorted[i]].text,
                     tied[sorted[i]]);
}

enum { RANKED_KEY, RANKED_ID, RANKED_TEXT, RANKED_WIDTH };

/* Where sort keys come from: a statement that gives that of ?1, or else a guess. */
typedef struct {
  sqlite3_stmt *statement;
  bool folds_case, drops_end_spaces;
  Buffer folded;
} KeyMaker;

/* False if there is no way to make keys. */
static bool find_key_maker(const Ranking *ranking, KeyMaker *maker) {
  *maker = (KeyMaker){.folds_case = sqlite3_stricmp(ranking->collation, "nocase") == 0,
                      .drops_end_spaces = sqlite3_stricmp(ranking->collation, "rtrim") == 0};
  if (maker->folds_case || maker->drops_end_spaces) return true;
  char *sql = sqlite3_mprintf("SELECT \"secsort_key_%w\"(?1)", ranking->collation);
  if (sql) sqlite3_prepare_v2(ranking->session->db, sql, -1, &maker->statement, NULL);
  sqlite3_free(sql);
  return maker->statement || sqlite3_stricmp(ranking->collation, "binary") == 0;
}

/* It lasts until the next call. */
static bool make_sort_key(Session *session, KeyMaker *maker, const Cell *text, Cell *key) {
  if (maker->statement) {
    sqlite3_reset(maker->statement);
    int code = bind_text_cell(maker->statement, 1, text);
    if (code == SQLITE_OK) code = sqlite3_step(maker->statement);
    if (code != SQLITE_ROW) return session_fail(session, code);
    return cell_from_value(sqlite3_column_value(maker->statement, 0), key) ||
           session_out_of_memory(session);
  }
  *key = *text;
  while (maker->drops_end_spaces && key->size && key->bytes[key->size - 1] == ' ') key->size--;
  if (!maker->folds_case) return true;
  if (!buffer_reserve(&session->context, &maker->folded, key->size)) return false;
  for (size_t i = 0; i < key->size; i++)
    maker->folded.bytes[i] = (uint8_t)lower_ascii(key->bytes[i]);
  key->bytes = maker->folded.bytes;
  return true;
}

/* Each group of the job is a set of texts that tie. */
static bool sort_by_keys(Ranking *ranking, KeyMaker *maker) {
  static const Term by_key = {.column = RANKED_KEY, .collation = COLLATE_BINARY};
  static const uint32_t carried[] = {RANKED_ID, RANKED_TEXT};
  static const Shape shape = {.width = RANKED_WIDTH,
                              .keys = &by_key,
                              .key_count = 1,
                              .values = carried,
                              .value_count = COUNT_OF(carried),
                              .partitioning = {.parts = 1}};
  ranking->by_key = job_new(&ranking->inner.context, &shape, &every_row, NULL);
  if (!ranking->by_key) return false;
  Cell row[RANKED_WIDTH] = {[RANKED_ID] = {.type = CELL_INTEGER}};
  for (uint64_t id = 0; next_given_text(ranking, &id, &row[RANKED_TEXT]);) {
    row[RANKED_ID].integer = (int64_t)id;
    if (!make_sort_key(&ranking->inner, maker, &row[RANKED_TEXT], &row[RANKED_KEY]) ||
        !job_add_row(ranking->by_key, row))
      return false;
  }
  return !failed(&ranking->session->context) && job_rewind(ranking->by_key, UINT64_MAX);
}

/* Also false on failure. */
static bool host_agrees_with_keys(Ranking *ranking) {
  Context *context = &ranking->session->context;
  Buffer previous = {0};
  bool agrees = true;
  for (const Result *row = NULL; agrees && (row = job_next(ranking->by_key));) {
    const Cell *text = &row->cells[RANKED_TEXT];
    Cell before = text_cell(previous.bytes, previous.size);
    agrees = !before.bytes || order_under_host(ranking, &before, text) == (row->n > 1 ? 0 : -1);
    previous.size = 0;
    agrees = agrees && buffer_append(context, &previous, text->bytes, text->size);
  }
  buffer_free(context, &previous);
  return job_rewind(ranking->by_key, UINT64_MAX) && agrees && !failed(context);
}

/* Where the keys' order was wrong, the texts come back out of the job for SQLite to sort. */
static bool next_sorted_text(void *self, uint64_t *id, Cell *text) {
  const Result *row = job_next(((Ranking *)self)->by_key);
  if (!row) return false;
  *id = (uint64_t)row->cells[RANKED_ID].integer;
  *text = row->cells[RANKED_TEXT];
  return true;
}

static void return_in_key_order(Ranking *ranking) {
  for (const Result *row = NULL; (row = job_next(ranking->by_key));)
    if (!return_to_caller(ranking, (uint64_t)row->cells[RANKED_ID].integer,
                          &row->cells[RANKED_TEXT], row->n > 1))
      return;
}

static void rank_by_keys(Ranking *ranking, KeyMaker *maker) {
  Context *outer = &ranking->session->context;
  Context *inner = &ranking->inner.context;
  session_open(&ranking->inner, ranking->session->db);
  context_configure(inner, &(RunOptions){.threads = outer->options.threads,
                                         .memory = side_share(outer),
                                         .temp = outer->options.temp});
  if (sort_by_keys(ranking, maker)) {
    if (maker->statement || host_agrees_with_keys(ranking))
      return_in_key_order(ranking);
    else if (!failed(outer) && !failed(inner))
      rank_in_sqlite(ranking->session, ranking->collation,
                     &(TextsToRank){ranking, next_sorted_text, return_to_caller});
  }
  job_free(ranking->by_key);
  buffer_free(inner, &maker->folded);
  if (failed(inner) && !failed(outer)) {
    ranking->session->code = ranking->inner.code;
    fail_as(outer, inner->status, "%s", inner->message);
  }
  session_close(&ranking->inner);
}

static bool rank_texts(void *self, const char *collation, const TextsToRank *texts) {
  Context *context = &((Session *)self)->context;
  Ranking ranking = {.session = self, .collation = collation, .texts = texts};
  KeyMaker maker = {0};
  if (!read_first_texts(&ranking) || ranking.first_count < FEW_TEXTS)
    rank_few(&ranking);
  else if (find_key_maker(&ranking, &maker))
    rank_by_keys(&ranking, &maker);
  else
    rank_in_sqlite(self, collation, &(TextsToRank){&ranking, next_given_text, return_to_caller});
  sqlite3_finalize(maker.statement);
  buffer_free(context, &ranking.first_bytes);
  return !failed(context);
}

bool use_host_collations(Session *session, const Shape *shape) {
  static const Collator collator = {compare_in_sqlite, rank_texts};
  session->host.collator = &collator;
  for (size_t i = 0; i < shape_term_count(shape); i++) {
    const Term *term = shape_term(shape, i);
    if (term->collation == COLLATE_HOST && !comparison_for(session, term->host_name)) return false;
  }
  return true;
}
