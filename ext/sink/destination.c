/* What may be written where, and the names in a directory of parts. */
#include "sink/destination.h"

#include "base/memory.h"
#include "os/draft.h"

#include <stdio.h>

#define SUCCESS_MARKER "_SUCCESS"

struct Destination {
  Context *context;
  DestinationOptions options;
  Target target;
  DirectoryLayout layout;
  Draft *draft; /* NULL for a stream */
  OutputStream stream;
};

static void name_part_file(uint32_t index, uint32_t file_count, char name[DRAFT_NAME_MAX]) {
  if (index + 1 == file_count)
    snprintf(name, DRAFT_NAME_MAX, SUCCESS_MARKER);
  else
    snprintf(name, DRAFT_NAME_MAX, "part-r-%05u", index);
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

/* The names that a Hadoop job leaves: parts, the marker, and the checksum .NAME.crc of each. */
static bool is_job_file(const char *name) {
  bool checksum = *name == '.';
  const char *rest = after_part_name(name + checksum);
  return rest && strcmp(rest, checksum ? ".crc" : "") == 0;
}

/* Looks at the target afresh, and fails unless the output may go there. */
static bool approve_target(const Destination *destination, Target *target) {
  Context *context = destination->context;
  const DestinationOptions *options = &destination->options;
  const char *path = options->path;
  if (!*path) return fail(context, "the destination is empty; give a path, or '-'");
  if (!os_target_find(context, path, target)) return false;
  if (target->kind == TARGET_STREAM) return true;
  if (os_is_database_file(path, options->protected_paths))
    return fail(context, "cannot write to %s: it is the database's own file", path);
  bool directory = target->kind == TARGET_DIRECTORY || path[strlen(path) - 1] == '/';
  if (directory && !options->parts)
    return fail(context, "%s is a directory; name a file, or give partitions=N", path);
  if (target->kind == TARGET_ABSENT) return true;
  if (!directory && options->parts)
    return fail(context, "%s is a file, and even with overwrite partitions= needs a directory",
                path);
  if (!options->overwrite) return fail(context, "%s exists; give overwrite to replace it", path);
  return draft_may_replace(context, target, &destination->layout, options->protected_paths);
}

static bool open_target(Destination *destination) {
  if (destination->target.kind == TARGET_STREAM)
    return os_stream_open(destination->context, &destination->target, &destination->stream);
  destination->draft = draft_new(destination->context, &destination->target, &destination->layout);
  return destination->draft != NULL;
}

Destination *destination_open(Context *context, const DestinationOptions *options) {
  Destination *destination = allocate_zeroed(context, sizeof *destination);
  if (!destination) return NULL;
  destination->context = context;
  destination->options = *options;
  destination->layout = (DirectoryLayout){.file_count = options->parts ? options->parts + 1 : 0,
                                          .name_file = name_part_file,
                                          .is_disposable = is_job_file};
  if (approve_target(destination, &destination->target) && open_target(destination))
    return destination;
  destination_close(destination);
  return NULL;
}

bool destination_has_parts(const Destination *destination) {
  return destination->draft && destination->options.parts;
}

bool destination_write(Destination *destination, uint32_t part, uint64_t offset, const void *bytes,
                       size_t size) {
  if (destination->draft) return draft_write(destination->draft, part, offset, bytes, size);
  return os_stream_write(destination->context, &destination->stream, bytes, size);
}

bool destination_commit(Destination *destination) {
  if (failed(destination->context)) return false;
  if (!destination->draft) return true;
  bool taken;
  if (!draft_place(destination->draft, &taken)) return false;
  if (!taken) return true;
  /* It may have appeared, or changed, while the job ran. */
  Target now = {.shown = destination->options.path};
  if (!approve_target(destination, &now)) return false;
  if (!destination->options.overwrite || now.kind == TARGET_STREAM ||
      strcmp(now.path, destination->target.path) != 0)
    return fail(destination->context, "%s changed while the job ran", now.shown);
  return draft_replace(destination->draft);
}

void destination_close(Destination *destination) {
  if (!destination) return;
  draft_free(destination->draft);
  os_stream_close(&destination->stream);
  release(destination->context, destination);
}
