/* Which arrays a map shows, and where their tiles lie. */
#pragma once

#include "views/data-charts.h"

#define TH_PANEL_TITLE_HEIGHT 18
/* A tile is drawn at least this thick, and of thinner ones in one such square only the first. */
#define TH_TILE_GRAIN 3

/* The last two dimensions of an array, at one value of its others. A variable that is made anew for each run
 * of its body has several panels, which its runs take in turn. */
typedef struct {
    GArray *runs; /* Of int: variables. */
    int plane;    /* TH_NONE if all are laid over each other. */
    bool is_one_of_several;
    ThArea cell;
} ThArrayPanel;

/* Of ThArrayPanel, with no cells yet: the array of that name, or with NULL the largest few. */
GArray *th_choose_array_panels(const ThTrace *trace, const char *name);
/* Of width to height. Elements are square, unless the array would then be a thread. */
double th_array_aspect(const ThView *view);
int th_panel_variable(const ThArrayPanel *panel, const ThWatch *watch);
ThArea th_panel_frame(const ThArrayPanel *panel, const ThView *view);
bool th_panel_shows(const ThArrayPanel *panel, const ThView *view, const ThSpan *box);
ThArea th_area_of_box(ThArea frame, const ThView *view, const ThSpan *box, double least);
/* The sections that last wrote the panel's tiles, in the order in which they lie over each other. */
GArray *th_panel_list_writes(const ThArrayPanel *panel, const ThWatch *watch,
                             const ThTraceVariable *variable);
char *th_panel_title(const ThTrace *trace, const ThArrayPanel *panel, const ThTraceVariable *variable);
ThTime th_section_start(const ThTrace *trace, int section);
