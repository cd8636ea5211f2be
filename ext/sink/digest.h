/* The sink that keeps only a hash of the results, to tell whether two jobs gave the same. It never
 * holds a group whole, and the hash does not depend on where the tasks were cut. */
#pragma once

#include "base/hash.h"
#include "sink/sink.h"

/* Set the sink's job, and zero the rest. */
typedef struct {
  Sink sink;
  XXH3_state_t hash;
} Digest;

void digest_start(Digest *digest);

/* Call it after the last output. */
bool digest_finish(Digest *digest, uint64_t *hash);
