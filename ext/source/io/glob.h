/* The shell's patterns for one name: *, ?, [a-z], [!a-z], [[:digit:]], and \ before a plain mark.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool glob_matches(const char *pattern_text, size_t pattern_size, const char *name_text);
