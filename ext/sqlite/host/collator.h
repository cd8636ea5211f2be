/* The Collator that gives the engine SQLite's collations, with as few calls to them as will do. */
#pragma once

#include "record/shape.h"
#include "sqlite/host/session.h"

/* Lets the session's job use the collations that the shape names, and changes to the engine's own
 * those that it has. Fails if the connection lacks one, even if no two texts ever meet. */
bool use_host_collations(Session *session, Shape *shape);
