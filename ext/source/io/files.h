/* The files of one job, opened in turn. Threads with time to spare decompress the next ones. */
#pragma once

#include "source/io/stream.h"

typedef struct {
  Context *context;
  const char *encoding;
  Buffer paths; /* InputPath */
  Arena names;
  struct FileLane *lanes;    /* one for each path */
  _Atomic size_t taken;      /* paths */
  _Atomic size_t ahead_size; /* bytes that were decoded ahead and are not yet read */
  _Atomic bool stop;         /* set it to end any wait for a pipe */
} FileList;

/* `files` starts zeroed. */
bool files_find(FileList *files, Context *context, const char *path, const char *encoding,
                const char *const *protected_paths);

static inline size_t files_count(const FileList *files) {
  return ITEM_COUNT(files->paths, InputPath);
}

bool files_hold_stream(const FileList *files);
/* Bytes; 0 if that is not known. */
uint64_t files_total_size(const FileList *files);

/* The next path, with its stream as stream_open gives it. NULL after the last. One thread at a
 * time. */
const InputPath *files_take(FileList *files, Stream **stream);

/* Decompresses a little of a later file, if the budget has room. Any thread. */
void files_work_ahead(FileList *files);

/* Closes what was opened ahead, and goes back to the first file. */
void files_rewind(FileList *files);

void files_free(FileList *files);
