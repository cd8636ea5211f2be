/* Makes the calls that secsort depends on go wrong. The linker's --wrap sends them here, so the
 * product holds no hook. */
#ifndef SECSORT_TESTS_INJECT_H
#define SECSORT_TESTS_INJECT_H

#include <stdbool.h>

typedef enum {
  FAULT_NONE,
  FAULT_ALLOCATION,
  FAULT_SQLITE_ALLOCATION,
  FAULT_THREAD,
  FAULT_OPEN,
  FAULT_READ,
  FAULT_WRITE,
  FAULT_COMMIT,          /* making a directory, a link or a new name, or syncing */
  FAULT_SIGNAL,          /* a read or write is cut short, or returns EINTR */
  FAULT_OLD_FILE_SYSTEM, /* no unnamed files, rename flags or locks, as on NFS */
  FAULT_NO_LINKS,        /* nor hard links, as on FAT */
  FAULT_KILL,            /* the process dies before a change to the file system */
  FAULT_PROGRESS,        /* these two are for the program's own callbacks */
  FAULT_INTERRUPT,
  FAULT_COUNT
} Fault;

/* Call it before SQLite starts. */
void inject_install(void);

/* The `nth` call of this kind will fail, and if `lasting` every later one too. */
void inject_arm(Fault fault, long nth, bool lasting);
/* Whether any call failed. */
bool inject_disarm(void);
/* Counts one call, and says whether it is to fail. */
bool inject_strikes(Fault fault);

/* Whether, since it was armed, `out` got its name while something written was not yet synced. */
bool inject_published_unsynced(void);

/* What secsort holds now. */
typedef struct {
  long blocks, mapped_bytes, threads;
} Holdings;

Holdings inject_holdings(void);

#endif
