/* Painting a scene to a cairo surface of each format. */
#include "canvas/export.h"

#include "base/error.h"
#include "canvas/painter.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <glib/gi18n.h>

#define MARGIN 24
#define PNG_SCALE 2.0F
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

static void draw(const ThScene *scene, graphene_rect_t area, bool dark, cairo_surface_t *surface, float scale)
{
    ThPainter painter = {gtk_snapshot_new(), th_colors(dark), area, 1};
    cairo_t *cr = cairo_create(surface);

    gtk_snapshot_append_color(painter.snapshot, &painter.colors->background, &area);
    th_paint_scene(&painter, scene);
    g_autoptr(GskRenderNode) node = gtk_snapshot_free_to_node(painter.snapshot);
    cairo_scale(cr, scale, scale);
    cairo_translate(cr, -area.origin.x, -area.origin.y);
    gsk_render_node_draw(node, cr);
    cairo_destroy(cr);
}

bool th_export_scene(const ThScene *scene, const char *path, bool dark, GError **error)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    graphene_rect_t area = scene->root->rect;
    bool is_png = g_str_has_suffix(name, ".png");
    cairo_surface_t *surface;

    graphene_rect_inset(&area, -MARGIN, -MARGIN);
    float width = area.size.width, height = area.size.height;
    float scale = is_png ? MIN(PNG_SCALE, LONGEST_PNG_SIDE / MAX(width, height)) : 1;
    if (is_png)
        surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, MAX((int)(width * scale), 1),
                                             MAX((int)(height * scale), 1));
    else if (g_str_has_suffix(name, ".svg"))
        surface = cairo_svg_surface_create_for_stream(append_bytes, bytes, width, height);
    else if (g_str_has_suffix(name, ".pdf"))
        surface = cairo_pdf_surface_create_for_stream(append_bytes, bytes, width, height);
    else
        return th_refuse(error, _("%s: error: a drawing's file must end in .svg, .pdf or .png"), path);

    draw(scene, area, dark, surface, scale);
    bool saved = is_png ? th_save_png(surface, path, error) : finish_and_save(surface, bytes, path, error);
    cairo_surface_destroy(surface);
    return saved;
}
