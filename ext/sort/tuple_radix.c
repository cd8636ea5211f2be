/* A least-significant-digit radix sort, on only the highest bits in which the tuples differ.
 *
 * Three digits of up to eleven bits tell nearly all of a task's tuples apart, however long they
 * are. Those that still tie lie side by side, and each such tie is then sorted by the bits below.
 */
#include "sort/tuple_radix.h"

#include "base/simd/words.h"

enum {
  TUPLE_DIGIT_BITS_LEAST = 8,
  TUPLE_DIGIT_BITS_MAX = 11,
  TUPLE_DIGITS_MAX = 3,
  INSERTED_MAX = 16
};

/* Some neighbouring bits, less those that do not differ. */
typedef struct {
  unsigned low;
  uint32_t mask;
} TupleDigit;

typedef struct {
  TupleDigit digits[TUPLE_DIGITS_MAX]; /* the highest first */
  size_t digit_count;
  bool is_whole;                     /* no bit below the digits differs */
  uint64_t covered[TUPLE_WORDS_MAX]; /* the bits of the digits */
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

static TupleDigits digits_of_width(const uint64_t *differing, unsigned width) {
  uint64_t left[TUPLE_WORDS_MAX + 1] = {0};
  copy_tuple(left, differing, TUPLE_WORDS_MAX);
  TupleDigits plan = {0};
  for (unsigned top; plan.digit_count < TUPLE_DIGITS_MAX && (top = tuple_bit_length(left));) {
    TupleDigit digit = {top - (unsigned)lesser(top, width), (1U << width) - 1};
    digit.mask = tuple_digit(left, digit, TUPLE_WORDS_MAX);
    uint8_t *bytes = (uint8_t *)left + digit.low / 8;
    store32(bytes, load32(bytes) ^ digit.mask << digit.low % 8);
    unsigned same = (unsigned)__builtin_ctz(digit.mask);
    plan.digits[plan.digit_count++] = (TupleDigit){digit.low + same, digit.mask >> same};
  }
  plan.is_whole = !tuple_bit_length(left);
  for (size_t word = 0; word < TUPLE_WORDS_MAX; word++)
    plan.covered[word] = differing[word] ^ left[word];
  return plan;
}

/* Narrow digits write to fewer places at once, so they are as narrow as their count allows. */
static TupleDigits plan_tuple_digits(const uint64_t *differing, size_t tuple_count) {
  unsigned width = (unsigned)lesser(bit_length(tuple_count), TUPLE_DIGIT_BITS_MAX);
  TupleDigits plan = digits_of_width(differing, width);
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

typedef uint32_t Bins[TUPLE_DIGITS_MAX][1 << TUPLE_DIGIT_BITS_MAX];

/* `digit_count` is constant. */
ALWAYS_INLINE void count_digits(const uint64_t *tuples, size_t tuple_count, TupleDigits plan,
                                Bins bins, size_t digit_count, size_t word_count) {
#pragma GCC unroll 2
  for (size_t i = 0; i < tuple_count; i++)
#pragma GCC unroll 3
    for (size_t d = 0; d < digit_count; d++)
      bins[d][tuple_digit(tuples + i * word_count, plan.digits[d], word_count)]++;
}

ALWAYS_INLINE void distribute_tuples(const uint64_t *restrict from, uint64_t *restrict to,
                                     size_t tuple_count, TupleDigit digit, uint32_t *restrict bins,
                                     size_t word_count) {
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
                                          Bins bins, size_t word_count) {
  uint64_t differing[TUPLE_WORDS_MAX] = {0};
  find_differing_bits(tuples, tuple_count, scheme->sort_mask, differing, word_count);
  *plan = plan_tuple_digits(differing, tuple_count);
  for (size_t d = 0; d < plan->digit_count; d++)
    memset(bins[d], 0, (plan->digits[d].mask + 1) * sizeof(uint32_t));
  if (plan->digit_count == 1) count_digits(tuples, tuple_count, *plan, bins, 1, word_count);
  if (plan->digit_count == 2) count_digits(tuples, tuple_count, *plan, bins, 2, word_count);
  if (plan->digit_count == 3) count_digits(tuples, tuple_count, *plan, bins, 3, word_count);
  for (size_t d = plan->digit_count; d--;) {
    uint64_t *from = tuples;
    distribute_tuples(from, spare, tuple_count, plan->digits[d], bins[d], word_count);
    tuples = spare;
    spare = from;
  }
  return tuples;
}

VECTORISED(uint64_t *, sort_by_digits,
           (const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare, size_t tuple_count,
            TupleDigits *plan, Bins bins),
           (scheme, tuples, spare, tuple_count, plan, bins)) {
  return WITH_WORD_COUNT(scheme, sort_by_digits_of, scheme, tuples, spare, tuple_count, plan, bins);
}

ALWAYS_INLINE void sort_by_insertion(uint64_t *tuples, size_t tuple_count, const uint64_t *mask,
                                     size_t word_count) {
  for (size_t i = 1; i < tuple_count; i++) {
    uint64_t inserted[TUPLE_WORDS_MAX], *at = tuples + i * word_count;
    copy_tuple(inserted, at, word_count);
    for (; at > tuples && tuple_follows(at - word_count, inserted, mask, false, word_count);
         at -= word_count)
      copy_tuple(at, at - word_count, word_count);
    copy_tuple(at, inserted, word_count);
  }
}

static uint64_t *sort_tuple_range(const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare,
                                  size_t tuple_count, Bins bins);

/* A tie is tuples that agree in the bits that are covered. */
ALWAYS_INLINE void sort_each_tie(const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare,
                                 size_t tuple_count, TupleDigits plan, Bins bins,
                                 size_t word_count) {
  const uint64_t *end = tuples + tuple_count * word_count, *last = end - word_count;
  for (uint64_t *tie = tuples, *next; tie < last; tie = next) {
    next = tie + word_count;
    if (LIKELY(!tuples_agree(tie, next, plan.covered, word_count))) continue;
    size_t tie_count = 1;
    for (; next < end && tuples_agree(tie, next, plan.covered, word_count); next += word_count)
      tie_count++;
    if (tie_count <= INSERTED_MAX)
      sort_by_insertion(tie, tie_count, scheme->sort_mask, word_count);
    else if (sort_tuple_range(scheme, tie, spare, tie_count, bins) == spare)
      memcpy(tie, spare, tie_count * word_count * sizeof *tie);
  }
}

/* Each level of this recursion covers 15 more bits at least, so there are fewer than 20. */
static uint64_t *sort_tuple_range(const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare,
                                  size_t tuple_count, Bins bins) {
  TupleDigits plan = {0};
  uint64_t *sorted = tuple_count <= INSERTED_MAX
                         ? tuples
                         : sort_by_digits(scheme, tuples, spare, tuple_count, &plan, bins);
  if (plan.is_whole) return sorted;
  WITH_WORD_COUNT(scheme, sort_each_tie, scheme, sorted, sorted == tuples ? spare : tuples,
                  tuple_count, plan, bins);
  return sorted;
}

uint64_t *sort_tuples(const TupleScheme *scheme, uint64_t *tuples, uint64_t *spare,
                      size_t tuple_count) {
  Bins bins;
  return tuple_count < 2 ? tuples : sort_tuple_range(scheme, tuples, spare, tuple_count, bins);
}
