/* A file, or a directory of files, that is written out of sight and then put in place in one step.
 * Whatever stops the process, the target is as it was or is the whole new one. */
#ifndef SECSORT_OS_DRAFT_H
#define SECSORT_OS_DRAFT_H

#include "os/output.h"

enum { DRAFT_NAME_MAX = 32 };

/* The files of a directory. */
typedef struct {
  uint32_t file_count;
  void (*name_file)(uint32_t index, uint32_t file_count, char name[DRAFT_NAME_MAX]);
  /* Whether a file of this name may be removed with a directory that is replaced. */
  bool (*is_disposable)(const char *name);
} DirectoryLayout;

typedef struct Draft Draft;

/* The arguments outlive the draft. If the layout has no files, the draft is one file, of index 0.
 */
Draft *draft_new(Context *context, const Target *target, const DirectoryLayout *layout);

/* Any thread. */
bool draft_write(Draft *draft, uint32_t index, uint64_t offset, const void *bytes, size_t size);

/* Sets `*taken`, and changes nothing, if the target exists. */
bool draft_place(Draft *draft, bool *taken);

/* After draft_place found the target taken. The old one stays until the new one is on disk. */
bool draft_replace(Draft *draft);

/* Removes what was not placed, and what was replaced. Accepts NULL. */
void draft_free(Draft *draft);

/* Fails unless the process may change the target, and a directory holds only disposable files. */
bool draft_may_replace(Context *context, const Target *target, const DirectoryLayout *layout,
                       const char *const *databases);

#endif
