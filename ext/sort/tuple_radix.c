/* A least-significant-digit radix sort, on only the highest bits in which the tuples differ.
 *
 * Three digits tell nearly all of a task's tuples apart, however long they are. The few that are
 * then out of order lie close to their places, and are moved there one by one.
 *
 * A long key uses up all three digits, and would leave each group in no order at all. Those digits
 * nearly always tell keys apart, though. So a fourth skips the rest of the key, and takes the first
 * bits of the order. */
#include "sort/tuple_radix.h"

#include "base/simd/words.h"

enum {
  TUPLE_DIGIT_BITS_LEAST = 8,
  TUPLE_DIGIT_BITS_MAX = 12,
  LEADING_DIGITS_MAX = 3,
  TUPLE_DIGITS_MAX = 4,
  INSERTED_MAX = 16
};

/* Some neighbouring bits, less those that do not differ. */
typedef struct {
  unsigned low;
  uint32_t mask;
  uint32_t *bins; /* a count for each of its values */
} TupleDigit;

typedef struct {
  TupleDigit digits[TUPLE_DIGITS_MAX]; /* the highest first */
  size_t digit_count;
  bool is_whole;                     /* no other bit differs */
  uint64_t leading[TUPLE_WORDS_MAX]; /* the bits of the digits before any skip */
  uint64_t covered[TUPLE_WORDS_MAX]; /* those of all the digits */
} TupleDigits;

ALWAYS_INLINE uint32_t tuple_digit(const uint64_t *tuple, TupleDigit digit, size_t word_count) {
  if (word_count == 1) return (uint32_t)(*tuple >> digit.low) & digit.mask;
  return load32((const uint8_t *)tuple + digit.low / 8) >> digit.low % 8 & digit.mask;
}

/* One more than the place of the highest bit that is set. */
static unsigned tuple_bit_length(const uint64_t *bits) {
  for (unsigned word = TUPLE_WORDS_MAX; word--;)
    if (bits[word]) return 64 * word + bit_length(bits[word]);
  return 0;
}

/* Makes a digit of the highest bits that are left, if any are. `left` has a word to spare. */
static void take_digit(TupleDigits *plan, uint64_t *left, unsigned width) {
  unsigned top = tuple_bit_length(left);
  if (!top) return;
  TupleDigit digit = {top - (unsigned)lesser(top, width), .mask = (1U << width) - 1};
  digit.mask = tuple_digit(left, digit, TUPLE_WORDS_MAX);
  uint8_t *bytes = (uint8_t *)left + digit.low / 8;
  store32(bytes, load32(bytes) ^ digit.mask << digit.low % 8);
  unsigned same = (unsigned)__builtin_ctz(digit.mask);
  plan->digits[plan->digit_count++] = (TupleDigit){digit.low + same, .mask = digit.mask >> same};
}

static TupleDigits digits_of_width(const uint64_t *differing, unsigned width) {
  uint64_t left[TUPLE_WORDS_MAX + 1] = {0};
  copy_tuple(left, differing, TUPLE_WORDS_MAX);
  TupleDigits plan = {0};
  for (size_t i = 0; i < LEADING_DIGITS_MAX; i++) take_digit(&plan, left, width);
  plan.is_whole = !tuple_bit_length(left);
  for (size_t word = 0; word < TUPLE_WORDS_MAX; word++)
    plan.leading[word] = plan.covered[word] = differing[word] ^ left[word];
  return plan;
}

static void reach_the_order(TupleDigits *plan, const TupleScheme *scheme, const uint64_t *differing,
                            unsigned width) {
  uint64_t order[TUPLE_WORDS_MAX], left[TUPLE_WORDS_MAX + 1] = {0};
  int reached = 0;
  for (size_t word = 0; word < TUPLE_WORDS_MAX; word++) {
    order[word] = differing[word] & ~scheme->key_mask[word];
    left[word] = order[word] & ~plan->leading[word];
    reached += __builtin_popcountll(order[word] & plan->leading[word]);
  }
  if (reached >= (int)width / 2) return;
  take_digit(plan, left, width);
  for (size_t word = 0; word < TUPLE_WORDS_MAX; word++)
    plan->covered[word] |= order[word] ^ left[word];
}

