/* What may be written where, and the names in a directory of parts. */
#include "sink/destination.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "os/path_syntax.h"
#include "sink/compress.h"
#include "sink/direct.h"
#include "sink/publish.h"
#include "source/io/database.h"

#include <stdio.h>

#define SUCCESS_MARKER "_SUCCESS"

struct Destination {
  Context *context;
  DestinationOptions options;
  Target target;
  Staging *staging; /* NULL for a stream */
  OsFile stream;
  Buffer block; /* the end of one file, which is not yet written */
  uint64_t block_offset;
  DirectWriter *direct;   /* NULL until one file has grown large, and where there can be none */
  Compressor *compressor; /* NULL for plain text */
};

static void name_part_file(const Target *target, uint32_t index, char name[OUTPUT_NAME_MAX]) {
  if (index + 1 == target->file_count)
    snprintf(name, OUTPUT_NAME_MAX, SUCCESS_MARKER);
  else
    snprintf(name, OUTPUT_NAME_MAX, "part-r-%05u%s", index, target->suffix);
}

/* What follows `prefix`, or NULL if the text starts otherwise. */
static const char *after_prefix(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *after_part_name(const char *name) {
  static const char *const prefixes[] = {"part-r-", "part-m-", "part-"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    const char *number = after_prefix(name, prefixes[i]);
    if (number && strspn(number, "0123456789") == 5) return number + 5;
  }
  return after_prefix(name, SUCCESS_MARKER);
}

/* The names that a Hadoop job leaves: parts, the marker, and the checksum .NAME.crc of each.
 * macOS's Finder may add .DS_Store to a directory that it has shown. */
static bool is_job_file(const char *name) {
  if (strcmp(name, ".DS_Store") == 0) return true;
  bool checksum = *name == '.';
  const char *rest = after_part_name(name + checksum);
  for (Compression compression = COMPRESS_GZIP; rest && compression < COMPRESS_NONE; compression++)
    if (after_prefix(rest, compression_suffix(compression)))
      rest = after_prefix(rest, compression_suffix(compression));
  return rest && strcmp(rest, checksum ? ".crc" : "") == 0;
}

static bool approve_entry(void *self, const char *name) {
  const Destination *destination = self;
  char path[2 * OS_PATH_MAX];
  OsStatus status;
  snprintf(path, sizeof path, "%s/%s", destination->target.path, name);
  os_path_status(OS_CURRENT_FOLDER, path, false, &status);
  if (!is_job_file(name) || status.kind != OS_REGULAR ||
      describe_database_file(path, destination->options.protected_paths))
    return fail(destination->context,
                "%s holds %s, and overwrite replaces only a directory of part files",
                destination->target.shown, name);
  return keep_going(destination->context);
}

/* Fails unless the output may go to a path that now names a file, a directory or nothing. */
static bool approve_target(Destination *destination, OsKind kind) {
  Context *context = destination->context;
  const DestinationOptions *options = &destination->options;
  const char *path = options->path;
  const char *database = describe_database_file(path, options->protected_paths);
  if (database) return fail(context, "cannot write to %s: it is %s", path, database);
  if (options->output.foreign_kind)
    return fail(context,
                "cannot write to %s: that names %s; secsort writes .tsv, .csv and .jsonl, also as "
                ".gz or .zst, and with output=excel a .csv for spreadsheets",
                path, options->output.foreign_kind);
  bool directory = kind == OS_DIRECTORY || os_is_separator(path[strlen(path) - 1]);
  if (directory && !options->parts)
    return fail(context, "%s is a directory; name a file, or give partitions=N", path);
  if (kind == OS_NOTHING) return true;
  if (!directory && options->parts)
    return fail(context, "%s is a file, and even with overwrite partitions= needs a directory",
                path);
  if (!options->overwrite) return fail(context, "%s exists; give overwrite to replace it", path);
  OsError error = os_check_replaceable(destination->target.path);
  if (!error && directory) error = os_list(OS_CURRENT_FOLDER, path, approve_entry, destination);
  return check_output(context, &destination->target, error) && !failed(context);
}

static bool is_stream_kind(OsKind kind) { return kind == OS_PIPE || kind == OS_DEVICE; }

/* Finds what the path names now, and for all but a stream where its links lead. */
static bool find_target(const Destination *destination, OsKind *kind, char resolved[OS_PATH_MAX]) {
  const char *path = destination->options.path;
  OsStatus status;
  OsError error = os_path_status(OS_CURRENT_FOLDER, path, true, &status);
  *kind = status.kind;
  if (*kind == OS_OTHER)
    return fail(destination->context, "cannot write to %s: it is a disk or a socket", path);
  if (is_stream_kind(*kind)) return true;
  if (!error || error == OS_ABSENT) error = os_resolve_path(path, resolved);
  return check_output(destination->context, &destination->target, error);
}

static bool open_output_stream(Destination *destination, const char *path) {
  while (keep_going(destination->context)) {
    OsError error = os_open(OS_CURRENT_FOLDER, path, OS_OPEN_STREAM, &destination->stream);
    if (error != OS_NOT_READY)
      return check_output(destination->context, &destination->target, error);
  }
  return false;
}

static bool open_target(Destination *destination) {
  const char *path = destination->options.path;
  if (!*path) return fail(destination->context, "the destination is empty; give a path, or '-'");
  if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
    destination->target.shown = "standard output";
    bool opened = open_output_stream(destination, "-");
    destination->context->progress.output_may_show = destination->stream.may_block;
    return opened;
  }
  OsKind kind;
  if (!find_target(destination, &kind, destination->target.path)) return false;
  if (is_stream_kind(kind)) return open_output_stream(destination, path);
  if (!approve_target(destination, kind)) return false;
  destination->staging = staging_new(destination->context, &destination->target);
  if (!destination->staging) return false;
  return kind == OS_NOTHING || staging_check_replaceable(destination->staging);
}

