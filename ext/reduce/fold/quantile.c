/* median and quantile. Each number is kept as a word that compares as its double does, and the two
 * on either side of the wanted place are found without sorting the rest. */
#include "base/simd/vector.h"
#include "base/sizes.h"
#include "os/os.h"
#include "reduce/fold/collection.h"

#include <math.h>

#define SIGN_BIT (UINT64_C(1) << 63)

/* Adding 0 makes -0.0 positive. */
ALWAYS_INLINE uint64_t ordered_word(double real) {
  real += 0.0;
  return turn_real_bits(load64(&real)) ^ SIGN_BIT;
}

static double real_of_word(uint64_t word) {
  double real;
  store64(&real, turn_real_bits(word ^ SIGN_BIT));
  return real;
}

/* Rows come to a table of keys in no order, so there a key's words lie in a chain of blocks, which
 * never move. Merging makes no chain, so a group that is to be finished has none. */
typedef struct {
  Collection newest;
  size_t older; /* 1 + the offset in the heap of a copy of the state before; 0 if there is none */
} Numbers;

enum { NUMBERS_BLOCK_LEAST = 32, NUMBERS_BLOCK_MOST = 512 };

static bool add_numbers_block(Accumulator *accumulator, Numbers *numbers) {
  size_t full_size = numbers->newest.end - numbers->newest.start, offset;
  size_t link_size = full_size ? sizeof *numbers : 0;
  size_t size = clamp(4 * full_size, NUMBERS_BLOCK_LEAST, NUMBERS_BLOCK_MOST);
  if (!accumulator_allocate(accumulator, link_size + size, &offset)) return false;
  if (full_size) {
    memcpy(accumulator->heap.bytes + offset, numbers, sizeof *numbers);
    numbers->older = offset + 1;
  }
  size_t start = offset + link_size;
  numbers->newest = (Collection){start, start, start + size};
  return true;
}

static bool fold_numbers(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                         size_t row_count) {
  States states = accumulator->states;
  const Value *values = column->values;
  for (size_t i = 0; i < row_count; i++) {
    const Value *value = &values[i];
    double real;
    if (LIKELY(value_type(value) == VALUE_FIXED && fabs((double)value->units) < 0x1p53))
      real = (double)value->units / (double)(int64_t)powers_of_ten[value_scale(value)];
    else if (value_type(value) == VALUE_REAL)
      real = value->real;
    else if (holds_operand(accumulator, column, i))
      real = value_as_real(value);
    else
      continue;
    Numbers *numbers = state_at(states, groups[i]);
    bool is_full = numbers->newest.end == numbers->newest.limit;
    if (UNLIKELY(is_full) && !add_numbers_block(accumulator, numbers)) return false;
    size_t end = numbers->newest.end;
    numbers->newest.end = end + sizeof(uint64_t);
    store64(accumulator->heap.bytes + end, ordered_word(real));
  }
  return true;
}

/* Moves up to `most` bytes of words out of the state, and returns their end. */
static uint8_t *take_numbers(const Accumulator *accumulator, Numbers *numbers, uint8_t *to,
                             size_t most) {
  const uint8_t *heap = accumulator->heap.bytes;
  Collection *block = &numbers->newest;
  while (most && block->start < block->end) {
    size_t size = lesser(block->end - block->start, most);
    to = copy_short(to, heap + block->start, size);
    most -= size;
    block->start += size;
    if (block->start == block->end && numbers->older)
      memcpy(numbers, heap + numbers->older - 1, sizeof *numbers);
  }
  return to;
}

static void prefetch_block(const uint8_t *heap, const Collection *block) {
  for (size_t at = block->start; at < block->end + CACHE_LINE; at += CACHE_LINE)
    prefetch(heap + at - sizeof(Numbers));
}

/* Groups are saved in order, and their blocks are anywhere. */
static void prefetch_later_numbers(const Accumulator *accumulator, size_t group) {
  if (group + 4 >= accumulator->group_count) return;
  const uint8_t *heap = accumulator->heap.bytes;
  const Numbers *later = state_of(accumulator, group + 4),
                *sooner = state_of(accumulator, group + 2);
  if (later->older) prefetch_block(heap, &later->newest);
  if (!sooner->older) return;
  const Numbers *before = (const Numbers *)(const void *)(heap + sooner->older - 1);
  if (before->older)
    prefetch_block(heap, &before->newest);
  else
    prefetch(heap + before->newest.start);
}

/* A key with very many numbers is saved as several records, each far smaller than a task. */
static bool save_numbers(Accumulator *accumulator, size_t group, Buffer *bytes) {
  Numbers *numbers = state_of(accumulator, group);
  size_t most = (task_size(accumulator->context) / 128 / sizeof(uint64_t) + 2) * sizeof(uint64_t);
  if (!numbers->older) return collection_save(accumulator, group, most, bytes);
  if (!buffer_reserve(accumulator->context, bytes, SAVED_WORD_MAX + most)) return false;
  prefetch_later_numbers(accumulator, group);
  uint8_t *words = buffer_end(bytes) + SAVED_WORD_MAX;
  uint8_t *end = take_numbers(accumulator, numbers, words, most);
  save_long_word(buffer_end(bytes), (uint64_t)(end - words));
  buffer_end_at(bytes, end);
  accumulator->has_more = numbers->newest.start < numbers->newest.end;
  return true;
}

