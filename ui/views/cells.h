/* The instances of a fan, or the items of a pipe, as cells coloured by host. A fan within a fan has a row for
 * each instance of the outer one. Where there are more than fit, a cell stands for several and shows one. */
#pragma once

#include "views/states.h"

/* The runs of fans within fans. It takes in what is new in the trace whenever it is used. */
typedef struct ThNesting ThNesting;

ThNesting *th_nesting_new(void);
void th_nesting_free(ThNesting *nesting);

typedef struct {
    const ThWatch *watch;
    ThNesting *nesting;
    int step;
    int block; /* The run at the cursor, of this fan or, if it has rows, of the outer one; or TH_NONE. */
    bool has_rows;

    ThArea area;
    double pitch;
    int n_rows, n_columns;
    int64_t row_stride, stride; /* How many rows of instances, and how many of a row, a cell stands for. */
} ThCells;

/* `least_pitch` is the smallest that a cell may be. */
ThCells th_cells_of(const ThWatch *watch, ThNesting *nesting, int step, ThArea area, double least_pitch);
void th_cells_draw(const ThCells *cells, const ThPen *pen);

/* These give TH_NONE for none. */
int th_cells_frame_at(const ThCells *cells, ThSpot point);
/* The frame of these cells that a task is within. */
int th_cells_frame_of(const ThCells *cells, int task);
/* The next or the previous frame, or from TH_NONE the first. */
int th_cells_frame_beside(const ThCells *cells, int frame, bool forwards);

ThState th_frame_state(const ThWatch *watch, int frame);
/* The call in it that is running at the cursor, or else its first; TH_NONE if none has started. */
int th_frame_task(const ThWatch *watch, int frame);
