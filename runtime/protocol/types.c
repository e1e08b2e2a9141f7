/* The types' names and blank values, and swapping the bytes of elements that come in the other byte order. */
#include "protocol/types.h"

#include <math.h>

const char *const th_type_names[TH_N_TYPES + 1] = {
    "int8",    "uint8",   "int16",     "uint16",     "int32",  "uint32", "int64",  "uint64",
    "float32", "float64", "complex64", "complex128", "string", "file",   "object", NULL,
};

ThCell th_blank_cell(ThType type)
{
    ThCell cell = {{0}};

    if (type == TH_FLOAT32 || type == TH_COMPLEX64)
        memcpy(&cell, (const float[]){NAN, NAN}, th_type_size(type));
    else if (type == TH_FLOAT64 || type == TH_COMPLEX128)
        memcpy(&cell, (const double[]){NAN, NAN}, th_type_size(type));
    return cell;
}

void th_swap_bytes(ThType type, void *data, size_t bytes)
{
    size_t width = th_type_size(type) / (th_type_is_complex(type) ? 2 : 1);
    unsigned char *number = data;

    for (size_t left = bytes / width; left > 0; left--, number += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            unsigned char kept = number[low];
            number[low] = number[high];
            number[high] = kept;
        }
    }
}