const AccumulatorKind all_numbers = {.state_size = sizeof(Numbers),
                                     .combines = true,
                                     .reads = READS_VALUES,
                                     .fold = fold_numbers,
                                     .save = save_numbers,
                                     .merge = collection_merge,
                                     .weight = 1};

/* Moves the words that are below `bound` to the front, without branching, and counts them. */
static size_t move_below(uint64_t *words, size_t word_count, uint64_t bound) {
  size_t below = 0;
  for (size_t i = 0; i < word_count; i++) {
    uint64_t word = words[i];
    words[i] = words[below];
    words[below] = word;
    below += word < bound;
  }
  return below;
}

static uint64_t random_word_of(const uint64_t *words, size_t word_count, uint64_t *random) {
  *random = *random * 6364136223846793005U + 1442695040888963407U;
  return words[(*random >> 32) * word_count >> 32];
}

static uint64_t least_word(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t greatest_word(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* Quickselect: the word that would be at `rank` if they were sorted. Pivots are random so that no
 * input can make it slow. No word is UINT64_MAX, which would be a NaN. */
static uint64_t select_word(uint64_t *words, size_t word_count, size_t rank) {
  uint64_t random = word_count > 4096 ? os_random_seed() : word_count;
  while (word_count > 1) {
    uint64_t a = random_word_of(words, word_count, &random);
    uint64_t b = random_word_of(words, word_count, &random);
    uint64_t c = random_word_of(words, word_count, &random);
    uint64_t pivot = greatest_word(least_word(a, b), least_word(greatest_word(a, b), c));
    size_t passed = move_below(words, word_count, pivot);
    if (rank < passed) {
      word_count = passed;
      continue;
    }
    if (!passed) passed = move_below(words, word_count, pivot + 1);
    if (rank < passed) return pivot;
    words += passed;
    word_count -= passed;
    rank -= passed;
  }
  return *words;
}

/* The same for words on disk. Each pass counts those that share the bits found so far by their next
 * few bits, which shows what those bits are. */
static uint64_t select_spilled_word(ItemReader *reader, uint64_t rank) {
  enum { STEP_BITS = 11, STEP_VALUES = 1 << STEP_BITS };
  uint64_t found = 0;
  for (int shift = 64 / STEP_BITS * STEP_BITS; shift >= 0; shift -= STEP_BITS) {
    uint64_t counts[STEP_VALUES] = {0};
    while (read_item_block(reader)) {
      for (const uint8_t *at = reader->at; at < reader->end; at += sizeof(uint64_t)) {
        uint64_t bits = (load64(at) ^ found) >> shift;
        if (bits < STEP_VALUES) counts[bits]++;
      }
    }
    uint64_t bits = 0;
    while (bits + 1 < STEP_VALUES && rank >= counts[bits]) rank -= counts[bits++];
    found |= bits << shift;
  }
  return found;
}

/* The word at the rank after that of `word`, which may be the same. */
static uint64_t word_after(ItemReader *reader, uint64_t word, uint64_t rank) {
  uint64_t next = UINT64_MAX, at_most = 0;
  while (read_item_block(reader)) {
    for (const uint8_t *at = reader->at; at < reader->end; at += sizeof(uint64_t)) {
      bool is_above = load64(at) > word;
      at_most += !is_above;
      next = least_word(next, load64(at) | ((uint64_t)is_above - 1));
    }
  }
  return at_most > rank + 1 ? word : next;
}

/* Products and sums are apart, so that no compiler fuses them on some processors only. */
static double interpolate(double low, double high, double share) {
  if (low == high) return low;
  double step = (high - low) * share;
  if (isfinite(step)) return low + step;
  low *= 1 - share;
  high *= share;
  return low + high;
}

bool finish_quantile(const Outcome *outcome) {
  const Accumulator *accumulator = outcome->accumulators[0];
  ItemReader reader = {.accumulator = accumulator, .group = outcome->group};
  uint64_t word_count = 0, *words = NULL;
  while (read_item_block(&reader)) {
    word_count += (size_t)(reader.end - reader.at) / sizeof(uint64_t);
    words = (uint64_t *)(void *)reader.at;
  }
  if (!word_count) return !failed(accumulator->context);
  double place = outcome->fraction * (double)(word_count - 1);
  uint64_t rank = (uint64_t)place;
  double share = place - (double)rank;
  uint64_t low = has_spilled(accumulator) ? select_spilled_word(&reader, rank)
                                          : select_word(words, word_count, rank);
  uint64_t high = share > 0 ? word_after(&reader, low, rank) : low;
  give_real(outcome, interpolate(real_of_word(low), real_of_word(high), share));
  return !failed(accumulator->context);
}
