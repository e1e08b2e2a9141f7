/* How hosts and tasks look, in any chart. */
#pragma once

#include "charts/pen.h"

/* How much is left of the colour of what is out of focus. */
#define TH_FAINT 0.28F

GdkRGBA th_faded_host(const ThWatch *watch, int host, float alpha);
/* By itself, rather than being stopped by the end of the run. */
bool th_task_failed(const ThTrace *trace, int task);
/* Pale enough to write on. */
GdkRGBA th_task_colour(const ThWatch *watch, int task);
/* "turn", or the like, for a block from th_trace_iteration(). */
const char *th_iteration_name(const ThTrace *trace, int block);
/* What each hue stands for, along a line, as far as there is room. Returns the width that it took. */
double th_draw_colour_key(const ThPen *pen, const ThWatch *watch, ThArea line);
GdkRGBA th_critical_colour(const ThColors *colors);
/* It is faint unless `stands_out`. Its name is written in it, with its indices, as far as they fit. */
void th_draw_task(const ThPen *pen, const ThWatch *watch, int task, ThArea area, bool stands_out);
/* A cross on a disc. */
void th_draw_failure(const ThPen *pen, ThSpot centre, double radius);

/* The call that a lane holds back because the run is paused, or TH_NONE. */
int th_halted_task_at(const ThTrace *trace, int lane, ThTime time);

/* Whether any host is notably faster or slower than the first. */
bool th_speeds_differ(const ThTrace *trace);
/* Without the word before its number, if all the hosts have that: "12" for "host12". */
const char *th_short_host_name(const ThTrace *trace, int host);
