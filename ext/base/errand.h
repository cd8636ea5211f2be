/* Work that only the caller's thread may do, such as calling SQLite, asked for by any thread.
 *
 * A worker leaves its errand in a queue and waits. The caller runs what is queued whenever it calls
 * keep_going, waits in a pipeline, or has an errand of its own. */
#pragma once

#include "base/context.h"

/* Call the first before any thread starts that may have an errand, and the second after all have
 * ended. Both may be called again. False if memory has run out, which the caller reports. */
bool errands_open(Context *context);
void errands_close(Context *context);

/* False if `run` fails, or if the job fails meanwhile. */
bool run_errand(Context *context, bool (*run)(Context *context, const void *argument),
                const void *argument);

/* Does nothing on any other thread than the caller's. Returns whether there has been an errand so
 * lately that the caller had better not sleep. */
bool serve_errands(Context *context);
