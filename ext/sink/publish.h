/* A file, or a directory of files, that is staged out of sight and then published in one step.
 * Whatever stops the process or the machine, the target is as it was or is the whole new one. */
#pragma once

#include "base/context.h"
#include "os/file.h"

enum { OUTPUT_NAME_MAX = 32 };

typedef struct Target {
  const char *shown;      /* for messages */
  char path[OS_PATH_MAX]; /* absolute and free of links */
  uint32_t file_count;    /* in the directory; 0 if the target is one file */
  const char *suffix;     /* of the parts' names */
  void (*name_file)(const struct Target *target, uint32_t index, char name[OUTPUT_NAME_MAX]);
  /* Whether a file of this name may be removed with a directory that is replaced. */
  bool (*is_disposable)(const char *name);
} Target;

/* True if there is no error; otherwise it fails the context. */
bool check_output(Context *context, const Target *target, OsError error);

typedef struct Staging Staging;

/* The target outlives the staging. */
Staging *staging_new(Context *context, const Target *target);

/* For a target that exists: fails, before any work is done, if no rename can replace it. */
bool staging_check_replaceable(Staging *staging);

/* Any thread. One file has the index 0. */
bool staging_write(Staging *staging, uint32_t index, uint64_t offset, const void *bytes,
                   size_t size);

/* As os_set_direct, for a target that is one file. No write may be running. */
bool staging_set_direct(Staging *staging, bool direct);

/* Syncs the output first. Sets `*taken`, and changes nothing, if the target exists. */
bool staging_publish(Staging *staging, bool *taken);

/* For a target that was found taken. */
bool staging_replace(Staging *staging);

/* Removes what was not published, and what was replaced. Accepts NULL. */
void staging_free(Staging *staging);
