/* A button that drops down a page's marks, each beside its meaning. */
#pragma once

#include "canvas/painter.h"

#define TH_LEGEND_WIDTH 44
#define TH_LEGEND_HEIGHT 22

/* The popover while it is being filled. The painter's snapshot is for the next mark. */
typedef struct {
    ThPainter painter;
    ThTexts *texts;
    GtkBox *columns, *column;
    void *data;
} ThLegend;

/* It is filled each time that it opens, since the colours and the run may have changed. */
GtkWidget *th_legend_button_new(const ThColors *(*colors)(bool dark), void (*fill)(ThLegend *legend),
                                void *data);
void th_legend_begin_column(ThLegend *legend);
void th_legend_add_heading(ThLegend *legend, const char *title);
/* Takes what has been painted since the last as the mark. */
void th_legend_add(ThLegend *legend, const char *meaning);

/* The marks that the canvas and a run's graph have in common. */
void th_legend_add_ports(ThLegend *legend);
void th_legend_add_wire(ThLegend *legend, ThWireKind kind, const char *meaning);

GtkWidget *th_canvas_legend_button_new(void);
