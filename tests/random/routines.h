/* What random programs call. Each result depends on where an element is, so that a transposition shows. */
#pragma once

#include <stdint.h>

void mix(int m, int n, int64_t k, const int64_t *a, int64_t *b);
void stir(int m, int n, int64_t k, int64_t *a);
int64_t digest(int m, int n, int64_t k, const int64_t *a);
