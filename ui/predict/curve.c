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
#define MOST_CURVES 6
#define KEY_LINE 22

typedef struct {
    GArray *points;
    char *name;
    int hue;
} Curve;

typedef struct {
    ThWatch *watch;
    ThTexts *texts;
    GPtrArray *curves; /* The latest is last. */
} Curves;

typedef struct {
    const ThPen *pen;
    const ThCurvePoint *points;
    guint count;
    ThArea area;
    double widest, lowest, highest; /* Logarithms to base 2. */
    ThSpot key;                     /* Where the next line's goes. */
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

/* Returns where it goes, having moved on past it. */
static ThArea take_key(Plot *plot, const char *name)
{
    ThArea key = {plot->key.x, plot->key.y,
                  fmin(28 + th_pen_measure(plot->pen, TH_FONT_TEXT, name), plot->area.width), KEY_LINE};

    if (key.x > LEFT && key.x + key.width > LEFT + plot->area.width)
        key = (ThArea){LEFT, key.y + KEY_LINE, key.width, KEY_LINE};
    plot->key = (ThSpot){key.x + key.width + 20, key.y};
    return key;
}

static void draw_line(Plot *plot, size_t member, const char *name, GdkRGBA colour, double width)
{
    cairo_t *cr = plot->pen->cr;
    bool is_of_work = member == offsetof(ThCurvePoint, by_work);
    ThArea key = take_key(plot, name);

    cairo_save(cr);
    cairo_set_dash(cr, is_of_work ? (double[]){6, 4} : (double[]){1.5, 3},
                   member == offsetof(ThCurvePoint, speedup) ? 0 : 2, 0);
    cairo_move_to(cr, key.x, key.y + KEY_LINE / 2.0);
    cairo_line_to(cr, key.x + 22, key.y + KEY_LINE / 2.0);
    th_pen_stroke(plot->pen, colour, width);
    th_pen_clip(plot->pen, th_area_inset(plot->area, -2));
    for (const ThCurvePoint *point = plot->points; point < plot->points + plot->count; point++) {
        ThSpot spot =
            place(plot, point->hosts, fmin(G_STRUCT_MEMBER(double, point, member), 4 * exp2(plot->highest)));
        cairo_line_to(cr, spot.x, spot.y);
    }
    th_pen_stroke(plot->pen, colour, width);
    cairo_restore(cr);
    th_pen_write(plot->pen, TH_FONT_TEXT, name, (ThArea){key.x + 28, key.y, key.width - 28, KEY_LINE}, 0,
                 plot->pen->colors->text);
}

/* From the last, which is the one that was asked for, so that its label is never crowded out. */
static void draw_points(const Plot *plot, GdkRGBA colour)
{
    const ThColors *colors = plot->pen->colors;
    double taken = G_MAXDOUBLE;

    for (guint i = plot->count; i-- > 0;) {
        const ThCurvePoint *point = &plot->points[i];
        ThSpot spot = place(plot, point->hosts, point->speedup);
        g_autofree char *hosts = g_strdup_printf("%d", point->hosts);
        g_autofree char *time = th_format_time(llround(point->seconds * 1e9));
        th_pen_dot(plot->pen, spot, 4.5, colour);
        if (taken - spot.x < LABEL_WIDTH * 0.65)
            continue;
        taken = spot.x;
        write_at(plot, hosts, (ThSpot){spot.x, plot->area.y + plot->area.height + 34}, colors->dim);
        write_at(plot, time, (ThSpot){spot.x, spot.y + 16}, colors->text);
    }
}

static void choose_curve(Plot *plot, const Curve *curve)
{
    plot->points = (ThCurvePoint *)(void *)curve->points->data;
    plot->count = curve->points->len;
}

/* The axis reaches the limit of the work, which no choice of network changes, so that curves can be compared.
 */
static void fit_axes(Plot *plot, const GPtrArray *curves)
{
    for (guint i = 0; i < curves->len; i++) {
        choose_curve(plot, curves->pdata[i]);
        for (const ThCurvePoint *point = plot->points; point < plot->points + plot->count; point++) {
            plot->widest = fmax(plot->widest, log2(point->hosts));
            plot->lowest = fmin(plot->lowest, floor(log2(point->speedup) + 0.05));
            plot->highest = fmax(plot->highest, ceil(log2(fmax(point->by_work, point->speedup)) - 0.05));
        }
        take_key(plot, ((Curve *)curves->pdata[i])->name);
    }
    take_key(plot, _("Limit of the work"));
    take_key(plot, _("Limit of the critical path"));
    plot->area.y += plot->key.y;
    plot->area.height -= plot->key.y;
    plot->key = (ThSpot){LEFT, 0};
}

static void draw(GtkDrawingArea *widget, cairo_t *cr, int width, int height, void *data)
{
    const Curves *self = data;
    double scale = self->watch->text_scale;
    ThPen pen = {cr, th_run_colors(adw_style_manager_get_dark(adw_style_manager_get_default())), self->texts,
                 scale * gtk_widget_get_scale_factor(GTK_WIDGET(widget))};
    Plot plot = {
        &pen,         .area = {LEFT, TOP, width / scale - LEFT - RIGHT, height / scale - TOP - BOTTOM},
        .widest = 1,  .lowest = -1,
        .highest = 1, .key = {LEFT, 0}};
    GdkRGBA colour;

    if (self->curves->len == 0)
        return;
    cairo_scale(cr, scale, scale);
    fit_axes(&plot, self->curves);
    draw_rules(&plot);
    for (guint i = 0; i < self->curves->len; i++) {
        const Curve *curve = self->curves->pdata[i];
        choose_curve(&plot, curve);
        colour = th_hue(curve->hue);
        draw_line(&plot, offsetof(ThCurvePoint, speedup), curve->name, colour,
                  i + 1 < self->curves->len ? 1.75 : 3);
    }
    draw_line(&plot, offsetof(ThCurvePoint, by_work), _("Limit of the work"), pen.colors->dim, 1.5);
    draw_line(&plot, offsetof(ThCurvePoint, by_path), _("Limit of the critical path"), pen.colors->dim, 1.5);
    draw_points(&plot, colour);
    th_texts_sweep(self->texts);
}

static void free_curve(void *data)
{
    Curve *curve = data;

    g_array_unref(curve->points);
    g_free(curve->name);
    g_free(curve);
}

static void free_curves(void *data)
{
    Curves *self = data;

    g_object_unref(self->watch);
    th_texts_free(self->texts);
    g_ptr_array_unref(self->curves);
    g_free(self);
}

GtkWidget *th_curve_new(ThWatch *watch)
{
    GtkWidget *widget = g_object_new(GTK_TYPE_DRAWING_AREA, "hexpand", TRUE, "vexpand", TRUE, "name",
                                     "curves", "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
    Curves *self = g_new(Curves, 1);

    *self = (Curves){g_object_ref(watch), th_texts_new(), g_ptr_array_new_with_free_func(free_curve)};
    th_set_accessible_label(widget, _("Predicted speed-up"));
    g_object_set_data(G_OBJECT(widget), "curves", self->curves);
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(widget), draw, self, free_curves);
    g_signal_connect_object(watch, "changed", G_CALLBACK(gtk_widget_queue_draw), widget, G_CONNECT_SWAPPED);
    return widget;
}

static GPtrArray *curves_of(GtkWidget *widget)
{
    return g_object_get_data(G_OBJECT(widget), "curves");
}

static int find_free_hue(const GPtrArray *curves)
{
    gulong free_hues = G_MAXULONG;

    for (guint i = 0; i < curves->len; i++)
        free_hues &= ~(1UL << ((Curve *)curves->pdata[i])->hue);
    return g_bit_nth_lsf(free_hues, -1);
}

void th_curve_show(GtkWidget *curve, GArray *points, const char *name, bool replaces)
{
    GPtrArray *curves = curves_of(curve);
    Curve *latest = g_new(Curve, 1);

    for (guint i = curves->len, last = i - 1; i-- > 0;) {
        if ((replaces && i == last) || g_str_equal(((Curve *)curves->pdata[i])->name, name))
            g_ptr_array_remove_index(curves, i);
    }
    if (curves->len == MOST_CURVES)
        g_ptr_array_remove_index(curves, 0);
    *latest = (Curve){g_array_ref(points), g_strdup(name), find_free_hue(curves)};
    g_ptr_array_add(curves, latest);
    gtk_widget_queue_draw(curve);
}

guint th_curve_count(GtkWidget *curve)
{
    return curves_of(curve)->len;
}

void th_curve_forget_earlier(GtkWidget *curve)
{
    g_ptr_array_remove_range(curves_of(curve), 0, MAX(curves_of(curve)->len, 1) - 1);
    gtk_widget_queue_draw(curve);
}
