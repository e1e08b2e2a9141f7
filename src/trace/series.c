/* Keeping a series of times sorted, though they may come out of order. */
#include "trace/series.h"

int th_count_until(const GArray *array, ThTime time)
{
    size_t size = array ? g_array_get_element_size((GArray *)array) : 0;
    guint low = 0;
    guint high = array ? array->len : 0;

    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (*(const ThTime *)(array->data + middle * size) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return (int)low;
}

void th_series_add(ThSeries *series, ThTime time)
{
    if (!series->times)
        series->times = g_array_new(FALSE, FALSE, sizeof(ThTime));

    GArray *times = series->times;
    if (series->n_settled == times->len &&
        (times->len == 0 || g_array_index(times, ThTime, times->len - 1) <= time))
        series->n_settled++;
    g_array_append_val(times, time);
}

int th_compare_times(const void *a, const void *b)
{
    return (*(const ThTime *)a > *(const ThTime *)b) - (*(const ThTime *)a < *(const ThTime *)b);
}

/* Merges from the back, so that only the times that the new ones overlap are moved. */
void th_series_settle(ThSeries *series)
{
    if (!series->times || series->n_settled == series->times->len)
        return;
    ThTime *times = (ThTime *)series->times->data;
    guint n_old = series->n_settled;
    guint n_new = series->times->len - n_old;
    g_autofree ThTime *new = g_memdup2(times + n_old, n_new * sizeof(ThTime));

    qsort(new, n_new, sizeof(ThTime), th_compare_times);
    while (n_new > 0) {
        ThTime *place = &times[n_old + n_new - 1];
        *place = n_old > 0 && times[n_old - 1] > new[n_new - 1] ? times[--n_old] : new[--n_new];
    }
    series->n_settled = series->times->len;
}

void th_series_clear(ThSeries *series)
{
    g_clear_pointer(&series->times, g_array_unref);
}
