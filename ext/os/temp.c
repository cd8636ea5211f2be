/* Temporary files, on Linux. They have no name, so nothing is left behind however a job ends. */
#include "os/os.h"
#include "os/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The folders that SQLite tries for its own, in its order. */
static const char *temp_folder(const Context *context) {
  if (context->options.temp) return context->options.temp;
  const char *folders[] = {getenv("SQLITE_TMPDIR"), getenv("TMPDIR"), "/var/tmp"};
  for (size_t i = 0; i < COUNT_OF(folders); i++)
    if (folders[i] && access(folders[i], W_OK | X_OK) == 0) return folders[i];
  return "/tmp";
}

static bool fail_on_temp(Context *context, const char *action, int error) {
  return fail(context,
              "cannot %s a temporary file in %s: %s; name another folder with temp=", action,
              temp_folder(context), os_error_text(error));
}

/* For file systems that cannot make a file without a name. */
static int create_and_unlink(const char *folder) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/secsort-XXXXXX", folder);
  int file = mkostemp(path, O_CLOEXEC);
  if (file >= 0) unlink(path);
  return file;
}

bool os_temp_open(Context *context, int *file) {
  const char *folder = temp_folder(context);
  *file = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
  if (*file < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) *file = create_and_unlink(folder);
  return *file >= 0 || fail_on_temp(context, "create", errno);
}

bool os_temp_write(Context *context, int file, uint64_t offset, const void *bytes, size_t size) {
  int error = os_write_at(file, offset, bytes, size);
  if (error) return fail_on_temp(context, "write", error);
  count(context, COUNT_BYTES_SPILLED, size);
  return true;
}

bool os_temp_read(Context *context, int file, uint64_t offset, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t step = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (step == 0) return fail_on_temp(context, "read", EIO);
    if (step < 0 && errno != EINTR) return fail_on_temp(context, "read", errno);
    if (step > 0) done += (size_t)step;
  }
  return true;
}

void os_temp_discard(int file, uint64_t offset, uint64_t size) {
  fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

void os_temp_close(int file) { close(file); }
