/* A sample is a few of a section's elements as reals, enough to draw it by. Its rows and columns are the
 * section's last two dimensions, and any before those keep their first index. A complex number gives its
 * magnitude. */
#pragma once

#include "protocol/strided.h"
#include "protocol/wire.h"

#define TH_MOST_SAMPLED 16384

/* Along one dimension it has `count` elements, from `first` on, `step` apart. They lie on a grid of that step
 * over `extent` elements, of which the section starts at `origin`; so samples of the tiles of an array fit
 * together. */
typedef struct {
    int64_t extent, origin, step, first, count;
} ThSampleAxis;

typedef struct {
    int rank;
    ThSampleAxis axes[2]; /* Rows and columns. One that the rank lacks has a single element. */
} ThSampling;

/* `origins` and `whole` place the section in its variable, or may be NULL. */
ThSampling th_choose_sampling(const ThView *section, const int64_t *origins, const int64_t *whole);

static inline int64_t th_sample_count(const ThSampling *sampling)
{
    return sampling->axes[0].count * sampling->axes[1].count;
}

bool th_sampling_is_sound(const ThSampling *sampling);
bool th_sampling_fits(const ThSampling *sampling, const ThView *section);
/* `values` come row by row. */
void th_take_sample(double *values, const ThSampling *sampling, ThType type, const void *elements,
                    const ThView *section);

void th_put_sampling(ThWriter *writer, const ThSampling *sampling);
ThSampling th_get_sampling(ThReader *reader);
/* A sampling and then <its values>. */
void th_put_sample(ThWriter *writer, const ThSampling *sampling, ThType type, const void *elements,
                   const ThView *section);
