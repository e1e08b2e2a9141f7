/* The base class of painted widgets: their scale, their cached backdrop and their tooltips. */
#include "views/painted-view.h"

#include <math.h>

#define TIP_OFFSET 14
#define TIP_PADDING 6

G_DEFINE_ABSTRACT_TYPE(ThPaintedView, th_painted_view, GTK_TYPE_WIDGET)

static const ThPaintedViewClass *class_of(ThPaintedView *self)
{
    return (ThPaintedViewClass *)G_OBJECT_GET_CLASS(self);
}

graphene_point_t th_painted_view_point(ThPaintedView *self, double x, double y)
{
    return GRAPHENE_POINT_INIT((float)(x / self->watch->text_scale), (float)(y / self->watch->text_scale));
}

graphene_size_t th_painted_view_size(ThPaintedView *self)
{
    graphene_point_t corner = th_painted_view_point(self, gtk_widget_get_width(GTK_WIDGET(self)),
                                                    gtk_widget_get_height(GTK_WIDGET(self)));
    return GRAPHENE_SIZE_INIT(corner.x, corner.y);
}

void th_painted_view_repaint(ThPaintedView *self)
{
    g_clear_object(&self->backdrop);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* It is recorded by itself and then scaled, since GTK 4.8 misplaces cairo nodes under a scale. */
static void paint_scaled(const ThPainter *outer, const ThPainter *inner, float scale)
{
    g_autoptr(GskRenderNode) drawing = gtk_snapshot_free_to_node(inner->snapshot);

    if (!drawing)
        return;
    gtk_snapshot_save(outer->snapshot);
    gtk_snapshot_scale(outer->snapshot, scale, scale);
    gtk_snapshot_append_node(outer->snapshot, drawing);
    gtk_snapshot_restore(outer->snapshot);
}

static cairo_surface_t *paint_to_image(const ThPainter *painter, float scale)
{
    g_autoptr(GskRenderNode) drawing = gtk_snapshot_free_to_node(painter->snapshot);
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, (int)lroundf(painter->area.size.width * scale),
                                   (int)lroundf(painter->area.size.height * scale));
    cairo_t *cr = cairo_create(image);

    gdk_cairo_set_source_rgba(cr, &painter->colors->background);
    cairo_paint(cr);
    cairo_scale(cr, scale, scale);
    if (drawing)
        gsk_render_node_draw(drawing, cr);
    cairo_destroy(cr);
    cairo_surface_flush(image);
    return image;
}

float th_paint_aligned(const ThPainter *painter, PangoLayout *layout, float x, float y, float align,
                       const GdkRGBA *color)
{
    th_paint_text(painter, layout, roundf(x - align * th_text_width(layout)),
                  roundf(y - th_text_height(layout) / 2), color);
    return th_text_width(layout);
}

static void make_backdrop(ThPaintedView *self, ThPainter painter, float scale)
{
    painter.snapshot = gtk_snapshot_new();
    class_of(self)->paint_backdrop(self, &painter);

    cairo_surface_t *image = paint_to_image(&painter, scale);
    int height = cairo_image_surface_get_height(image);
    gsize stride = (gsize)cairo_image_surface_get_stride(image);
    g_autoptr(GBytes) pixels =
        g_bytes_new_with_free_func(cairo_image_surface_get_data(image), stride * (gsize)height,
                                   (GDestroyNotify)cairo_surface_destroy, image);

    g_clear_object(&self->backdrop);
    self->backdrop = gdk_memory_texture_new(cairo_image_surface_get_width(image), height, GDK_MEMORY_DEFAULT,
                                            pixels, stride);
    self->backdrop_colors = painter.colors;
    self->backdrop_scale = scale;
}

static void paint_tip(ThPaintedView *self, const ThPainter *painter)
{
    g_autofree char *text = class_of(self)->describe(self, self->pointer);
    if (!text)
        return;

    PangoLayout *layout = th_texts_get(self->texts, TH_FONT_TEXT, text);
    float width = th_text_width(layout) + 2 * TIP_PADDING, height = th_text_height(layout) + 2 * TIP_PADDING;
    float x = MAX(MIN(self->pointer.x + TIP_OFFSET, painter->area.size.width - width - 2), 0);
    float y = self->pointer.y + TIP_OFFSET;

    if (y + height > painter->area.size.height)
        y = MAX(self->pointer.y - TIP_OFFSET - height, 0);
    th_paint_box(painter, GRAPHENE_RECT_INIT(roundf(x), roundf(y), width, height), 6,
                 &(GdkRGBA){0.05F, 0.05F, 0.05F, 0.9F}, &(GdkRGBA){1, 1, 1, 0.15F}, 1);
    th_paint_text(painter, layout, roundf(x) + TIP_PADDING, roundf(y) + TIP_PADDING, &(GdkRGBA){1, 1, 1, 1});
}

