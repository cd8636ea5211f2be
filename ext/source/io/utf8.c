/* Each byte is judged by the three before it, sixteen at a time, and ASCII is stepped over. */
#include "source/io/utf8.h"

#include "base/simd/vector.h"

enum { UTF8_LOOKBACK = 3, UTF8_STRIDE = 64 };

/* Sets the lanes whose bytes cannot follow the ones before them. */
ALWAYS_INLINE Bytes16 utf8_errors(const uint8_t *at) {
  Bytes16 byte = load16(at), before = load16(at - 1);
  Bytes16 expected =
      (Bytes16)((before >= 0xc0) | (load16(at - 2) >= 0xe0) | (load16(at - 3) >= 0xf0));
  Bytes16 continues = (Bytes16)((byte & 0xc0) == 0x80);
  Bytes16 never = (Bytes16)(((byte & 0xfe) == 0xc0) | (byte >= 0xf5));
  /* Overlong forms, surrogates, and code points past U+10FFFF. */
  Bytes16 from_a0 = (Bytes16)(byte >= 0xa0), from_90 = (Bytes16)(byte >= 0x90);
  Bytes16 out_of_range =
      (Bytes16)((before == ((from_a0 & 0x0d) | 0xe0)) | (before == ((from_90 & 0x04) | 0xf0)));
  return (expected ^ continues) | never | out_of_range;
}

/* The offset of the first error in a stride, or UTF8_STRIDE. */
ALWAYS_INLINE size_t stride_error(const uint8_t *at) {
  Bytes16 all =
      load16(at - UTF8_LOOKBACK) | load16(at) | load16(at + 16) | load16(at + 32) | load16(at + 48);
  if (LIKELY(first_set((Bytes16)(all >= 0x80)) == 16)) return UTF8_STRIDE;
  for (size_t i = 0; i < UTF8_STRIDE; i += 16) {
    unsigned lane = first_set(utf8_errors(at + i));
    if (lane < 16) return i + lane;
  }
  return UTF8_STRIDE;
}

ALWAYS_INLINE size_t first_utf8_error(const uint8_t *text, size_t size) {
  uint8_t start[UTF8_LOOKBACK + UTF8_STRIDE] = {0}; /* nothing may be read before the text */
  memcpy(start + UTF8_LOOKBACK, text, UTF8_STRIDE);
  size_t done = stride_error(start + UTF8_LOOKBACK);
  if (done < UTF8_STRIDE) return done;
  for (; done < size; done += UTF8_STRIDE) {
    size_t sound = stride_error(text + done);
    if (sound < UTF8_STRIDE) return done + sound;
  }
  return size;
}

TARGET_AVX2 static size_t first_utf8_error_avx2(const uint8_t *text, size_t size) {
  return first_utf8_error(text, size);
}

size_t check_utf8(const uint8_t *text, size_t size, Fault *fault) {
  size_t sound = cpu_has_avx2() ? first_utf8_error_avx2(text, size) : first_utf8_error(text, size);
  if (sound >= size) return size;
  set_fault(fault, "the text is not UTF-8: name its encoding, as in encoding=cp1252");
  return sound;
}
