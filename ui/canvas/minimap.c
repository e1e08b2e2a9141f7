/* The whole graph in a corner. It is drawn once for each scene, so that panning does not pay for it. */
#include "canvas/canvas-private.h"

#define WIDTH 144
#define HEIGHT 108
#define MARGIN 12
#define PADDING 8
#define DENSITY 2

bool th_minimap_bounds(ThCanvas *self, graphene_rect_t *bounds)
{
    graphene_rect_t view = th_canvas_visible_area(self);

    *bounds =
        GRAPHENE_RECT_INIT((float)(gtk_widget_get_width(GTK_WIDGET(self)) - WIDTH - MARGIN),
                           (float)(gtk_widget_get_height(GTK_WIDGET(self)) - HEIGHT - MARGIN), WIDTH, HEIGHT);
    /* graphene_rect_contains_rect() compares sums of floats for equality. */
    graphene_point_t far_corner;
    graphene_rect_get_bottom_right(&self->scene->root->rect, &far_corner);
    return self->scene->root->children->len > 0 &&
           !(graphene_rect_contains_point(&view, &self->scene->root->rect.origin) &&
             graphene_rect_contains_point(&view, &far_corner));
}

/* From the scene to the map, whose corner is its origin. */
static cairo_matrix_t projection(const ThScene *scene)
{
    const graphene_rect_t *all = &scene->root->rect;
    double scale = MIN((WIDTH - 2 * PADDING) / all->size.width, (HEIGHT - 2 * PADDING) / all->size.height);

    return (cairo_matrix_t){scale,
                            0,
                            0,
                            scale,
                            WIDTH / 2.0 - scale * (all->origin.x + all->size.width / 2),
                            HEIGHT / 2.0 - scale * (all->origin.y + all->size.height / 2)};
}

static void draw_children(cairo_t *cr, const ThShape *parent, const ThColors *colors)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const ThShape *shape = parent->children->pdata[i];
        GdkRGBA color = shape->n_errors > 0 ? colors->error : *th_color_of(colors, shape->element->tag);
        color.alpha = shape->element->tag == TH_TAG_NODE ? 0.7F : 0.2F;
        gdk_cairo_set_source_rgba(cr, &color);
        cairo_rectangle(cr, shape->rect.origin.x, shape->rect.origin.y, shape->rect.size.width,
                        shape->rect.size.height);
        cairo_fill(cr);
        draw_children(cr, shape, colors);
    }
}

static GdkTexture *draw_overview(const ThScene *scene, const ThColors *colors)
{
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, DENSITY * WIDTH, DENSITY * HEIGHT);
    cairo_t *cr = cairo_create(surface);
    cairo_matrix_t matrix = projection(scene);
    gsize stride = (gsize)cairo_image_surface_get_stride(surface);

    cairo_scale(cr, DENSITY, DENSITY);
    cairo_transform(cr, &matrix);
    draw_children(cr, scene->root, colors);
    cairo_destroy(cr);
    cairo_surface_flush(surface);

    g_autoptr(GBytes) pixels = g_bytes_new(cairo_image_surface_get_data(surface), stride * DENSITY * HEIGHT);
    cairo_surface_destroy(surface);
    return gdk_memory_texture_new(DENSITY * WIDTH, DENSITY * HEIGHT, GDK_MEMORY_DEFAULT, pixels, stride);
}

void th_minimap_paint(ThCanvas *self, const ThPainter *painter)
{
    graphene_rect_t bounds, view = th_canvas_visible_area(self);
    cairo_matrix_t matrix = projection(self->scene);
    float scale = (float)matrix.xx;

    if (!th_minimap_bounds(self, &bounds))
        return;
    if (!self->overview)
        self->overview = draw_overview(self->scene, painter->colors);
    th_paint_box(painter, bounds, 8, &painter->colors->card, &painter->colors->line, 1);
    gtk_snapshot_append_texture(painter->snapshot, self->overview, &bounds);

    view = GRAPHENE_RECT_INIT(bounds.origin.x + (float)matrix.x0 + scale * view.origin.x,
                              bounds.origin.y + (float)matrix.y0 + scale * view.origin.y,
                              MAX(scale * view.size.width, 4), MAX(scale * view.size.height, 4));
    if (graphene_rect_intersection(&view, &bounds, &view))
        th_paint_box(painter, view, 4, NULL, &painter->colors->accent, 1.5F);
}

void th_minimap_go_to(ThCanvas *self, graphene_point_t point)
{
    cairo_matrix_t matrix = projection(self->scene);
    graphene_rect_t bounds;

    th_minimap_bounds(self, &bounds);
    self->corner = GRAPHENE_POINT_INIT((float)((point.x - bounds.origin.x - matrix.x0) / matrix.xx),
                                       (float)((point.y - bounds.origin.y - matrix.y0) / matrix.yy));
    th_canvas_pan(self, -gtk_widget_get_width(GTK_WIDGET(self)) / 2.0,
                  -gtk_widget_get_height(GTK_WIDGET(self)) / 2.0);
}