/* Clearing and adding up the bins must not outweigh the tuples. */
static unsigned widest_digit(size_t tuple_count) {
  unsigned bits = bit_length(tuple_count);
  if (bits <= TUPLE_DIGIT_BITS_LEAST) return bits;
  return (unsigned)clamp(bits - 2, TUPLE_DIGIT_BITS_LEAST, TUPLE_DIGIT_BITS_MAX);
}

size_t tuple_bins_size(size_t tuple_count) {
  return TUPLE_DIGITS_MAX * sizeof(uint32_t) << widest_digit(tuple_count);
}

/* Narrow digits write to fewer places at once, so they are as narrow as their count allows. */
static TupleDigits plan_tuple_digits(const TupleScheme *scheme, const uint64_t *differing,
                                     size_t tuple_count) {
  unsigned width = widest_digit(tuple_count);
  TupleDigits plan = digits_of_width(differing, width);
  if (!plan.is_whole) reach_the_order(&plan, scheme, differing, width);
  while (plan.is_whole && --width >= TUPLE_DIGIT_BITS_LEAST) {
    TupleDigits narrower = digits_of_width(differing, width);
    if (!narrower.is_whole || narrower.digit_count > plan.digit_count) break;
    plan = narrower;
  }
  return plan;
}

/* Four tuples fill whole vectors, so each lane always has the same word of a tuple. */
ALWAYS_INLINE void find_differing_bits(const uint64_t *tuples, size_t tuple_count,
                                       const uint64_t *mask, uint64_t *differing,
                                       size_t word_count) {
  Words found[TUPLE_WORDS_MAX] = {0};
  size_t last = tuple_count - 1 - WORD_LANES;
  for (size_t i = 0; i < last + WORD_LANES; i += WORD_LANES) {
    const uint64_t *four = tuples + lesser(i, last) * word_count;
#pragma GCC unroll 4
    for (size_t v = 0; v < word_count; v++)
      found[v] |=
          load_words(four + v * WORD_LANES) ^ load_words(four + v * WORD_LANES + word_count);
  }
  for (size_t lane = 0; lane < word_count * WORD_LANES; lane++)
    differing[lane % word_count] |=
        found[lane / WORD_LANES][lane % WORD_LANES] & mask[lane % word_count];
}

/* `digit_count` is constant. */
ALWAYS_INLINE void count_digits(const uint64_t *tuples, size_t tuple_count, TupleDigits plan,
                                size_t digit_count, size_t word_count) {
#pragma GCC unroll 2
  for (size_t i = 0; i < tuple_count; i++)
#pragma GCC unroll 4
    for (size_t d = 0; d < digit_count; d++)
      plan.digits[d].bins[tuple_digit(tuples + i * word_count, plan.digits[d], word_count)]++;
}

ALWAYS_INLINE void distribute_tuples(const uint64_t *restrict from, uint64_t *restrict to,
                                     size_t tuple_count, TupleDigit digit, size_t word_count) {
  uint32_t *restrict bins = digit.bins;
  for (uint32_t bin = 0, total = 0; bin <= digit.mask; bin++) {
    uint32_t start = total;
    total += bins[bin] * (uint32_t)word_count;
    bins[bin] = start;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < tuple_count; i++) {
    const uint64_t *tuple = from + i * word_count;
    uint32_t *bin = &bins[tuple_digit(tuple, digit, word_count)];
    copy_tuple(to + *bin, tuple, word_count);
    *bin += (uint32_t)word_count;
  }
}

/* Returns whichever of the two arrays has the result. */
ALWAYS_INLINE uint64_t *sort_by_digits_of(const TupleScheme *scheme, uint64_t *tuples,
                                          uint64_t *spare, size_t tuple_count, TupleDigits *plan,
                                          uint32_t *bins, size_t word_count) {
  uint64_t differing[TUPLE_WORDS_MAX] = {0};
  find_differing_bits(tuples, tuple_count, scheme->sort_mask, differing, word_count);
  *plan = plan_tuple_digits(scheme, differing, tuple_count);
  for (size_t d = 0; d < plan->digit_count; bins += plan->digits[d++].mask + 1)
    plan->digits[d].bins = memset(bins, 0, (plan->digits[d].mask + 1) * sizeof *bins);
  if (plan->digit_count == 1) count_digits(tuples, tuple_count, *plan, 1, word_count);
  if (plan->digit_count == 2) count_digits(tuples, tuple_count, *plan, 2, word_count);
  if (plan->digit_count == 3) count_digits(tuples, tuple_count, *plan, 3, word_count);
  if (plan->digit_count == 4) count_digits(tuples, tuple_count, *plan, 4, word_count);
  for (size_t d = plan->digit_count; d--;) {
    uint64_t *from = tuples;
    distribute_tuples(from, spare, tuple_count, plan->digits[d], word_count);
    tuples = spare;
    spare = from;
  }
  return tuples;
}

