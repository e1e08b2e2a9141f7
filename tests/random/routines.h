/* What random programs call. Each result depends on where an element is, so that a transposition shows. */
#pragma once

#include <complex.h>
#include <stdint.h>

/* clang-format off */
#define FOR_NARROW_TYPES(DO) DO(int8, int8_t) DO(uint8, uint8_t) DO(int16, int16_t) DO(uint16, uint16_t)
#define FOR_ARRAY_TYPES(DO) DO(int32, int32_t) DO(uint32, uint32_t) DO(int64, int64_t) DO(uint64, uint64_t) \
                            DO(float32, float) DO(float64, double) DO(complex64, float complex)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DECLARE_SCRAMBLE(name, T) T scramble_##name(int64_t k);
#define DECLARE_ROUTINES(name, T)                                                                            \
    DECLARE_SCRAMBLE(name, T)                                                                                \
    void mix_##name(int m, int n, int64_t k, const T *a, T *b);                                              \
    void stir_##name(int m, int n, int64_t k, T *a);                                                         \
    int64_t digest_##name(int m, int n, int64_t k, const T *a, const char *text);                            \
    void last_##name(int m, int n, T *earlier, const T *later);
/* NOLINTEND(bugprone-macro-parentheses) */

FOR_NARROW_TYPES(DECLARE_SCRAMBLE)
FOR_ARRAY_TYPES(DECLARE_ROUTINES)

void age(int64_t k);
void hold(void);
