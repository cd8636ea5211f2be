/* Planned jobs that wait, with their statements, for a prepared statement to run again.
 *
 * A job serves only the statement that it was planned for, so the host's authorizer is asked anew
 * for any other. Only a statement that runs a second time leaves one. */
#pragma once

#include "sqlite/tables/results.h"

/* As results_new, but takes an idle job for this plan and call if its source is unchanged. */
int idle_job_take(CreatedTable *table, const ScanPlan *scan, int given, sqlite3_value **argv,
                  Results **results);

/* Keeps the job or frees it. Accepts NULL. */
void idle_job_leave(Connection *connection, Results *results);

void idle_jobs_drop(Connection *connection);

/* Gives up one reference to a Connection. The last frees it, with whatever is still idle. */
void release_connection(void *data);
