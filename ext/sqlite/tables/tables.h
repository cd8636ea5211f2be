/* The virtual tables that secsort.c registers. */
#ifndef SECSORT_SQLITE_TABLES_TABLES_H
#define SECSORT_SQLITE_TABLES_TABLES_H

#include "sqlite/host/api.h"

extern const sqlite3_module job_table_module;   /* secsort, secsort_file */
extern const sqlite3_module write_table_module; /* secsort_write, secsort_file_write */
extern const sqlite3_module read_table_module, stats_table_module;

#endif
