/* Tuples that were written in several schemes must have one form before they can be sorted. */
#pragma once

#include "sort/block_writer.h"

/* Gives them the form that tally_scheme asks for, on all threads. */
bool convert_blocks(Storage *storage, Blocks *blocks);
