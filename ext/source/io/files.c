/* A compressed file is unpacked by one thread, unless it is a large gzip file. Several can be
 * unpacked at once, but rows must come in order, so what is unpacked early waits in memory. */
#include "source/io/files.h"

#include "base/sizes.h"
#include "os/os.h"

enum { AHEAD_FILES_MAX = 16, AHEAD_BUDGET_LEAST = 64 * MB, AHEAD_BYTES_MAX = 512 * MB };

typedef enum { LANE_FREE, LANE_BUSY, LANE_SETTLED } LaneState;

typedef struct FileLane {
  _Atomic LaneState state; /* the thread that makes it busy may use the stream */
  Stream *stream;          /* NULL until it is opened */
} FileLane;

bool files_find(FileList *files, Context *context, const char *path, const char *encoding,
                const char *const *protected_paths) {
  files->context = context;
  files->encoding = encoding;
  if (!find_inputs(context, path, protected_paths, &files->names, &files->paths)) return false;
  files->lanes = allocate_zeroed(context, files_count(files) * sizeof(FileLane));
  return files->lanes != NULL;
}

bool files_hold_stream(const FileList *files) {
  for (size_t i = 0; i < files_count(files); i++)
    if (!ITEMS(files->paths, InputPath)[i].regular) return true;
  return false;
}

uint64_t files_total_size(const FileList *files) {
  uint64_t size = 0;
  for (size_t i = 0; i < files_count(files); i++) size += ITEMS(files->paths, InputPath)[i].size;
  return files_hold_stream(files) ? 0 : size;
}

static Stream *open_listed_file(FileList *files, size_t index) {
  return stream_open(files->context, ITEMS(files->paths, InputPath) + index, files->encoding,
                     &files->stop);
}

/* Returns the state that it found: the lane has changed if that is LANE_FREE. */
static LaneState seize_lane(FileLane *lane, LaneState state) {
  LaneState found = LANE_FREE;
  atomic_compare_exchange_strong(&lane->state, &found, state);
  return found;
}

const InputPath *files_take(FileList *files, Stream **stream) {
  if (files->taken == files_count(files)) return NULL;
  size_t index = files->taken++;
  FileLane *lane = &files->lanes[index];
  while (seize_lane(lane, LANE_SETTLED) == LANE_BUSY) os_yield();
  *stream = lane->stream ? lane->stream : open_listed_file(files, index);
  lane->stream = NULL;
  return ITEMS(files->paths, InputPath) + index;
}

/* False if there is no more to do ahead for this file. */
static bool advance_lane(FileList *files, size_t index) {
  FileLane *lane = &files->lanes[index];
  if (!lane->stream) lane->stream = open_listed_file(files, index);
  if (!lane->stream) return false;
  if (stream_is_compressed(lane->stream) && !stream_is_parallel(lane->stream))
    /* More than the chunk that was just used, so that the lead grows. */
    return stream_decode_ahead(lane->stream, 2 * chunk_size(files->context), &files->ahead_size);
  stream_close(lane->stream); /* also one that would not open: descriptors may be short just now */
  lane->stream = NULL;
  return false;
}

void files_work_ahead(FileList *files) {
  const RunOptions *options = &files->context->options;
  if (options->memory < AHEAD_BUDGET_LEAST ||
      files->ahead_size > lesser(side_share(files->context), AHEAD_BYTES_MAX))
    return;
  size_t first = files->taken;
  size_t end = lesser(first + lesser(options->threads - 1, AHEAD_FILES_MAX), files_count(files));
  for (size_t i = first; i < end; i++) {
    FileLane *lane = &files->lanes[i];
    if (!ITEMS(files->paths, InputPath)[i].regular || seize_lane(lane, LANE_BUSY) != LANE_FREE)
      continue;
    lane->state = advance_lane(files, i) ? LANE_FREE : LANE_SETTLED;
    return;
  }
}

void files_rewind(FileList *files) {
  for (size_t i = 0; files->lanes && i < files_count(files); i++) {
    stream_close(files->lanes[i].stream);
    files->lanes[i].stream = NULL;
    files->lanes[i].state = LANE_FREE;
  }
  files->taken = 0;
  files->stop = false;
}

void files_free(FileList *files) {
  files_rewind(files);
  release(files->context, files->lanes);
  buffer_free(files->context, &files->paths);
  arena_free(files->context, &files->names);
}
