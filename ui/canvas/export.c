/* Painting a scene to a cairo surface of each format. */
#include "canvas/export.h"

#include "base/error.h"
#include "canvas/painter.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <glib/gi18n.h>

#define MARGIN 24
#define STRIP_OVERLAP 160
#define LONGEST_PNG_SIDE 8192.0F

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

static bool finish_and_save(cairo_surface_t *surface, const GByteArray *bytes, const char *path,
                            GError **error)
{
    g_autoptr(GError) cause = NULL;

    cairo_surface_finish(surface);
    if (cairo_surface_status(surface) != CAIRO_STATUS_SUCCESS)
        return th_refuse(error, _("%s: error: %s"), path,
                         cairo_status_to_string(cairo_surface_status(surface)));
    return g_file_set_contents(path, (const char *)bytes->data, bytes->len, &cause) ||
           th_refuse(error, _("%s: error: %s"), path, cause->message);
}

bool th_save_png(cairo_surface_t *image, const char *path, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    cairo_surface_write_to_png_stream(image, append_bytes, bytes);
    return finish_and_save(image, bytes, path, error);
}

static bool has_suffix(const char *path, const char *suffix)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    return g_str_has_suffix(name, suffix);
}

/* `draw` gets a context in the drawing's units. */
static bool export_drawing(graphene_size_t size, const GdkRGBA *background, void (*draw)(cairo_t *, void *),
                           void *data, const char *path, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bool is_png = has_suffix(path, ".png");
    float scale = is_png ? MIN(TH_PNG_DENSITY, LONGEST_PNG_SIDE / MAX(size.width, size.height)) : 1;
    cairo_surface_t *surface;

    if (is_png)
        surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, MAX((int)(size.width * scale), 1),
                                             MAX((int)(size.height * scale), 1));
    else if (has_suffix(path, ".svg"))
        surface = cairo_svg_surface_create_for_stream(append_bytes, bytes, size.width, size.height);
    else if (has_suffix(path, ".pdf"))
        surface = cairo_pdf_surface_create_for_stream(append_bytes, bytes, size.width, size.height);
    else
        return th_refuse(error, _("%s: error: a drawing's file must end in .svg, .pdf or .png"), path);

    cairo_t *cr = cairo_create(surface);
    gdk_cairo_set_source_rgba(cr, background);
    cairo_paint(cr);
    cairo_scale(cr, scale, scale);
    draw(cr, data);
    cairo_destroy(cr);
    bool saved = is_png ? th_save_png(surface, path, error) : finish_and_save(surface, bytes, path, error);
    cairo_surface_destroy(surface);
    return saved;
}

static void draw_node(cairo_t *cr, void *node)
{
    if (node)
        gsk_render_node_draw(node, cr);
}

bool th_export_snapshot(GtkSnapshot *snapshot, graphene_rect_t area, const GdkRGBA *background,
                        const char *path, GError **error)
{
    g_autoptr(GskRenderNode) node = gtk_snapshot_free_to_node(snapshot);
    return export_drawing(area.size, background, draw_node, node, path, error);
}

typedef struct {
    const ThScene *scene;
    const ThColors *colors;
    graphene_rect_t whole;
    bool is_tall;
    int n_strips;
    graphene_size_t
        strip; /* Each repeats the end of the one before, so that a node which that cuts is whole in it. */
} Strips;

static void draw_strips(cairo_t *cr, void *data)
{
    const Strips *strips = data;
    graphene_size_t size = strips->strip;

    for (int i = 0; i < strips->n_strips; i++) {
        float across = strips->is_tall ? 0 : (float)i, down = strips->is_tall ? (float)i : 0;
        ThPainter painter = {
            gtk_snapshot_new(), strips->colors,
            GRAPHENE_RECT_INIT(strips->whole.origin.x + across * (size.width - STRIP_OVERLAP),
                               strips->whole.origin.y + down * (size.height - STRIP_OVERLAP), size.width,
                               size.height),
            1};
        th_paint_scene(&painter, strips->scene);
        g_autoptr(GskRenderNode) node = gtk_snapshot_free_to_node(painter.snapshot);
        cairo_save(cr);
        cairo_translate(cr, down * size.width - painter.area.origin.x,
                        across * size.height - painter.area.origin.y);
        if (strips->n_strips > 1) {
            cairo_rectangle(cr, painter.area.origin.x, painter.area.origin.y, size.width, size.height);
            cairo_clip(cr);
        }
        draw_node(cr, node);
        cairo_restore(cr);
    }
}

bool th_export_scene(const ThScene *scene, const char *path, bool dark, GError **error)
{
    Strips strips = {scene, th_colors(dark), scene->root->rect, .n_strips = 1};
    graphene_size_t size = strips.strip = graphene_rect_inset(&strips.whole, -MARGIN, -MARGIN)->size;
    float length = MAX(size.width, size.height), breadth = MIN(size.width, size.height);

    if (has_suffix(path, ".png") && length > LONGEST_PNG_SIDE) {
        strips.is_tall = size.height > size.width;
        strips.n_strips = (int)roundf(sqrtf(length / breadth));
        length = (length - STRIP_OVERLAP) / (float)strips.n_strips + STRIP_OVERLAP;
        strips.strip =
            strips.is_tall ? GRAPHENE_SIZE_INIT(breadth, length) : GRAPHENE_SIZE_INIT(length, breadth);
        size = strips.strip;
        *(strips.is_tall ? &size.width : &size.height) *= (float)strips.n_strips;
    }
    return export_drawing(size, &strips.colors->background, draw_strips, &strips, path, error);
}
