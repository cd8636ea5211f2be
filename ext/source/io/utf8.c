/* Each byte is judged by the three before it, a vector at a time, and ASCII is stepped over. */
#include "source/io/utf8.h"

#include "base/simd/vector.h"
#include "base/simd/words.h"

enum { UTF8_LOOKBACK = 3, UTF8_STRIDE = 64 };

/* These are macros so as to serve two widths of vector. Lanes are signed, as x86-64 compares only
 * such. */
#define AT_LEAST(bytes, least) (((bytes) ^ INT8_MIN) > (least)-0x81)

/* A byte from 0x80 to 0xbf where no character goes on, or another where one does. */
#define IS_OUT_OF_PLACE(byte, back1, back2, back3)                                                 \
  ((AT_LEAST(back1, 0xc0) | AT_LEAST(back2, 0xe0) | AT_LEAST(back3, 0xf0)) ^                       \
   ((byte) < (int8_t)0xc0))

/* Overlong forms, surrogates, and code points past U+10FFFF. */
#define IS_OUT_OF_RANGE(byte, back1)                                                               \
  ((((byte) | 1) == (int8_t)0xc1) | AT_LEAST(byte, 0xf5) |                                         \
   ((back1) == ((AT_LEAST(byte, 0xa0) & 0x0d) | (int8_t)0xe0)) |                                   \
   ((back1) == ((AT_LEAST(byte, 0x90) & 0x04) | (int8_t)0xf0)))

/* Sets the lanes whose bytes cannot follow the ones before them. */
#define UTF8_ERRORS(Lanes, load, at)                                                               \
  (IS_OUT_OF_PLACE((Lanes)load(at), (Lanes)load((at)-1), (Lanes)load((at)-2),                      \
                   (Lanes)load((at)-3)) |                                                          \
   IS_OUT_OF_RANGE((Lanes)load(at), (Lanes)load((at)-1)))

/* Passes over long stretches that have no error, from `done` on, and returns where it stopped. */
ALWAYS_INLINE size_t pass_sound_utf8(const uint8_t *text, size_t done, size_t size) {
  enum { STRETCH = 256 };
  for (; done + STRETCH <= size; done += STRETCH) {
    const uint8_t *start = text + done, *end = start + STRETCH;
    Words all = load_words(start - UTF8_LOOKBACK), errors = {0};
#pragma GCC unroll 8
    for (const uint8_t *at = start; at < end; at += sizeof all) all |= load_words(at);
    if (!(any_lane(all) & EACH_BYTE(0x80))) continue;
    for (const uint8_t *at = start; at < end; at += sizeof errors)
      errors |= (Words)UTF8_ERRORS(SignedBytes32, load_words, at);
    if (any_lane(errors)) break;
  }
  return done;
}

TARGET_AVX2 static size_t pass_sound_utf8_avx2(const uint8_t *text, size_t done, size_t size) {
  return pass_sound_utf8(text, done, size);
}

/* The offset of the first error in a stride, or UTF8_STRIDE. */
ALWAYS_INLINE size_t stride_error(const uint8_t *at) {
  typedef int8_t SignedBytes16 __attribute__((vector_size(16)));
  Bytes16 all =
      load16(at - UTF8_LOOKBACK) | load16(at) | load16(at + 16) | load16(at + 32) | load16(at + 48);
  if (LIKELY(first_set((Bytes16)(all >= 0x80)) == 16)) return UTF8_STRIDE;
  for (size_t i = 0; i < UTF8_STRIDE; i += 16) {
    unsigned lane = first_set((Bytes16)UTF8_ERRORS(SignedBytes16, load16, at + i));
    if (lane < 16) return i + lane;
  }
  return UTF8_STRIDE;
}

static size_t first_utf8_error(const uint8_t *text, size_t size) {
  uint8_t start[UTF8_LOOKBACK + UTF8_STRIDE] = {0}; /* nothing may be read before the text */
  memcpy(start + UTF8_LOOKBACK, text, UTF8_STRIDE);
  size_t done = stride_error(start + UTF8_LOOKBACK);
  if (done < UTF8_STRIDE) return done;
  if (cpu_has_avx2()) done = pass_sound_utf8_avx2(text, done, size);
  for (; done < size; done += UTF8_STRIDE) {
    size_t sound = stride_error(text + done);
    if (sound < UTF8_STRIDE) return done + sound;
  }
  return size;
}

size_t check_utf8(const uint8_t *text, size_t size, Fault *fault) {
  size_t sound = first_utf8_error(text, size);
  if (sound >= size) return size;
  set_fault(fault, "the text is not UTF-8: name its encoding, as in encoding=cp1252");
  return sound;
}
