/* One secondary sort, from rows in to groups out. Everything here is for the caller's thread. */
#pragma once

#include "job/intake.h"
#include "sink/destination.h"
#include "sink/rows.h"

typedef struct Job Job;

/* The arguments outlive the job. `filter` may be NULL, and must be with PARTITION_RANGE. */
Job *job_new(Context *context, const Shape *shape, const Listing *listing, const KeyFilter *filter);

/* Input comes either as rows of `shape->width` cells, which are copied, or from one source, which
 * the job reads to its end. Packed rows are only for a job without parts. */
bool job_add_row(Job *job, const Cell *cells);
bool job_add_packed_rows(Job *job, const uint8_t *rows, size_t size, size_t row_count);
bool job_add_source(Job *job, Source *source, const WantedColumn *wanted);

/* For rows that come from no source, and sort in `auto` order. The doubts have chosen a reading. */
void job_read_values(Job *job, Doubts *doubts);

/* Ends the input and goes to the first result. Call it again to read the results again without
 * the input. Bit i of `used_values` asks for list i (bit 63 for all from there); others are NULL.
 */
bool job_rewind(Job *job, uint64_t used_values);

/* It lasts until the next call on the job. NULL at the end or on failure. Groups are sorted as they
 * are asked for. */
const Result *job_next(Job *job);

/* Ends the input and writes every result, without committing. `names` are of the key columns and
 * then the value columns. Afterwards the job can only be freed. */
bool job_write(Job *job, Destination *destination, const char *const *names);

/* Ends the input and hashes the results, as they would be written or as SQL would get them. */
bool job_digest(Job *job, bool is_written, uint64_t *hash);

/* Whether its groups now wait in a later sort, finished for the sink that first read them. */
bool job_is_tied_to_sink(const Job *job);

/* The cells in a result. */
size_t job_result_width(const Job *job);

/* Joins any threads. Accepts NULL. */
void job_free(Job *job);
