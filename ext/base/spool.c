/* A spool's tail is its write buffer: it goes to the file when it would pass the allowance. */
#include "base/spool.h"

static bool fail_on_spool(Context *context, const char *action, const char *cause) {
  return fail(context,
              "cannot %s a temporary file in %s: %s; name another folder with temp=", action,
              context_temp_folder(context), cause);
}

static bool write_to_spool_file(Context *context, Spool *spool, const void *bytes, size_t size) {
  OsError error = 0;
  context_bind_to_process(context);
  if (!spool->file.handle)
    error =
        os_open(OS_CURRENT_FOLDER, context_temp_folder(context), OS_OPEN_TEMPORARY, &spool->file);
  if (error) return fail_on_spool(context, "create", os_error_text(error));
  error = os_write_at(spool->file, spool->flushed, bytes, size);
  if (error) return fail_on_spool(context, "write", os_error_text(error));
  count(context, COUNT_BYTES_SPILLED, size);
  spool->flushed += size;
  return true;
}

bool spool_append(Context *context, Spool *spool, const void *bytes, size_t size) {
  /* A buffer that grows holds its old and its new block at once: 2.5 times its contents. */
  size_t most = spool->allowance / 5 * 2;
  if (spool->tail.size && spool->tail.size + size > most) {
    if (!write_to_spool_file(context, spool, spool->tail.bytes, spool->tail.size)) return false;
    spool->tail.size = 0;
  }
  return size > most ? write_to_spool_file(context, spool, bytes, size)
                     : buffer_append(context, &spool->tail, bytes, size);
}

bool spool_read(Context *context, const Spool *spool, uint64_t offset, void *bytes, size_t size) {
  size_t from_file = offset < spool->flushed ? lesser(size, spool->flushed - offset) : 0;
  if (from_file < size)
    memcpy((uint8_t *)bytes + from_file, spool->tail.bytes + (offset + from_file - spool->flushed),
           size - from_file);
  size_t got = 0;
  OsError error = from_file ? os_read_at(spool->file, offset, bytes, from_file, &got) : 0;
  if (got == from_file) return true;
  return fail_on_spool(context, "read", error ? os_error_text(error) : "it has shrunk");
}

bool spool_append_block(Context *context, Spool *spool, const void *bytes, size_t size) {
  if (!spool_append(context, spool, &size, sizeof size)) return false;
  return spool_append(context, spool, bytes, size);
}

bool spool_read_block(Context *context, const Spool *spool, uint64_t *offset, Buffer *block) {
  size_t size = 0;
  block->size = 0;
  if (!spool_read(context, spool, *offset, &size, sizeof size)) return false;
  if (!buffer_push(context, block, size)) return false;
  *offset += sizeof size + size;
  return spool_read(context, spool, *offset - size, block->bytes, size);
}

void spool_discard(const Spool *spool, uint64_t offset, uint64_t size) {
  if (offset + size <= spool->flushed) os_discard(spool->file, offset, size);
}

void spool_free(Context *context, Spool *spool) {
  os_close(&spool->file);
  buffer_free(context, &spool->tail);
  *spool = (Spool){.allowance = spool->allowance};
}
