/* Which optional instructions this processor has. */
#pragma once

#include <stdbool.h>

/* CPU_AVX2 and CPU_AVX512 stand for all that TARGET_AVX2 and TARGET_AVX512 switch on. */
typedef enum { CPU_DETECTED = 1, CPU_AVX2 = 2, CPU_QUICK_PEXT = 4, CPU_AVX512 = 8 } CpuFeature;

/* Only the first call asks the processor, which is slow in a virtual machine. */
unsigned cpu_features(void);

static inline bool cpu_has(CpuFeature feature) { return cpu_features() & feature; }
