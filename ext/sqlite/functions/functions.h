/* The SQL functions and collations that secsort.c registers. */
#pragma once

#include "sqlite/host/api.h"

extern const Function group_function, group_function_utf16;
extern const Function number_function, time_function, partition_function, version_function;

typedef int SqlCollation(void *unused, int a_size, const void *a, int b_size, const void *b);

SqlCollation numeric_collation, natural_collation, natural_nocase_collation;
