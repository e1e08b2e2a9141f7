/* Reading and writing sections of variables, with the built-in tasks that this takes. */
#pragma once

#include "coordinator/unfold/unfold.h"

/* Elements in one built-in task of a long series, such as the reduction of a large section. */
#define TH_SLAB_VOLUME ((int64_t)128 * 1024)

/* Gives a call's operand its parts. A section that has to be assembled again and again is assembled once. */
void th_section_read_shared(ThTask *task, ThOperand *operand, ThVariable *variable);

/* A piece to hold a box of a variable, reported if the box is small. */
ThPiece *th_section_new_piece(ThVariable *variable, const ThSpan *box, bool column_major);

void th_section_write(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, ThPiece *piece);
void th_section_write_part(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, ThPiece *piece,
                           const ThSpan *box);
/* Writes the whole of an arg. The array must outlast the run. */
void th_section_take_input(ThUnfolder *unfolder, ThVariable *variable, const ThArray *input);
void th_section_fill(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, const ThSpan *box,
                     const void *element, ThMark maker);

/* The places have the same shape, and may overlap. What is copied counts as read, in the lineage. */
void th_section_copy(ThTaskTable *tasks, const ThOrigin *origin, const ThPlace *to, const ThPlace *from);
/* Likewise, to all of a variable, which takes the shape. */
void th_section_copy_whole(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *to, const ThPlace *from);

/* Writes an array to a place of its shape, which has been followed; or to all of a variable, which takes the
 * shape. Both may take its elements from it. */
void th_section_store(ThTaskTable *tasks, const ThOrigin *origin, const ThPlace *to, ThArray *array,
                      ThMark maker);
void th_section_store_whole(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *to, ThArray *array,
                            ThMark maker);

/* Joins all of `right` into `left`, element by element. `after` is as for th_task_submit(). */
void th_section_combine(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *left, ThVariable *right,
                        ThReduction reduction, ThEvent **after);

/* Returns a claim on the result, which the coordinator knows or will know. */
ThPiece *th_section_reduce(ThTaskTable *tasks, const ThOrigin *origin, const ThPlace *place,
                           ThReduction reduction);

/* For an element that is on a host: a piece around it that the coordinator knows or will know. */
ThPiece *th_section_fetch(ThTaskTable *tasks, const ThOrigin *origin, ThPiece *piece, const ThSpan *point);

/* Has a box of a variable brought to `to`, row-major. It is there once the run has no tasks left. */
void th_section_collect(ThTaskTable *tasks, const ThOrigin *origin, ThVariable *variable, const ThSpan *box,
                        void *to);
