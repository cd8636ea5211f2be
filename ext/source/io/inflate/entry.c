/* A bit must pass three tests, each slower than the last and passed by far fewer. */
#include "source/io/inflate/entry.h"

#include "base/simd/vector.h"

enum { SEARCH_STEP = 6 }; /* bytes, so that a word also has the 16 bits that follow each bit */

/* Sets each bit at which an entry point could be, by the first 17 bits of a header. `word` starts
 * on a whole byte. */
ALWAYS_INLINE uint64_t likely_starts(uint64_t word) {
  const uint64_t whole_bytes = 0x0101010101010101, in_step = ((uint64_t)1 << 8 * SEARCH_STEP) - 1;
  uint64_t is_dynamic = (~word | whole_bytes) & ~word >> 1 & word >> 2;
  /* The two counts of symbols have five bits, and are 29 at most. */
  uint64_t four_ones = word & word >> 1 & word >> 2 & word >> 3;
  uint64_t has_sound_counts = ~(four_ones >> 4) & ~(four_ones >> 9);
  /* Some distance has a code of four bits or fewer, and those sizes are listed late. */
  uint64_t lists_many_sizes = word >> 16;
  return is_dynamic & has_sound_counts & lists_many_sizes & in_step;
}

bool block_is_entry_point(const uint8_t *input, size_t bit) {
  return likely_starts(load64(input + bit / 8)) >> bit % 8 & 1;
}

/* The header goes on with up to 19 sizes of three bits, which must make a complete code. This table
 * has the space that four of them take, of 128; it stops at 255, which is too much in any case. */
typedef uint8_t SpaceTable[1 << 12];

static void fill_space_table(SpaceTable spaces) {
  spaces[0] = 0;
  for (size_t sizes = 1; sizes < sizeof(SpaceTable); sizes++) {
    size_t first = sizes % 8 ? 128U >> sizes % 8 : 0;
    spaces[sizes] = (uint8_t)lesser(first + spaces[sizes / 8], UINT8_MAX);
  }
}

ALWAYS_INLINE bool has_complete_size_code(const uint8_t *input, size_t bit,
                                          const SpaceTable spaces) {
  unsigned given = 4 + (peek_bits(input, bit + 13) & 15), space = 0;
  uint64_t sizes = peek_bits(input, bit + 17) & (((uint64_t)1 << 3 * given) - 1);
#pragma GCC unroll 5
  for (int i = 0; i < 5; i++) space += spaces[(sizes >> 12 * i) % sizeof(SpaceTable)];
  return space == 128;
}

VECTORISED(size_t, search_for_header,
           (const uint8_t *input, size_t start, size_t end, const SpaceTable spaces),
           (input, start, end, spaces)) {
  for (size_t at = start; at < end; at += SEARCH_STEP)
    for (uint64_t starts = likely_starts(load64(input + at)); starts; starts &= starts - 1) {
      size_t bit = 8 * at + (size_t)__builtin_ctzll(starts);
      if (UNLIKELY(has_complete_size_code(input, bit, spaces)) && is_dynamic_header(input, bit))
        return bit < 8 * end ? bit : SIZE_MAX;
    }
  return SIZE_MAX;
}

size_t find_entry_point(const uint8_t *input, size_t start, size_t end) {
  SpaceTable spaces;
  fill_space_table(spaces);
  return search_for_header(input, start, end, spaces);
}
