/* How a system spells its paths. Every system takes / between names, and os_resolve_path gives it.
 * Windows takes \ as well, has drives, and ignores the case of letters. */
#pragma once

#include "os/os.h"

#include <string.h>

#ifdef _WIN32
#define OS_SEPARATORS "/\\"

/* The size of a start such as C: or \\?\C:, which is neither a name nor a pattern. */
size_t os_drive_size(const char *path);
/* The other character that this one matches in a name, or else itself. */
uint32_t os_other_case(uint32_t character);
/* Whether two paths, or parts of them, are spelled alike as far as the system cares. */
bool os_is_same_name(const char *a, const char *b);
#else
#define OS_SEPARATORS "/"

static inline size_t os_drive_size(const char *path) {
  (void)path;
  return 0;
}

static inline uint32_t os_other_case(uint32_t character) { return character; }
static inline bool os_is_same_name(const char *a, const char *b) { return strcmp(a, b) == 0; }
#endif

static inline bool os_is_separator(char byte) { return byte && strchr(OS_SEPARATORS, byte); }
