/* The reader searches every chunk for quotes, and a memchr that takes a byte at a time, as Wine's
 * does, then costs a sixth of a job. The linker prefers this one to the C library's. */
#include <emmintrin.h>
#include <string.h>

static __m128i match_vector(const unsigned char *at, __m128i wanted) {
  return _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)at), wanted);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's are reserved */
void *memchr(const void *bytes, int byte, size_t size) {
  const unsigned char *at = bytes;
  __m128i wanted = _mm_set1_epi8((char)byte);
  for (; size >= 64; at += 64, size -= 64) {
    __m128i low = match_vector(at, wanted) | match_vector(at + 16, wanted);
    __m128i high = match_vector(at + 32, wanted) | match_vector(at + 48, wanted);
    if (_mm_movemask_epi8(low | high)) break;
  }
  for (; size >= 16; at += 16, size -= 16) {
    unsigned matches = (unsigned)_mm_movemask_epi8(match_vector(at, wanted));
    if (matches) return (void *)(at + __builtin_ctz(matches));
  }
  for (; size; at++, size--)
    if (*at == (unsigned char)byte) return (void *)at;
  return NULL;
}
