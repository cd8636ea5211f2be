/* The virtual tables that secsort.c registers. */
#pragma once

#include "sqlite/host/api.h"

extern const sqlite3_module job_table_module;   /* secsort, secsort_file */
extern const sqlite3_module write_table_module; /* secsort_write, secsort_file_write */
extern const sqlite3_module read_table_module, describe_table_module, stats_table_module;
