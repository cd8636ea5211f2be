/* The host is slow and has one thread, so it is asked as seldom as can be. For a deterministic
 * function each thread keeps a memo of the answers, by their inputs, and asks only about new ones:
 * lower(country) costs a hash lookup for nearly every row. A memo that fills up starts again, and
 * one that has seldom helped rests for a while first. */
#include "expr/host_call.h"

#include "base/errand.h"
#include "base/sizes.h"
#include "value/dictionary.h"
#include "value/packed.h"

enum {
  MEMO_TRIAL_SIZE = 2 * MB,
  MEMO_SIZE_MAX = 64 * MB,
  MEMO_BUDGET_SHARE = 32, /* of a thread's memory, for all the memos of one evaluator */
  MEMO_REST_FACTOR = 32   /* rows without the memo, for each row in which it did not pay */
};

typedef struct {
  const Expr *node;
  Dictionary inputs;
  Buffer answers; /* a Cell for each entry of `inputs` */
  Arena texts;
  size_t text_size;
  size_t rows_seen, rows_to_rest;
  Buffer packed, ids; /* of the rows at hand */
} Memo;

static bool calculate_in_host(Context *context, const void *calculation) {
  return context->host->calculator->calculate(context->host->self, calculation);
}

static bool ask_host(Context *context, const Calculation *calculation) {
  return !calculation->rows.count || run_errand(context, calculate_in_host, calculation);
}

static void empty_memo(Context *context, Memo *memo) {
  dictionary_free(context, &memo->inputs);
  buffer_free(context, &memo->answers);
  arena_free(context, &memo->texts);
  buffer_free(context, &memo->packed);
  buffer_free(context, &memo->ids);
  *memo = (Memo){.node = memo->node};
}

void free_memos(Context *context, Buffer *memos) {
  for (size_t i = 0; i < ITEM_COUNT(*memos, Memo); i++)
    empty_memo(context, &ITEMS(*memos, Memo)[i]);
  buffer_free(context, memos);
}

static Memo *memo_for(Context *context, Buffer *memos, const Expr *node) {
  for (size_t i = 0; i < ITEM_COUNT(*memos, Memo); i++)
    if (ITEMS(*memos, Memo)[i].node == node) return &ITEMS(*memos, Memo)[i];
  Memo *memo = buffer_push(context, memos, sizeof *memo);
  if (memo) *memo = (Memo){.node = node};
  return memo;
}

static void restart_if_full(Context *context, Memo *memo, size_t memo_count) {
  size_t share = thread_share(context) / MEMO_BUDGET_SHARE;
  size_t size = dictionary_footprint(&memo->inputs) + memo->answers.capacity + memo->text_size;
  size_t rows_seen = memo->rows_seen, repeats = rows_seen - dictionary_count(&memo->inputs);
  /* Even a few repeats among the first inputs suggest that most will be known in the end. */
  size_t most = repeats > rows_seen / 64 ? MEMO_SIZE_MAX : MEMO_TRIAL_SIZE;
  if (size <= lesser(share / memo_count, most)) return;
  bool has_paid = repeats > rows_seen / 2;
  empty_memo(context, memo);
  if (!has_paid) memo->rows_to_rest = rows_seen * MEMO_REST_FACTOR;
}

/* Gives each of a few rows the id of its inputs. */
static bool look_up_block(Context *context, Memo *memo, const Operand *inputs, Rows rows,
                          uint32_t *ids) {
  size_t input_count = memo->node->operand_count;
  size_t room = rows.count * input_count * PACKED_OVERHEAD;
  for (size_t input = 0; input < input_count; input++)
    for (size_t i = 0; i < rows.count; i++) room += operand_cell(&inputs[input], rows.at[i])->size;
  if (!buffer_reserve(context, &memo->packed, room)) return false;

  Cell keys[DICTIONARY_BLOCK];
  uint8_t *end = memo->packed.bytes;
  for (size_t i = 0; i < rows.count; i++) {
    const uint8_t *start = end;
    for (size_t input = 0; input < input_count; input++)
      end = pack_cell(end, operand_cell(&inputs[input], rows.at[i]));
    keys[i] = text_cell(start, (size_t)(end - start));
  }
  return dictionary_add_block(context, &memo->inputs, keys, rows.count, ids);
}

static bool calculate_with_memo(Context *context, Memo *memo, const Calculation *calculation,
                                uint16_t *new_rows) {
  Rows rows = calculation->rows;
  if (!buffer_reserve(context, &memo->ids, rows.count * sizeof(uint32_t))) return false;
  uint32_t *ids = ITEMS(memo->ids, uint32_t);
  for (size_t done = 0; done < rows.count; done += DICTIONARY_BLOCK) {
    Rows block = {rows.at + done, lesser(rows.count - done, DICTIONARY_BLOCK)};
    if (!look_up_block(context, memo, calculation->inputs, block, ids + done)) return false;
  }
  memo->rows_seen += rows.count;

  /* Ids are given in turn, so the first row with each new one is easy to tell. */
  size_t known_count = ITEM_COUNT(memo->answers, Cell), new_count = 0;
  for (size_t i = 0; i < rows.count; i++)
    if (ids[i] == known_count + new_count) new_rows[new_count++] = rows.at[i];
  Calculation unknown = *calculation;
  unknown.rows = (Rows){new_rows, new_count};
  unknown.texts = &memo->texts;
  Cell *new_answers = buffer_push(context, &memo->answers, new_count * sizeof(Cell));
  if (!new_answers || !ask_host(context, &unknown)) return false;
  for (size_t i = 0; i < new_count; i++) {
    new_answers[i] = calculation->results[new_rows[i]];
    memo->text_size += new_answers[i].size + sizeof(Cell);
  }

  for (size_t i = 0; i < rows.count; i++)
    calculation->results[rows.at[i]] = ITEMS(memo->answers, Cell)[ids[i]];
  return true;
}

bool call_host(Context *context, Buffer *memos, const Expr *node, const Calculation *calculation,
               uint16_t *spare_rows) {
  if (!node->is_deterministic) return ask_host(context, calculation);
  Memo *memo = memo_for(context, memos, node);
  if (!memo) return false;
  restart_if_full(context, memo, ITEM_COUNT(*memos, Memo));
  if (!memo->rows_to_rest) return calculate_with_memo(context, memo, calculation, spare_rows);
  memo->rows_to_rest -= lesser(memo->rows_to_rest, calculation->rows.count);
  return ask_host(context, calculation);
}
