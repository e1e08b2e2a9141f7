/* Choosing the elements of a sample, and reading them. */
#include "protocol/sample.h"

#include <math.h>

#define SQUARE_SIDE 128
/* A vector, or a few side by side, is drawn as a line, and that takes more points. */
#define LINE_LENGTH 2048
#define MOST_LINES (TH_MOST_SAMPLED / LINE_LENGTH)
#define LONGEST_EXTENT ((int64_t)1 << 60)

static int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

static ThSampleAxis choose_axis(int64_t length, int64_t origin, int64_t extent, int64_t most)
{
    int64_t step = extent > most ? divide_up(extent, most) : 1;
    int64_t first = (step - origin % step) % step;

    return (ThSampleAxis){extent, origin, step, first, first < length ? divide_up(length - first, step) : 0};
}

ThSampling th_choose_sampling(const ThView *section, const int64_t *origins, const int64_t *whole)
{
    ThSampling sampling = {section->rank < 2 ? section->rank : 2};
    int64_t lengths[2] = {1, 1}, starts[2] = {0}, extents[2] = {1, 1};

    for (int axis = 2 - sampling.rank; axis < 2; axis++) {
        int d = section->rank - 2 + axis;
        lengths[axis] = section->extents[d];
        starts[axis] = whole ? origins[d] : 0;
        extents[axis] = whole ? whole[d] : lengths[axis];
    }
    for (int axis = 0; axis < 2; axis++) {
        sampling.axes[axis] = choose_axis(lengths[axis], starts[axis], extents[axis],
                                          extents[1 - axis] <= MOST_LINES ? LINE_LENGTH : SQUARE_SIDE);
        /* A section that the grid would miss is taken by itself. */
        if (whole && sampling.axes[axis].step > lengths[axis])
            return th_choose_sampling(section, NULL, NULL);
    }
    if (th_view_count(section) == 0)
        sampling.axes[1].count = 0;
    return sampling;
}

bool th_sampling_is_sound(const ThSampling *sampling)
{
    int64_t n_cells = 1;

    for (const ThSampleAxis *axis = sampling->axes; axis < sampling->axes + 2; axis++) {
        if (axis->extent < 0 || axis->extent > LONGEST_EXTENT || axis->step < 1 ||
            axis->step > LONGEST_EXTENT || axis->origin < 0 || axis->origin > axis->extent ||
            axis->first < 0 || axis->first >= axis->step || axis->count < 0)
            return false;
        int64_t length = divide_up(axis->extent, axis->step);
        if (length > LINE_LENGTH ||
            (axis->count > 0 && axis->count > length - (axis->origin + axis->first) / axis->step))
            return false;
        n_cells *= length;
    }
    return sampling->rank >= 0 && sampling->rank <= 2 && n_cells <= TH_MOST_SAMPLED;
}

bool th_sampling_fits(const ThSampling *sampling, const ThView *section)
{
    for (int axis = 0; axis < 2 && th_sample_count(sampling) > 0; axis++) {
        const ThSampleAxis *along = &sampling->axes[axis];
        int d = section->rank - 2 + axis;
        if (along->first + (along->count - 1) * along->step >= (d < 0 ? 1 : section->extents[d]))
            return false;
    }
    return th_sample_count(sampling) == 0 || th_view_count(section) > 0;
}

static double real_at(ThType type, const void *element)
{
    union {
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
        float floats[2];
        double doubles[2];
    } cell = {.doubles = {0}};

    th_copy_element(&cell, element, type);
    switch (type) {
    case TH_INT8:
        return cell.i8;
    case TH_UINT8:
        return cell.u8;
    case TH_INT16:
        return cell.i16;
    case TH_UINT16:
        return cell.u16;
    case TH_INT32:
        return cell.i32;
    case TH_UINT32:
        return cell.u32;
    case TH_INT64:
        return (double)cell.i64;
    case TH_UINT64:
        return (double)cell.u64;
    case TH_FLOAT32:
        return cell.floats[0];
    case TH_COMPLEX64:
        return hypotf(cell.floats[0], cell.floats[1]);
    case TH_COMPLEX128:
        return hypot(cell.doubles[0], cell.doubles[1]);
    default:
        return cell.doubles[0];
    }
}

void th_take_sample(double *values, const ThSampling *sampling, ThType type, const void *elements,
                    const ThView *section)
{
    const ThSampleAxis *rows = &sampling->axes[0], *columns = &sampling->axes[1];
    int64_t row_stride = section->rank > 1 ? section->strides[section->rank - 2] : 0;
    int64_t column_stride = section->rank > 0 ? section->strides[section->rank - 1] : 0;

    for (int64_t row = 0; row < rows->count; row++) {
        for (int64_t column = 0; column < columns->count; column++) {
            int64_t offset = (rows->first + row * rows->step) * row_stride +
                             (columns->first + column * columns->step) * column_stride;
            *values++ = real_at(type, (const char *)elements + offset * (int64_t)th_type_size(type));
        }
    }
}

void th_put_sampling(ThWriter *writer, const ThSampling *sampling)
{
    th_put(writer, sampling->rank);
    for (const ThSampleAxis *axis = sampling->axes; axis < sampling->axes + 2; axis++)
        TH_PUT(writer, axis->extent, axis->origin, axis->step, axis->first, axis->count);
}

ThSampling th_get_sampling(ThReader *reader)
{
    ThSampling sampling = {th_get_below(reader, 3)};

    for (ThSampleAxis *axis = sampling.axes; axis < sampling.axes + 2; axis++) {
        axis->extent = th_get(reader);
        axis->origin = th_get(reader);
        axis->step = th_get(reader);
        axis->first = th_get(reader);
        axis->count = th_get(reader);
    }
    reader->bad |= !th_sampling_is_sound(&sampling);
    return reader->bad ? (ThSampling){0} : sampling;
}

void th_put_sample(ThWriter *writer, const ThSampling *sampling, ThType type, const void *elements,
                   const ThView *section)
{
    th_put_sampling(writer, sampling);
    th_take_sample(th_put_blob(writer, (size_t)th_sample_count(sampling) * sizeof(double)), sampling, type,
                   elements, section);
}