static CompressedWrite write_bytes_out;

Destination *destination_open(Context *context, const DestinationOptions *options) {
  Destination *destination = allocate_zeroed(context, sizeof *destination);
  if (!destination) return NULL;
  destination->context = context;
  destination->options = *options;
  destination->target = (Target){.shown = options->path,
                                 .file_count = options->parts ? options->parts + 1 : 0,
                                 .suffix = compression_suffix(options->output.compression),
                                 .name_file = name_part_file,
                                 .is_disposable = is_job_file};
  Compression compression = options->output.compression;
  if (compression != COMPRESS_NONE)
    destination->compressor = compressor_new(context, compression, write_bytes_out, destination);
  if (!failed(context) && open_target(destination)) return destination;
  destination_close(destination);
  return NULL;
}

static bool is_directory_of_parts(const Destination *destination) {
  return destination->staging && destination->options.parts;
}

static bool write_block(Destination *destination, const void *bytes, size_t size) {
  uint64_t offset = destination->block_offset;
  destination->block_offset += size;
  return staging_write(destination->staging, 0, offset, bytes, size);
}

static bool flush_block(Destination *destination) {
  size_t size = destination->block.size;
  destination->block.size = 0;
  return !size || write_block(destination, destination->block.bytes, size);
}

/* The kernel caches an aligned write in one page of its size, and few pages are quick to write and
 * sync. Much larger ones come from memory that a virtual machine has handed back, which is slow to
 * touch: blocks of 256 KB doubled the time of some jobs. */
static bool append_to_file(Destination *destination, const uint8_t *bytes, size_t size) {
  Buffer *block = &destination->block;
  size_t block_size = lesser(chunk_size(destination->context), 64 * KB);
  for (size_t taken; size; bytes += taken, size -= taken) {
    taken = lesser(size, block_size - block->size);
    if (taken == block_size) {
      if (!write_block(destination, bytes, taken)) return false;
      continue;
    }
    if (!buffer_append(destination->context, block, bytes, taken)) return false;
    if (block->size == block_size && !flush_block(destination)) return false;
  }
  return true;
}

static bool write_to_file(Destination *destination, uint64_t offset, const uint8_t *bytes,
                          size_t size) {
  if (offset <= direct_start() && offset + size > direct_start()) {
    size_t cached = (size_t)(direct_start() - offset);
    if (!append_to_file(destination, bytes, cached) || !flush_block(destination)) return false;
    destination->direct = direct_writer_new(destination->context, destination->staging);
    if (failed(destination->context)) return false;
    offset += cached;
    bytes += cached;
    size -= cached;
  }
  if (destination->direct) return direct_write(destination->direct, offset, bytes, size);
  return append_to_file(destination, bytes, size);
}

static bool write_bytes_out(void *self, uint32_t part, uint64_t offset, const void *bytes,
                            size_t size) {
  Destination *destination = self;
  count(destination->context, COUNT_BYTES_WRITTEN, size);
  if (is_directory_of_parts(destination))
    return staging_write(destination->staging, part, offset, bytes, size);
  if (destination->staging) return write_to_file(destination, offset, bytes, size);
  for (size_t done = 0, wrote = 0; done < size && keep_going(destination->context); done += wrote) {
    OsError error = os_write(destination->stream, (const char *)bytes + done, size - done, &wrote);
    if (error != OS_NOT_READY) check_output(destination->context, &destination->target, error);
  }
  return !failed(destination->context);
}

const OutputOptions *destination_output(const Destination *destination) {
  return &destination->options.output;
}

uint32_t destination_file_count(const Destination *destination) {
  return is_directory_of_parts(destination) ? destination->options.parts : 1;
}

uint64_t destination_reach(const Destination *destination) {
  if (destination->compressor) return 0;
  if (is_directory_of_parts(destination)) return UINT64_MAX;
  return destination->direct ? direct_reach() : 0;
}

bool destination_write(Destination *destination, uint32_t part, uint64_t offset, const void *bytes,
                       size_t size) {
  if (destination->compressor) return compressor_add(destination->compressor, part, bytes, size);
  return write_bytes_out(destination, part, offset, bytes, size);
}

bool destination_commit(Destination *destination) {
  if (failed(destination->context)) return false;
  if (destination->compressor &&
      !compressor_finish(destination->compressor, destination_file_count(destination)))
    return false;
  if (!destination->staging) return true;
  if (destination->direct && !direct_writer_finish(destination->direct)) return false;
  if (!flush_block(destination)) return false;
  bool taken;
  if (!staging_publish(destination->staging, &taken)) return false;
  if (!taken) return true;
  /* It may have appeared, or changed, while the job ran. */
  OsKind kind;
  char resolved[OS_PATH_MAX];
  if (!find_target(destination, &kind, resolved)) return false;
  bool is_same = !is_stream_kind(kind) && strcmp(resolved, destination->target.path) == 0;
  if (is_same && !approve_target(destination, kind)) return false;
  if (!is_same || !destination->options.overwrite)
    return fail(destination->context, "%s changed while the job ran", destination->target.shown);
  return staging_replace(destination->staging);
}

void destination_close(Destination *destination) {
  if (!destination) return;
  compressor_free(destination->compressor);
  direct_writer_free(destination->direct);
  staging_free(destination->staging);
  os_close(&destination->stream);
  buffer_free(destination->context, &destination->block);
  release(destination->context, destination);
}
