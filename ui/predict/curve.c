/* Drawing the curve of speed-up, with its axes and limits. */
#include "predict/curve.h"

#include "charts/chart.h"

#include <glib/gi18n.h>

#define LEFT 56
#define RIGHT 40
#define TOP 40
#define BOTTOM 60
#define LABEL_WIDTH 80
#define MOST_RULES 8

typedef struct {
    const ThPen *pen;
    const ThCurvePoint *points;
    guint count;
    ThArea area;
    double widest, lowest, highest; /* Logarithms to base 2. */
} Plot;

static ThSpot place(const Plot *plot, int hosts, double speedup)
{
    return (ThSpot){plot->area.x + plot->area.width * log2(hosts) / plot->widest,
                    plot->area.y +
                        plot->area.height * (plot->highest - log2(speedup)) / (plot->highest - plot->lowest)};
}

static void write_at(const Plot *plot, const char *text, ThSpot centre, GdkRGBA colour)
{
    th_pen_write(plot->pen, TH_FONT_SMALL, text,
                 (ThArea){centre.x - LABEL_WIDTH / 2.0, centre.y - TH_LINE / 2, LABEL_WIDTH, TH_LINE}, 0.5,
                 colour);
}

static void draw_rules(const Plot *plot)
{
    const ThColors *colors = plot->pen->colors;
    ThArea area = plot->area;
    int stride = (int)ceil((plot->highest - plot->lowest) / MOST_RULES);

    for (int power = (int)plot->lowest; power <= plot->highest; power += stride) {
        g_autofree char *text = g_strdup_printf(power < 0 ? "1/%.0f" : "%.0f×", exp2(abs(power)));
        double y = place(plot, 1, exp2(power)).y;
        th_pen_fill(plot->pen, (ThArea){area.x, y, area.width, 1}, 0, th_faded(&colors->wire, 0.25F));
        th_pen_write(plot->pen, TH_FONT_SMALL, text, (ThArea){0, y - TH_LINE / 2, LEFT - 12, TH_LINE}, 1,
                     colors->dim);
    }
    th_pen_write(plot->pen, TH_FONT_SMALL, _("Hosts"),
                 (ThArea){area.x, area.y + area.height + 42, area.width, TH_LINE}, 0.5, colors->dim);
}

/* Returns where the next one's key goes. */
static double draw_line(const Plot *plot, size_t member, const char *name, GdkRGBA colour, double key_x)
{
    cairo_t *cr = plot->pen->cr;
    bool is_limit = member != offsetof(ThCurvePoint, speedup);
    double width = th_pen_measure(plot->pen, TH_FONT_TEXT, name);

    cairo_save(cr);
    cairo_set_dash(cr, (double[]){6, 4}, is_limit ? 2 : 0, 0);
    cairo_move_to(cr, key_x, TOP / 3.0);
    cairo_line_to(cr, key_x + 22, TOP / 3.0);
    th_pen_stroke(plot->pen, colour, is_limit ? 1.5 : 2.5);
    th_pen_clip(plot->pen, th_area_inset(plot->area, -2));
    for (const ThCurvePoint *point = plot->points; point < plot->points + plot->count; point++) {
        ThSpot spot =
            place(plot, point->hosts, fmin(G_STRUCT_MEMBER(double, point, member), 4 * exp2(plot->highest)));
        cairo_line_to(cr, spot.x, spot.y);
    }
    th_pen_stroke(plot->pen, colour, is_limit ? 1.5 : 2.5);
    cairo_restore(cr);
    th_pen_write(plot->pen, TH_FONT_TEXT, name, (ThArea){key_x + 28, 0, width, 2 * TOP / 3.0}, 0,
                 plot->pen->colors->text);
    return key_x + 28 + width + 20;
}

/* From the last, which is the one that was asked for, so that its label is never crowded out. */
static void draw_points(const Plot *plot)
{
    const ThColors *colors = plot->pen->colors;
    double taken = G_MAXDOUBLE;

    for (guint i = plot->count; i-- > 0;) {
        const ThCurvePoint *point = &plot->points[i];
        ThSpot spot = place(plot, point->hosts, point->speedup);
        g_autofree char *hosts = g_strdup_printf("%d", point->hosts);
        g_autofree char *time = th_format_time(llround(point->seconds * 1e9));
        th_pen_dot(plot->pen, spot, 4.5, colors->accent);
        if (taken - spot.x < LABEL_WIDTH * 0.65)
            continue;
        taken = spot.x;
        write_at(plot, hosts, (ThSpot){spot.x, plot->area.y + plot->area.height + 34}, colors->dim);
        write_at(plot, time, (ThSpot){spot.x, spot.y + 16}, colors->text);
    }
}

static void draw(GtkDrawingArea *widget, cairo_t *cr, int width, int height, void *texts)
{
    const GArray *points = g_object_get_data(G_OBJECT(widget), "points");
    if (!points)
        return;

    ThPen pen = {cr, th_colors(adw_style_manager_get_dark(adw_style_manager_get_default())), texts,
                 gtk_widget_get_scale_factor(GTK_WIDGET(widget))};
    Plot plot = {&pen,        (ThCurvePoint *)(void *)points->data,
                 points->len, {LEFT, TOP, width - LEFT - RIGHT, height - TOP - BOTTOM},
                 1,           G_MAXDOUBLE,
                 -G_MAXDOUBLE};
    for (const ThCurvePoint *point = plot.points; point < plot.points + plot.count; point++) {
        plot.widest = fmax(plot.widest, log2(point->hosts));
        plot.lowest = fmin(plot.lowest, floor(log2(point->speedup) + 0.05));
        plot.highest = fmax(plot.highest,
                            floor(log2(fmax(fmin(point->by_work, 4 * point->by_path), point->speedup))) + 1);
    }
    plot.highest = fmax(plot.highest, plot.lowest + 1);
    draw_rules(&plot);
    double x =
        draw_line(&plot, offsetof(ThCurvePoint, by_work), _("Limit of the work"), pen.colors->dim, LEFT);
    x = draw_line(&plot, offsetof(ThCurvePoint, by_path), _("Limit of the critical path"),
                  pen.colors->warning, x);
    draw_line(&plot, offsetof(ThCurvePoint, speedup), _("Predicted speed-up"), pen.colors->accent, x);
    draw_points(&plot);
    th_texts_sweep(texts);
}

GtkWidget *th_curve_new(void)
{
    GtkWidget *curve = g_object_new(GTK_TYPE_DRAWING_AREA, "hexpand", TRUE, "vexpand", TRUE, "name", "curve",
                                    "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);

    th_set_accessible_label(curve, _("Predicted speed-up"));
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(curve), draw, th_texts_new(),
                                   (GDestroyNotify)th_texts_free);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(gtk_widget_queue_draw), curve, G_CONNECT_SWAPPED);
    return curve;
}

void th_curve_show(GtkWidget *curve, GArray *points)
{
    g_object_set_data_full(G_OBJECT(curve), "points", g_array_ref(points), (GDestroyNotify)g_array_unref);
    gtk_widget_queue_draw(curve);
}