static void th_painted_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    ThPaintedView *self = (ThPaintedView *)widget;
    const ThPaintedViewClass *class = class_of(self);
    const ThColors *colors = th_run_colors(adw_style_manager_get_dark(adw_style_manager_get_default()));
    float scale = (float)self->watch->text_scale, pixels = scale * (float)gtk_widget_get_scale_factor(widget);
    ThPainter screen = {
        snapshot, colors,
        GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget), (float)gtk_widget_get_height(widget)),
        1};

    if (screen.area.size.width < 1 || screen.area.size.height < 1)
        return;
    ThPainter painter = {gtk_snapshot_new(), colors, {{0, 0}, th_painted_view_size(self)}, 1};
    th_texts_sweep(self->texts);
    if (class->paint_backdrop) {
        if (!self->backdrop || self->backdrop_colors != colors || self->backdrop_scale != pixels)
            make_backdrop(self, painter, pixels);
        gtk_snapshot_append_texture(snapshot, self->backdrop, &screen.area);
    }
    if (class->paint)
        class->paint(self, &painter);
    if (class->describe && self->is_hovered)
        paint_tip(self, &painter);
    paint_scaled(&screen, &painter, scale);
    if (gtk_widget_has_visible_focus(widget))
        th_paint_box(&screen, screen.area, 0, NULL, &colors->accent, 1);
}

static void th_painted_view_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    ThPaintedView *self = (ThPaintedView *)widget;
    int factor = gtk_widget_get_scale_factor(widget);

    if (self->backdrop && (gdk_texture_get_width(self->backdrop) != width * factor ||
                           gdk_texture_get_height(self->backdrop) != height * factor))
        g_clear_object(&self->backdrop);
}

static void on_motion(ThPaintedView *self, double x, double y)
{
    graphene_point_t pointer = th_painted_view_point(self, x, y);

    if (self->is_hovered && graphene_point_equal(&pointer, &self->pointer))
        return;
    self->is_hovered = true;
    self->pointer = pointer;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_leave(ThPaintedView *self)
{
    self->is_hovered = false;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_changed(GtkWidget *widget, guint changes)
{
    if (changes & TH_WATCH_STYLE) {
        gtk_widget_queue_resize(widget);
        gtk_widget_queue_draw(widget);
    }
}

static void th_painted_view_finalize(GObject *object)
{
    ThPaintedView *self = (ThPaintedView *)object;

    g_clear_object(&self->backdrop);
    g_clear_object(&self->watch);
    th_texts_free(self->texts);
    G_OBJECT_CLASS(th_painted_view_parent_class)->finalize(object);
}

static void th_painted_view_class_init(ThPaintedViewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = th_painted_view_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = th_painted_view_snapshot;
    GTK_WIDGET_CLASS(class)->size_allocate = th_painted_view_size_allocate;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

void th_painted_view_add_controller(ThPaintedView *self, void *controller, const char *signal,
                                    GCallback handler)
{
    g_signal_connect_swapped(controller, signal, handler, self);
    gtk_widget_add_controller(GTK_WIDGET(self), controller);
}

static void th_painted_view_init(ThPaintedView *self)
{
    GtkEventController *motion = gtk_event_controller_motion_new();

    self->texts = th_texts_new();
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
    th_painted_view_add_controller(self, motion, "motion", G_CALLBACK(on_motion));
}

void *th_painted_view_new(GType type, ThWatch *watch, const char *name, const char *label)
{
    ThPaintedView *self = g_object_new(type, "name", name, "focusable", TRUE, "hexpand", TRUE, "vexpand",
                                       TRUE, "overflow", GTK_OVERFLOW_HIDDEN, NULL);

    self->watch = g_object_ref(watch);
    th_set_accessible_label(GTK_WIDGET(self), label);
    g_signal_connect_object(watch, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(gtk_widget_queue_draw), self, G_CONNECT_SWAPPED);
    return self;
}
