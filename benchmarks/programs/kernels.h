/* The routines that Thence's programs and their peers both call. */
#pragma once

#include <stdint.h>

/* calls.c */
int64_t work(int64_t seed, int64_t steps);
int64_t combine(int64_t seed, int64_t steps, int n, const int64_t *inputs);
int64_t combine_two(int64_t seed, int64_t steps, int64_t first, int64_t second);

/* tiles.c. Tiles are n by n, and column-major. */
void make_tile(int n, int row, int column, double *a);
double factor(int n, double *a);
void solve(int n, const double *diagonal, double *a);
void update_diagonal(int n, const double *left, double *a);
void update(int n, const double *left, const double *top, double *a);

/* bands.c */
void make_band(int rows, int n, int first, double *band);
void relax(int rows, int n, const double *above, const double *old, const double *below, double *new);
double add_band(int rows, int n, const double *band);
