/* Quicker versions of three of the C library's functions, for the builds that zig links.
 *
 * zig's own runtime replaces memcmp and memset with loops that take a byte at a time. Wine's memchr
 * takes a byte too, and musl's a word. These take sixteen bytes, and are hidden from the host. */
#include <stddef.h>
#include <stdint.h>

/* Without this, the compiler would turn each loop back into a call of its own function. */
#define NO_BUILTIN __attribute__((no_builtin))

typedef uint8_t UnalignedBytes __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t WordPair __attribute__((vector_size(16)));

enum { STEP = sizeof(UnalignedBytes) };

static inline UnalignedBytes load_step(const uint8_t *from) {
  return *(const UnalignedBytes *)from;
}

/* The index of the first byte that a comparison has marked, or STEP. */
static inline size_t first_marked(WordPair marks) {
  if (marks[0]) return (size_t)__builtin_ctzll(marks[0]) / 8;
  return marks[1] ? 8 + (size_t)__builtin_ctzll(marks[1]) / 8 : STEP;
}

NO_BUILTIN int memcmp(const void *first, const void *second, size_t size) {
  const uint8_t *a = first, *b = second;
  size_t at = 0;
  for (; size - at >= STEP; at += STEP) {
    size_t index = first_marked((WordPair)(load_step(a + at) != load_step(b + at)));
    if (index < STEP) return a[at + index] - b[at + index];
  }
  for (; at < size; at++)
    if (a[at] != b[at]) return a[at] - b[at];
  return 0;
}

/* clang calls this in place of a memcmp that is only tested for equality. */
NO_BUILTIN int bcmp(const void *first, const void *second, size_t size) {
  return memcmp(first, second, size);
}

NO_BUILTIN void *memset(void *to, int byte, size_t size) {
  uint8_t *at = to, *end = at + size;
  UnalignedBytes filling = (UnalignedBytes){0} + (uint8_t)byte;
  for (; end - at >= STEP; at += STEP) *(UnalignedBytes *)at = filling;
  while (at < end) *at++ = (uint8_t)byte;
  return to;
}

#ifndef __GLIBC__
NO_BUILTIN void *memchr(const void *from, int byte, size_t size) {
  enum { STRIDE = 8 * STEP };
  const uint8_t *at = from, *end = at + size, wanted = (uint8_t)byte;
  for (; end - at >= STRIDE; at += STRIDE) {
    WordPair marks = {0};
    for (size_t i = 0; i < STRIDE; i += STEP) marks |= (WordPair)(load_step(at + i) == wanted);
    if (marks[0] | marks[1]) break;
  }
  for (; end - at >= STEP; at += STEP) {
    size_t index = first_marked((WordPair)(load_step(at) == wanted));
    if (index < STEP) return (void *)(at + index);
  }
  for (; at < end; at++)
    if (*at == wanted) return (void *)at;
  return NULL;
}
#endif
