/* Reading a slice's elements as reals, and finding their range. */
#include "views/slice.h"

#include <glib/gi18n.h>

/* A scale is logarithmic at first if this share of the numbers are this near zero, by the greatest. */
#define CROWD 0.6
#define NEAR_ZERO 0.03
/* A logarithmic scale spans no more than this ratio. */
#define WIDEST_RATIO 1e12

ThValue th_element_of(const ThArray *array, int64_t element)
{
    return th_value_load(array->type, array->data + element * (int64_t)th_type_size(array->type));
}

double th_slice_number(const ThSlice *slice, int64_t element)
{
    ThValue value = th_element_of(slice->array, slice->first + element);

    if (value.kind == TH_VALUE_INTEGER)
        return (double)value.integer;
    if (value.kind == TH_VALUE_LARGE)
        return (double)value.large;
    if (value.kind == TH_VALUE_REAL || slice->part == TH_PART_REAL)
        return value.real;
    if (slice->part == TH_PART_IMAGINARY)
        return value.imaginary;
    return slice->part == TH_PART_PHASE ? atan2(value.imaginary, value.real)
                                        : hypot(value.real, value.imaginary);
}

int64_t th_count_slices(const ThArray *array)
{
    int64_t count = 1;

    for (int d = 0; d < array->view.rank - 2; d++)
        count *= array->view.extents[d];
    return count;
}

void th_slice_set_range(ThSlice *slice, double low, double high, double least_magnitude)
{
    slice->low = low;
    slice->high = high;
    slice->least_magnitude =
        isinf(least_magnitude) ? 0 : fmax(least_magnitude, fmax(-low, high) / WIDEST_RATIO);
}

static void find_range(ThSlice *slice)
{
    double low = INFINITY, high = -INFINITY, least = INFINITY;

    for (int64_t i = 0; i < slice->n_rows * slice->n_columns; i++) {
        double number = th_slice_number(slice, i);
        if (!isfinite(number)) {
            slice->n_not_finite++;
            continue;
        }
        low = MIN(low, number);
        high = MAX(high, number);
        least = number == 0 ? least : MIN(least, fabs(number));
    }
    if (low <= high)
        th_slice_set_range(slice, low, high, least);
}

/* By a sample, whose stride is unlikely to keep to a few columns. */
static bool is_crowded(const ThSlice *slice)
{
    int64_t count = slice->n_rows * slice->n_columns, n_near = 0, n_seen = 0;

    for (int64_t i = 0; i < count; i += count < 100000 ? 1 : 97, n_seen++)
        n_near += fabs(th_slice_number(slice, i)) < NEAR_ZERO * slice->high;
    return slice->low >= 0 && slice->least_magnitude < NEAR_ZERO * slice->high &&
           (double)n_near > CROWD * (double)n_seen;
}

ThSlice th_slice_of(const ThArray *array, const char *name, int64_t number, ThPart part)
{
    const ThView *view = &array->view;
    ThSlice slice = {array, name, .n_rows = view->rank > 1 ? view->extents[view->rank - 2] : 1,
                     .n_columns = view->extents[view->rank - 1], .part = part};

    slice.first = number * slice.n_rows * slice.n_columns;
    find_range(&slice);
    slice.is_logarithmic = view->rank > 1 && is_crowded(&slice);
    return slice;
}

static bool is_bent(const ThSlice *slice)
{
    return slice->is_logarithmic && slice->least_magnitude > 0;
}

/* This logarithm passes through zero, so it suits any numbers. Halves cannot overflow when subtracted. */
static double stretch(const ThSlice *slice, double number)
{
    return is_bent(slice) ? asinh(number / slice->least_magnitude) : number / 2;
}

double th_slice_share(const ThSlice *slice, double number)
{
    double low = stretch(slice, slice->low), high = stretch(slice, slice->high);

    return high > low ? (stretch(slice, number) - low) / (high - low) : 0.5;
}

double th_slice_number_at_share(const ThSlice *slice, double share)
{
    if (share <= 0 || share >= 1)
        return share <= 0 ? slice->low : slice->high;

    double stretched = stretch(slice, slice->low) * (1 - share) + stretch(slice, slice->high) * share;
    return is_bent(slice) ? sinh(stretched) * slice->least_magnitude : 2 * stretched;
}

char *th_name_indices(const ThArray *array, int rank, int64_t place)
{
    GString *text = g_string_new(NULL);

    for (int d = rank - 1; d >= 0; d--) {
        g_autofree char *index =
            g_strdup_printf("%s%lld", d > 0 ? ", " : "", (long long)(place % array->view.extents[d]));
        g_string_prepend(text, index);
        place /= array->view.extents[d];
    }
    return g_string_free(text, FALSE);
}

ThDetails *th_details_of_element(const ThArray *array, const char *name, int64_t element)
{
    g_autofree char *indices = th_name_indices(array, array->view.rank, element);
    ThDetails *details = th_details_new(g_strdup_printf("%s[%s]", name, indices));

    th_details_add(details, _("Value"), th_name_exactly(th_element_of(array, element)));
    return details;
}

char *th_name_exactly(ThValue value)
{
    GString *text = g_string_new(NULL);

    th_append_value(text, value);
    return g_string_free(text, FALSE);
}

static char *name_real(const char *format, double real)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(digits, sizeof digits, format, isnan(real) ? NAN : real));
}

char *th_name_briefly(ThValue value)
{
    if (value.kind != TH_VALUE_REAL && value.kind != TH_VALUE_COMPLEX)
        return th_name_exactly(value);

    g_autofree char *real = name_real("%.6g", value.real);
    g_autofree char *imaginary = value.kind == TH_VALUE_COMPLEX ? name_real("%+.6g", value.imaginary) : NULL;
    return g_strconcat(real, imaginary, "j", NULL);
}
