/* The value of an array as its samples give it: a line, an x–y plot for a pair of lines, or else an image. */
#pragma once

#include "charts/plot-axes.h"
#include "views/slice.h"

typedef struct {
    ThSampling grid; /* Only its rank, extents and steps count. */
    ThArray *values;
    bool *is_known;
    int64_t n_unknown;
    ThSlice slice; /* Its range is the first sample's, unless that is replaced. */
} ThSamplePicture;

ThSamplePicture *th_sample_picture_new(const ThTraceSample *sample);
void th_sample_picture_free(ThSamplePicture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThSamplePicture, th_sample_picture_free)

/* Fills in what is not yet known, if the sample is on the same grid. */
void th_sample_picture_add(ThSamplePicture *picture, const ThTraceSample *sample);
void th_sample_picture_draw(ThSamplePicture *picture, const ThPen *pen, ThArea area);
