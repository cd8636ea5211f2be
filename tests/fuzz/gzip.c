/* Any bytes as a gzip file. The inflater for large files gives the same text as ISA-L for as long
 * as both go on, reads all that ISA-L reads, and leaks nothing. */
#include "base/memory.h"
#include "base/pool.h"
#include "source/io/inflate/inflater.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

enum { FUZZ_TEXT_MAX = 1 << 19 };

typedef struct {
  uint8_t bytes[FUZZ_TEXT_MAX];
  ByteRange room;
  Fault fault;
} Unpacked;

static Context context;

static bool always_go_on(void *self, Context *asking) {
  (void)self, (void)asking;
  return true;
}

static void begin_unpacking(Unpacked *text) {
  text->room = (ByteRange){text->bytes, text->bytes + FUZZ_TEXT_MAX};
  text->fault = (Fault){0};
}

static size_t unpacked_size(const Unpacked *text) { return (size_t)(text->room.at - text->bytes); }

static bool is_whole(const Unpacked *text) {
  return !has_fault(&text->fault) && range_size(text->room);
}

static void unpack_with_library(ByteRange packed, Unpacked *text) {
  Decompressor *decompressor = NULL;
  begin_unpacking(text);
  REQUIRE(decompressor_open(&context, packed, &decompressor, &text->fault));
  while (range_size(text->room) && decompress(decompressor, &packed, &text->room, &text->fault))
    continue;
  decompressor_free(decompressor);
}

/* It cuts the file into sections only if the job has a pool. */
static void unpack_with_inflater(ByteRange packed, Unpacked *text) {
  size_t size = range_size(packed);
  int descriptor = memfd_create("input", 0);
  REQUIRE(descriptor >= 0 && write(descriptor, packed.at, size) == (ssize_t)size);
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  OsFile file;
  REQUIRE(!os_open(OS_CURRENT_FOLDER, path, OS_OPEN_PEEK, &file));
  pool_hold(&context);
  REQUIRE(pool_of(&context));
  Inflater *inflater = inflater_new(&context, file, size);
  begin_unpacking(text);
  if (inflater)
    inflater_read(inflater, &text->room, &text->fault);
  else
    unpack_with_library(packed, text);
  inflater_free(inflater);
  pool_release(&context);
  os_close(&file);
  close(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Host host = {.keep_going = always_go_on};
  static Unpacked expected, got;
  if (size < 2 || memcmp(data, "\x1f\x8b", 2) != 0) return 0;
  ByteRange packed = {(uint8_t *)data, (uint8_t *)data + size};
  context_init(&context, &host);
  unpack_with_library(packed, &expected);
  unpack_with_inflater(packed, &got);
  size_t shared = lesser(unpacked_size(&expected), unpacked_size(&got));
  /* ISA-L may write nonsense just before it notices damage. */
  bool is_comparable = !strstr(expected.fault.cause, GZIP_DAMAGED);
  if (is_comparable) REQUIRE(memcmp(expected.bytes, got.bytes, shared) == 0);
  if (is_whole(&expected)) REQUIRE(is_whole(&got));
  if (is_whole(&got)) REQUIRE(unpacked_size(&got) >= unpacked_size(&expected));
  REQUIRE(!failed(&context) && context.held == 0);
  return 0;
}
