/* The card that tells about what is under the pointer. */
#pragma once

#include "charts/pen.h"
#include "trace/trace.h"

/* A title, and then labels and values in turn. */
typedef GPtrArray ThDetails;

/* These take the title and the value. */
ThDetails *th_details_new(char *title);
void th_details_add(ThDetails *details, const char *label, char *value);

ThDetails *th_details_of_host(const ThTrace *trace, int host, ThTime time);
ThDetails *th_details_of_route(const ThTrace *trace, ThTraceLink route, ThTime time);
ThDetails *th_details_of_transfer(const ThTrace *trace, int transfer);
/* `sources` are from th_trace_list_sources(). */
ThDetails *th_details_of_task(const ThTrace *trace, int task, const GArray *sources);

/* Beside the spot, and within `room`. */
ThArea th_details_place(const ThDetails *details, const ThPen *pen, ThSpot spot, ThArea room);
void th_details_draw(const ThDetails *details, const ThPen *pen, ThArea area);

char *th_name_amount(double bytes);
char *th_name_rate(double bytes_per_second);
/* "12%", or "0.03%" for what would round to nothing. */
char *th_name_share(double share);
/* "0.25×" */
char *th_name_speed(double speed);
/* "12k" and "12 kB/s", for where there is little room. */
char *th_name_amount_briefly(double bytes);
char *th_name_rate_briefly(double bytes_per_second);
/* For a ruler that ends at `last`, all of whose labels have one unit and one length. */
char *th_name_tick(ThTime time, ThTime tick, ThTime last);
/* With as many figures as it takes to tell it from a time that is `precision` away. */
char *th_name_instant(ThTime time, double precision);
