/* Drawing a bar of parts, and its key. */
#include "views/bars.h"

#include <glib/gi18n.h>
#include <math.h>

#define SWATCH_SIZE 10

/* They are grey, since on their page a hue stands for a host, a routine or an iteration. */
static const struct {
    const char *name, *meaning;
    GdkRGBA color;
} uses[] = {
    {N_("Work"), N_("A slot was running a call"), {0.34F, 0.34F, 0.37F, 1}},
    {N_("Transfers"), N_("A slot was idle while a ready call’s data travelled"), {0.63F, 0.63F, 0.65F, 1}},
    {N_("Waiting"), N_("A slot was idle because no call was ready"), {0.86F, 0.86F, 0.86F, 1}},
    {N_("Overhead"),
     N_("A slot was idle though a call was ready, or was doing the runtime’s own work"),
     {0.48F, 0.48F, 0.5F, 1}},
};

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data)
{
    const GArray *parts = data;
    double radius = MIN(4, MIN(width, height) / 3.0), start = 0;

    cairo_arc(cr, width - radius, radius, radius, -G_PI_2, 0);
    cairo_arc(cr, width - radius, height - radius, radius, 0, G_PI_2);
    cairo_arc(cr, radius, height - radius, radius, G_PI_2, G_PI);
    cairo_arc(cr, radius, radius, radius, G_PI, 3 * G_PI_2);
    cairo_clip(cr);
    cairo_set_source_rgba(cr, 0.5, 0.5, 0.5, 0.12);
    cairo_paint(cr);
    for (guint i = 0; i < parts->len; i++) {
        const ThBarPart *part = &g_array_index(parts, ThBarPart, i);
        double end = start + part->share * width;
        gdk_cairo_set_source_rgba(cr, &part->color);
        cairo_rectangle(cr, round(start), 0, fmax(round(end) - round(start) - (i + 1 < parts->len), 0),
                        height);
        cairo_fill(cr);
        start = end;
    }
}

GtkWidget *th_bar_new(int height)
{
    GtkWidget *bar = g_object_new(GTK_TYPE_DRAWING_AREA, "content-height", height, "content-width",
                                  SWATCH_SIZE, "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, "accessible-role",
                                  GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(ThBarPart));

    g_object_set_data_full(G_OBJECT(bar), "parts", parts, (GDestroyNotify)g_array_unref);
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(bar), draw, parts, NULL);
    return bar;
}

void th_bar_set(GtkWidget *bar, const ThBarPart *parts, int n_parts)
{
    g_array_append_vals(g_array_set_size(g_object_get_data(G_OBJECT(bar), "parts"), 0), parts,
                        (guint)n_parts);
    gtk_widget_queue_draw(bar);
}

GtkWidget *th_swatch_new(GdkRGBA color)
{
    GtkWidget *swatch = th_bar_new(SWATCH_SIZE);

    gtk_widget_set_hexpand(swatch, FALSE);
    th_bar_set(swatch, &(ThBarPart){1, color}, 1);
    return swatch;
}

GtkWidget *th_use_key_new(ThUse use)
{
    GtkWidget *key = th_row_of(th_swatch_new(uses[use].color), th_line_new(_(uses[use].name), NULL));

    gtk_widget_set_tooltip_text(key, _(uses[use].meaning));
    return key;
}

double th_use_share(const ThAnalysis *analysis, ThUse use)
{
    double times[] = {analysis->work, analysis->lost_to_transfers, analysis->lost_to_waiting,
                      analysis->lost_to_overhead};

    return times[use] / MAX(times[0] + times[1] + times[2] + times[3], 1);
}

void th_bar_set_uses(GtkWidget *bar, const ThAnalysis *analysis)
{
    ThBarPart parts[TH_N_USES];

    for (int use = 0; use < TH_N_USES; use++)
        parts[use] = (ThBarPart){th_use_share(analysis, use), uses[use].color};
    th_bar_set(bar, parts, TH_N_USES);
}
