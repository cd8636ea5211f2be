/* Nothing here chooses how a file is read. It only makes sure that a wrong choice is refused. */
#include "source/io/not_text.h"

#include "base/text.h"

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

bool check_file_type(const uint8_t *start, size_t size, Fault *fault) {
  static const char unpack[] = "unpack it first", save[] = "save it as CSV";
  static const struct {
    const char *name, *advice, *magic;
    size_t size, offset;
  } types[] = {
      {"a zip, xlsx or ods file", "unpack it, or save it as CSV", MAGIC("PK\x03\x04"), 0},
      {"a zip file", unpack, MAGIC("PK\x05\x06"), 0},
      {"an xls file", save, MAGIC("\xd0\xcf\x11\xe0"), 0},
      {"a tar archive", unpack, MAGIC("ustar\0"), 257},
      {"a tar archive", unpack, MAGIC("ustar  \0"), 257},
      {"a bzip2 file", unpack, MAGIC("1AY&SY"), 4},
      {"an xz file", unpack, MAGIC("\xfd\x37zXZ"), 0},
      {"an lz4 file", unpack, MAGIC("\x04\x22\x4d\x18"), 0},
      {"a 7z archive", unpack, MAGIC("7z\xbc\xaf"), 0},
      {"a Parquet file", save, MAGIC("PAR1\x15"), 0},
      {"an Arrow file", save, MAGIC("ARROW1\0"), 0},
      {"an Avro file", save, MAGIC("Obj\x01"), 0},
      {"a Hadoop SequenceFile", save, MAGIC("SEQ\x06"), 0},
      {"a DuckDB database", save, MAGIC("DUCK\x40\0\0\0"), 8},
      {"a SQLite database", "attach it, and name its table", MAGIC("SQLite format 3\0"), 0},
  };
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    if (size < types[i].offset + types[i].size) continue;
    if (memcmp(start + types[i].offset, types[i].magic, types[i].size) == 0)
      return set_fault(fault, "this is %s, not text: %s", types[i].name, types[i].advice);
  }
  return true;
}

/* The name of the wide encoding that the bytes are in, or NULL. Without a byte order mark it can
 * pass for UTF-8, but it is full of zeros. */
static const char *wide_encoding_of(const uint8_t *text, size_t size) {
  size_t zeros[4] = {0};
  size = lesser(size, 256);
  for (size_t i = 0; i < size; i++) zeros[i % 4] += text[i] == 0;
  size_t even = zeros[0] + zeros[2], odd = zeros[1] + zeros[3];
  bool is_32 = 2 * lesser(even, odd) > size / 4;
  if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
    return is_32 ? "utf-32" : "utf-16";
  if (even + odd < 3 || 3 * (even + odd) <= size) return NULL;
  if (is_32) return zeros[0] > zeros[3] ? "utf-32be" : "utf-32le";
  return even > odd ? "utf-16be" : "utf-16le";
}

static bool is_separator(uint32_t character) {
  return character && character < 0x80 && strchr("\n\r\t ,;|", (int)character);
}

/* UTF-16 that is read in the wrong byte order has U+0A00 for each line feed, and so on. */
static bool has_swapped_bytes(const uint8_t *text, size_t size) {
  size_t plain = 0, swapped = 0;
  for (const uint8_t *end = text + lesser(size, 4096); text < end;) {
    uint32_t character = utf8_next(&text, end);
    plain += is_separator(character);
    swapped += character == 0xfffe || (character % 256 == 0 && is_separator(character / 256));
  }
  return swapped && swapped >= plain; /* a last line end may have been added */
}

bool check_encoding(const uint8_t *start, size_t size, const char *encoding, Fault *fault) {
  const char *wide = wide_encoding_of(start, size);
  if (wide && !encoding)
    return set_fault(fault, "the text does not look like UTF-8: give encoding=%s", wide);
  if (wide) return set_fault(fault, "the text is not %s, but may be utf-16 or utf-32", encoding);
  if (!encoding || !has_swapped_bytes(start, size)) return true;
  bool was_big_endian = strpbrk(encoding, "bB") != NULL;
  return set_fault(fault,
                   "the text is not %s, but has the other byte order: give encoding=utf-16%s",
                   encoding, was_big_endian ? "le" : "be");
}