VECTORISED(uint64_t *, sort_by_digits,
           (const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare, size_t tuple_count,
            TupleDigits *plan, uint32_t *bins),
           (scheme, tuples, spare, tuple_count, plan, bins)) {
  return WITH_WORD_COUNT(scheme, sort_by_digits_of, scheme, tuples, spare, tuple_count, plan, bins);
}

/* Moves a tuple down to its place among the sorted ones before it. */
ALWAYS_INLINE void insert_tuple(const uint64_t *first, uint64_t *at, const uint64_t *mask,
                                size_t word_count) {
  uint64_t inserted[TUPLE_WORDS_MAX];
  copy_tuple(inserted, at, word_count);
  do {
    copy_tuple(at, at - word_count, word_count);
    at -= word_count;
  } while (at > first && tuple_follows(at - word_count, inserted, mask, false, word_count));
  copy_tuple(at, inserted, word_count);
}

static uint64_t *sort_tuple_range(const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare,
                                  size_t tuple_count, uint32_t *bins);

/* Tuples that some digits have sorted. */
typedef struct {
  const TupleScheme *scheme;
  const TupleDigits *plan;
  uint64_t *first, *end, *spare;
} NearlySorted;

/* Sorts all that agree with this one in the leading digits, and returns the last of them. */
ALWAYS_INLINE uint64_t *sort_tie(NearlySorted all, uint64_t *tuple, uint32_t *bins,
                                 size_t word_count) {
  const uint64_t *leading = all.plan->leading;
  uint64_t *first = tuple, *end = tuple;
  while (first > all.first && tuples_agree(first - word_count, tuple, leading, word_count))
    first -= word_count;
  while (end < all.end && tuples_agree(end, tuple, leading, word_count)) end += word_count;
  size_t size = (size_t)(end - first);
  if (sort_tuple_range(all.scheme, first, all.spare, size / word_count, bins) == all.spare)
    memcpy(first, all.spare, size * sizeof *first);
  return end - word_count;
}

/* Whether its place is far off, or many more like it are to come. */
ALWAYS_INLINE bool is_in_long_tie(NearlySorted all, const uint64_t *tuple, size_t word_count) {
  ptrdiff_t reach = INSERTED_MAX * (ptrdiff_t)word_count;
  if (all.end - tuple > reach && tuples_agree(tuple, tuple + reach, all.plan->covered, word_count))
    return true;
  return tuple - all.first >= reach &&
         tuple_follows(tuple - reach, tuple, all.scheme->sort_mask, false, word_count);
}

ALWAYS_INLINE uint64_t *finish_order(NearlySorted all, uint32_t *bins, size_t word_count) {
  uint64_t mask[TUPLE_WORDS_MAX];
  copy_tuple(mask, all.scheme->sort_mask, word_count);
  for (uint64_t *at = all.first + word_count; at < all.end; at += word_count) {
    if (LIKELY(!tuple_follows(at - word_count, at, mask, false, word_count))) continue;
    if (is_in_long_tie(all, at, word_count))
      at = sort_tie(all, at, bins, word_count);
    else
      insert_tuple(all.first, at, mask, word_count);
  }
  return all.first;
}

/* Each level of this recursion covers 15 more bits at least, so there are fewer than 20. */
static uint64_t *sort_tuple_range(const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare,
                                  size_t tuple_count, uint32_t *bins) {
  TupleDigits plan = {0};
  uint64_t *sorted = tuple_count <= INSERTED_MAX
                         ? tuples
                         : sort_by_digits(scheme, tuples, spare, tuple_count, &plan, bins);
  if (plan.is_whole) return sorted;
  NearlySorted all = {scheme, &plan, sorted, sorted + tuple_count * scheme->word_count,
                      .spare = sorted == tuples ? spare : tuples};
  return WITH_WORD_COUNT(scheme, finish_order, all, bins);
}

uint64_t *sort_tuples(const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare,
                      size_t tuple_count, uint32_t *bins) {
  return tuple_count < 2 ? tuples : sort_tuple_range(scheme, tuples, spare, tuple_count, bins);
}
