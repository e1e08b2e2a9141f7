/* A widget that is painted. Its unit of length is the watch's text scale, so all that it shows grows alike.
 */
#pragma once

#include "canvas/painter.h"
#include "views/parts.h"

typedef struct {
    GtkWidget parent_instance;
    ThWatch *watch;
    ThTexts *texts; /* Swept at each frame. */
    bool is_hovered;
    graphene_point_t pointer;

    GdkTexture *backdrop;
    const ThColors *backdrop_colors;
    float backdrop_scale;
} ThPaintedView;

/* Any may be NULL. */
typedef struct {
    GtkWidgetClass parent_class;
    /* Kept as pixels until the size or the style changes, or th_painted_view_repaint() is called. */
    void (*paint_backdrop)(ThPaintedView *self, const ThPainter *painter);
    void (*paint)(ThPaintedView *self, const ThPainter *painter);
    /* What to say beside the pointer, or NULL. */
    char *(*describe)(ThPaintedView *self, graphene_point_t point);
} ThPaintedViewClass;

#define TH_TYPE_PAINTED_VIEW (th_painted_view_get_type())
GType th_painted_view_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThPaintedView, g_object_unref)

/* Makes one of a derived type. */
void *th_painted_view_new(GType type, ThWatch *watch, const char *name, const char *label);
void th_painted_view_repaint(ThPaintedView *self);

graphene_size_t th_painted_view_size(ThPaintedView *self);
/* From the widget's coordinates. */
graphene_point_t th_painted_view_point(ThPaintedView *self, double x, double y);
void th_painted_view_add_controller(ThPaintedView *self, void *controller, const char *signal,
                                    GCallback handler);

/* `align` is 0 for text that starts at x, and 1 for text that ends there; y is its middle. Returns its width.
 */
float th_paint_aligned(const ThPainter *painter, PangoLayout *layout, float x, float y, float align,
                       const GdkRGBA *color);

static inline GdkRGBA th_faded(const GdkRGBA *color, float alpha)
{
    return (GdkRGBA){color->red, color->green, color->blue, alpha};
}
