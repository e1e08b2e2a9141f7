/* A vector, or one matrix of an array, as real numbers to draw. */
#pragma once

#include "base/value.h"
#include "charts/details.h"

/* Of a complex number. */
typedef enum { TH_PART_MAGNITUDE, TH_PART_REAL, TH_PART_IMAGINARY, TH_PART_PHASE } ThPart;

typedef struct {
    const ThArray *array; /* NULL if there is nothing to draw. */
    const char *name;
    int64_t first, n_rows, n_columns;
    ThPart part;

    /* Of the finite numbers. With none, all are 0. */
    double low, high, least_magnitude;
    int64_t n_not_finite;
    bool is_logarithmic; /* At first, if nearly all are crowded near zero. */
} ThSlice;

/* How many matrices the array is a stack of. */
int64_t th_count_slices(const ThArray *array);
/* It takes a pass over the slice, which must not be empty. */
ThSlice th_slice_of(const ThArray *array, const char *name, int64_t number, ThPart part);

/* In place of its own. `least_magnitude` is infinite if all are 0. */
void th_slice_set_range(ThSlice *slice, double low, double high, double least_magnitude);

double th_slice_number(const ThSlice *slice, int64_t element);
/* From 0 for the lowest to 1 for the highest, and back. */
double th_slice_share(const ThSlice *slice, double number);
double th_slice_number_at_share(const ThSlice *slice, double share);
ThDetails *th_details_of_element(const ThArray *array, const char *name, int64_t element);

/* Elements are counted in row-major order. */
ThValue th_element_of(const ThArray *array, int64_t element);
/* "2, 0, 7": the indices of that place among the array's first `rank` dimensions. */
char *th_name_indices(const ThArray *array, int rank, int64_t place);
char *th_name_exactly(ThValue value);
/* Reals are cut to six figures. */
char *th_name_briefly(ThValue value);
