/* Asks the processor itself: __builtin_cpu_supports needs a runtime that some toolchains lack. */
#include "base/simd/cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>

typedef struct {
  unsigned a, b, c, d;
} CpuidLeaf;

/* All zeros if the processor has no such leaf. */
static CpuidLeaf read_cpuid(unsigned number) {
  CpuidLeaf leaf = {0};
  __get_cpuid_count(number, 0, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
  return leaf;
}

static bool has_all_bits(unsigned word, unsigned bits) { return (word & bits) == bits; }

/* A register is of use only if the system saves it when it switches threads. */
static unsigned saved_registers(void) {
  unsigned low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

static unsigned ask_processor(void) {
  enum { YMM_STATE = 0x06, ZMM_STATE = 0xE6, ZEN_3_FAMILY = 0x19 };
  CpuidLeaf basic = read_cpuid(1), extended = read_cpuid(7);
  if (!has_all_bits(basic.c, bit_OSXSAVE | bit_MOVBE | bit_PCLMUL | bit_POPCNT)) return 0;
  if (!has_all_bits(extended.b, bit_AVX2 | bit_BMI | bit_BMI2)) return 0;
  if (!has_all_bits(saved_registers(), YMM_STATE)) return 0;
  unsigned features = CPU_AVX2;
  /* Before Zen 3, AMD's processors and Hygon's take a hundred cycles over PEXT. */
  unsigned family = (basic.a >> 8 & 0xF) + (basic.a >> 20 & 0xFF);
  if (read_cpuid(0).b == signature_INTEL_ebx || family >= ZEN_3_FAMILY) features |= CPU_QUICK_PEXT;
  if (has_all_bits(extended.b, bit_AVX512F | bit_AVX512BW) &&
      has_all_bits(extended.c, bit_AVX512VBMI2) && has_all_bits(saved_registers(), ZMM_STATE))
    features |= CPU_AVX512;
  return features;
}
#else
static unsigned ask_processor(void) { return 0; }
#endif

unsigned cpu_features(void) {
  static _Atomic unsigned known;
  if (!known) known = CPU_DETECTED | ask_processor();
  return known;
}
