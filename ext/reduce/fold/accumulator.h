/* An accumulator holds one fact, such as a sum or the least value, for each of many groups.
 *
 * Rows are folded into it. A group's state can then be saved as bytes, pass through the sort, and
 * be merged into another accumulator of the same kind. Reducers are read off at the end, and may
 * share: sum(x), avg(x) and stddev(x) read one accumulator of sums, and the last also squares.
 *
 * Folding and merging never round, so a result does not depend on how the rows were shared out. */
#pragma once

#include "base/spool.h"
#include "record/states.h"
#include "value/value.h"

typedef struct Accumulator Accumulator;

enum { READS_CELLS = 1, READS_VALUES = 2 };

typedef struct {
  size_t state_size; /* for each group; all zeros before its first row */
  /* Its rows may come in any order, so the combiner can fold them. Any other kind may get its rows
   * after the sort, as cells without values, and cannot refuse one then. */
  bool combines;
  uint8_t reads; /* what the column then needs to have */
  /* Adds row i of the column to groups[i]. */
  bool (*fold)(Accumulator *accumulator, const uint32_t *groups, const Column *column,
               size_t row_count);
  /* Appends the state. It may leave some for another call, and then sets `has_more`. Unless it is a
   * collection, a state with nothing in the heap is saved as its words, each by save_signed. */
  bool (*save)(Accumulator *accumulator, size_t group, Buffer *bytes);
  /* Adds a saved state, of rows that came later. Returns its end, or NULL on failure. */
  const uint8_t *(*merge)(Accumulator *accumulator, size_t group, const uint8_t *saved);
  /* May be NULL. A short cut for both: adds another state of its kind, or returns false. */
  bool (*add)(void *state, const void *more);
  /* For a collection, the bytes that it takes to finish each byte of its items. Otherwise 0. */
  unsigned weight;
} AccumulatorKind;

extern const AccumulatorKind counts_of_rows, counts_of_cells, sums_of_numbers, sums_of_squares;
extern const AccumulatorKind least_cells, greatest_cells, first_cells, last_cells;
extern const AccumulatorKind all_numbers, all_cells, list_texts;

typedef struct {
  const AccumulatorKind *kind;
  uint32_t column;  /* of the batch */
  const char *call; /* of the first reducer that reads it, as written, for messages */
} AccumulatorSpec;

/* Bytes of states that are likely to stay in the cache without help. */
enum { CACHED_STATES_MAX = 1 << 19 };

/* A loop copies this, so that it stays in registers while states are stored. */
typedef struct {
  uint8_t *first;
  size_t stride;
} States;

ALWAYS_INLINE void *state_at(States states, size_t group) {
  return states.first + group * states.stride;
}

struct Accumulator {
  Context *context;
  const AccumulatorSpec *spec;
  States states; /* in the set's rows */
  size_t group_count;
  Buffer heap;   /* what does not fit in a state, which holds its offset */
  Spool spilled; /* see collection.h */
  bool is_in_table, has_more;
  size_t refused_row; /* the first that it could not compute with, or SIZE_MAX */
};

static inline void *state_of(const Accumulator *accumulator, size_t group) {
  return state_at(accumulator->states, group);
}

/* Adds unset bytes to the heap, which may move. They are aligned to 16. */
bool accumulator_allocate(Accumulator *accumulator, size_t size, size_t *offset);

/* Whether a row holds a number to compute with. One that does not, and is neither empty nor a mark
 * such as NA, is noted in `refused_row`. A column without cells has no such row. */
bool holds_operand(Accumulator *accumulator, const Column *column, size_t row);

/* All the accumulators of a job, over the same groups. */
typedef struct {
  Accumulator *items;
  size_t count;
  /* A group's states lie side by side in a row, so that one miss in the cache fetches them all. */
  Buffer rows;
  size_t row_size, group_count, capacity;
  bool is_in_table; /* it may grow to many groups. Set it before preparing. */
} Accumulators;

/* Call it on a zeroed set. Calling it again costs nothing. */
bool accumulators_prepare(Context *context, Accumulators *set, const AccumulatorSpec *specs,
                          size_t spec_count);

/* Adds empty groups until there are this many. */
bool accumulators_extend(Accumulators *set, size_t group_count);

/* Leaves this many groups, all empty. */
bool accumulators_reset(Accumulators *set, size_t group_count);

/* Starts to fetch these groups' states. */
void accumulators_prefetch(const Accumulators *set, const uint32_t *groups, size_t row_count);

/* Whether nothing is in a heap, so that the words of each group's row are all of its states. */
bool accumulators_are_flat(const Accumulators *set);

/* One word of the rows of some neighbouring groups, to INTEGER cells and back. */
void accumulators_get_words(const Accumulators *set, size_t word, size_t first_group,
                            size_t group_count, Cell *cells);
void accumulators_set_words(Accumulators *set, size_t word, const Cell *cells);

/* Appends a group's states. If it sets `*has_more`, call it again for the rest. */
bool accumulators_save(Accumulators *set, size_t group, Buffer *bytes, bool *has_more);

/* Merges what one such call appended, which has slack. */
ALWAYS_INLINE bool accumulators_merge(Accumulators *set, size_t group, const uint8_t *saved) {
  for (size_t i = 0; saved && i < set->count; i++)
    saved = set->items[i].spec->kind->merge(&set->items[i], group, saved);
  return saved != NULL;
}

/* Adds the states of each `sources[i]` in `from` to `groups[i]`. Neither set has a collection, so
 * threads may read `from` at once. `saved` is scratch. */
bool accumulators_add(Accumulators *set, const uint32_t *groups, Accumulators *from,
                      const uint32_t *sources, size_t total, Buffer *saved);

/* Gives each group i, which is empty, the states of `sources[i]`. `from` is flat. */
void accumulators_copy(Accumulators *set, const Accumulators *from, const uint32_t *sources);

/* The bytes in use. */
size_t accumulators_size(const Accumulators *set);

void accumulators_free(Accumulators *set);
