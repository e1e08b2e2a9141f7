/* What the charts have in common. Each is a still picture, which is kept while only the cursor and the
 * pointer move, under the few marks that follow those. A class's functions are called only with a trace.
 *
 * A chart is no widget, so that it can be drawn to a file where there is no display. */
#pragma once

#include "charts/details.h"

#define TH_TYPE_CHART (th_chart_get_type())
#define TH_CHART(object) G_TYPE_CHECK_INSTANCE_CAST(object, TH_TYPE_CHART, ThChart)
#define TH_CHART_CLASS(class) G_TYPE_CHECK_CLASS_CAST(class, TH_TYPE_CHART, ThChartClass)

typedef struct {
    GObject parent_instance;
    ThWatch *watch;
    ThPaintedView *view; /* The widget that shows it and owns it, or NULL. */
    ThTexts *texts;
    const ThColors *colors;
    double density;   /* The pixels in one of the widget's or the file's units. */
    ThArea area;      /* All of it, in the pen's units. */
    bool is_arranged; /* For the trace as it now is. */

    bool is_dragged;      /* The class sets this, to keep details out of the way. */
    bool tells_selection; /* A key made it, and the pointer has not moved since. */
    graphene_point_t pointer_at_key;
} ThChart;

typedef struct {
    GObjectClass parent_class;
    /* Optional. It has been given its view, to add controllers to. */
    void (*attach)(ThChart *chart);
    /* Optional. It is called while unmapped too, so it only takes note. */
    void (*changed)(ThChart *chart, ThWatchChange changes);
    /* The pen is for measuring. */
    void (*arrange)(ThChart *chart, const ThPen *pen);
    void (*draw_still)(ThChart *chart, const ThPen *pen);
    /* Optional. */
    void (*draw_moving)(ThChart *chart, GtkSnapshot *snapshot);
    /* Returns NULL if nothing is there. */
    ThDetails *(*describe)(ThChart *chart, ThSpot spot);
    /* Likewise, and says where it is. Unless a class has its own, it is the host, where the next puts it. */
    ThDetails *(*describe_selection)(ThChart *chart, ThSpot *spot);
    ThSpot (*locate_host)(ThChart *chart, int host);
    /* Optional. */
    void (*click)(ThChart *chart, ThSpot spot);
    /* Returns whether it had a use for the key. Unless a class has its own, the arrows select hosts. */
    bool (*press_key)(ThChart *chart, guint key, GdkModifierType modifiers);
} ThChartClass;

GType th_chart_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThChart, g_object_unref)

void *th_chart_new(GType type, ThWatch *watch);
/* As it stands at the cursor, to an .svg, .pdf or .png file. The second is for one that has no view. */
bool th_chart_export(ThChart *self, const char *path, GError **error);
void th_chart_set_page(ThChart *self, double width, double height, bool dark);

/* chart-view.c. The widget takes over the chart. */
GtkWidget *th_chart_view_new(void *chart, const char *name, const char *label);
/* The one that the widget shows, or else the first that is showing within it, or NULL. */
ThChart *th_chart_within(GtkWidget *widget);
/* Its handlers take the chart. */
void th_chart_add_controller(ThChart *self, void *controller, const char *signal, GCallback handler);

/* Has it arranged and drawn again. */
void th_chart_invalidate(ThChart *self);
/* Arranges it now, if that is due. Returns false if there is no trace. */
bool th_chart_prepare(ThChart *self);

/* From the widget's coordinates. */
ThSpot th_chart_spot(const ThChart *self, double x, double y);
ThSpot th_chart_pointer(const ThChart *self);
/* Whether what is under the pointer is to be marked and told of. */
bool th_chart_is_pointed_at(const ThChart *self);

/* With a NULL context it only measures. */
ThPen th_chart_pen_for(const ThChart *self, cairo_t *cr);
/* For the moving marks. The area is rasterised in every frame, so it should be no larger than they are. */
ThPen th_chart_pen(ThChart *self, GtkSnapshot *snapshot, ThArea area);
void th_chart_tint(const ThChart *self, GtkSnapshot *snapshot, ThArea area, GdkRGBA colour);

/* Selects it or, if it is selected already or is TH_NONE, nothing. */
void th_chart_toggle_host(ThChart *self, int host);
/* Whether the host is selected, or none is. */
bool th_chart_host_matches(const ThChart *self, int host);
