/* Gathering curves a point at a time, and drawing them. */
#include "lab/curves.h"

#include "charts/plot-axes.h"
#include "lab/sweep.h"
#include "network/models.h"

#include <glib/gi18n.h>

#define KEY_LINE 18
#define MODEL_STEPS 200
/* The axis of latency reaches this many times that of an idle network. */
#define TALLEST 5

typedef struct {
    ThExperiment experiment;
    char *name;
    GArray *points; /* Of ThSweepPoint. */
} Curve;

typedef struct {
    ThExperiment offered;
    GPtrArray *curves;
    guint n_complete;
    GCancellable *cancellable; /* While a point is being measured. */
    GtkWidget *picture, *compare, *progress, *cancel, *forget;
} Curves;

static const ThSweepPoint *point_at(const Curve *curve, guint number)
{
    return &g_array_index(curve->points, ThSweepPoint, number);
}

static ThPlotAxes fit_axes(const Curves *self, bool is_collective)
{
    ThPlotAxes axes = {{0, is_collective ? 1 : 0.1, is_collective}, {0, 1}};

    for (guint i = 0; i < self->curves->len; i++) {
        const Curve *curve = self->curves->pdata[i];
        for (guint j = 0; j < curve->points->len; j++) {
            axes.x.high = fmax(axes.x.high, point_at(curve, j)->x * 1.04);
            axes.y.high = fmax(axes.y.high, is_collective ? point_at(curve, j)->cycles * 1.05
                                                          : point_at(curve, 0)->cycles * TALLEST);
        }
    }
    return axes;
}

/* Unlike th_plot_axes_place(), it lets a curve run off the top. */
static ThSpot place(const ThPlotAxes *axes, double x, double y)
{
    return (ThSpot){th_plot_axes_place(axes, x, 0).x,
                    axes->frame.y + axes->frame.height * (1 - y / axes->y.high)};
}

static void draw_cross(const ThPen *pen, ThSpot spot, GdkRGBA colour)
{
    for (int side = -1; side <= 1; side += 2) {
        cairo_move_to(pen->cr, spot.x - 4, spot.y - 4 * side);
        cairo_line_to(pen->cr, spot.x + 4, spot.y + 4 * side);
    }
    th_pen_stroke(pen, colour, 2.5);
}

static void stroke_dashed(const ThPen *pen, GdkRGBA colour)
{
    cairo_set_dash(pen->cr, (double[]){5, 5}, 2, 0);
    th_pen_stroke(pen, colour, 1.2);
    cairo_set_dash(pen->cr, NULL, 0, 0);
}

static bool has_model(const ThExperiment *experiment)
{
    return !experiment->is_collective && experiment->traffic.pattern == TH_TRAFFIC_UNIFORM &&
           experiment->design.routing == TH_ROUTING_DIMENSION_ORDER &&
           !isnan(th_model_latency(&experiment->design, 0));
}

static void draw_curve(const ThPen *pen, const ThPlotAxes *axes, const Curve *curve, GdkRGBA colour)
{
    for (int i = 0; i <= MODEL_STEPS && has_model(&curve->experiment); i++) {
        double load = axes->x.high * i / MODEL_STEPS;
        ThSpot spot =
            place(axes, load, fmin(th_model_latency(&curve->experiment.design, load), 2 * axes->y.high));
        cairo_line_to(pen->cr, spot.x, spot.y);
    }
    stroke_dashed(pen, colour);
    for (guint i = 0; i < curve->points->len; i++) {
        const ThSweepPoint *point = point_at(curve, i);
        if (!isnan(point->cycles))
            cairo_line_to(pen->cr, place(axes, point->x, 0).x, place(axes, 0, point->cycles).y);
    }
    th_pen_stroke(pen, colour, 2);
    for (guint i = 0; i < curve->points->len; i++) {
        const ThSweepPoint *point = point_at(curve, i);
        if (isnan(point->cycles))
            draw_cross(pen, place(axes, point->x, axes->y.high * 0.97), colour);
        else
            th_pen_dot(pen, place(axes, point->x, point->cycles), 3, colour);
    }
}

/* Returns the start of its mark. */
static ThSpot add_key(const ThPen *pen, ThArea *area, const char *text)
{
    th_pen_write(pen, TH_FONT_SMALL, text, (ThArea){area->x + 28, area->y, area->width - 28, KEY_LINE}, 0,
                 pen->colors->text);
    area->y += KEY_LINE;
    area->height -= KEY_LINE;
    return (ThSpot){area->x, area->y - KEY_LINE / 2.0};
}

static void draw_keys(const Curves *self, const ThPen *pen, ThArea *area)
{
    bool shows_model = false, shows_deadlock = false;

    for (guint i = 0; i < self->curves->len; i++) {
        const Curve *curve = self->curves->pdata[i];
        ThSpot spot = add_key(pen, area, curve->name);
        th_pen_fill(pen, (ThArea){spot.x, spot.y - 1.5, 22, 3}, 0, th_hue(i));
        shows_model |= has_model(&curve->experiment);
        for (guint j = 0; j < curve->points->len; j++)
            shows_deadlock |= isnan(point_at(curve, j)->cycles);
    }
    if (shows_model) {
        ThSpot spot = add_key(pen, area, _("Agarwal’s model, which has buffers without limit"));
        cairo_move_to(pen->cr, spot.x, spot.y);
        cairo_rel_line_to(pen->cr, 22, 0);
        stroke_dashed(pen, pen->colors->dim);
    }
    if (shows_deadlock) {
        ThSpot spot = add_key(pen, area, _("Deadlock"));
        draw_cross(pen, (ThSpot){spot.x + 11, spot.y}, pen->colors->dim);
    }
}

static void draw(void *data, const ThPen *pen, ThArea area)
{
    const Curves *self = data;

    if (self->curves->len == 0) {
        th_pen_say(pen, _("Each measurement adds a curve, to compare with the others."), area);
        return;
    }
    bool is_collective = ((const Curve *)self->curves->pdata[0])->experiment.is_collective;
    ThPlotAxes axes = fit_axes(self, is_collective);
    draw_keys(self, pen, &area);
    th_pen_write(pen, TH_FONT_SMALL, is_collective ? _("Cycles") : _("Latency, in cycles"),
                 (ThArea){area.x, area.y + 8, area.width, TH_LINE}, 0, pen->colors->text);
    th_plot_axes_arrange(
        &axes, pen, (ThArea){area.x, area.y + 2.2 * TH_LINE, area.width - 8, area.height - 2.2 * TH_LINE});
    th_plot_axes_draw(&axes, pen, is_collective ? _("Destinations") : _("Load"));
    th_pen_clip(pen, axes.frame);
    for (guint i = 0; i < self->curves->len; i++)
        draw_curve(pen, &axes, self->curves->pdata[i], th_hue(i));
    cairo_restore(pen->cr);
}

static void on_measured(GObject *source, GAsyncResult *result, void *data);

static void go_on(Curves *self)
{
    const Curve *curve = self->n_complete < self->curves->len ? self->curves->pdata[self->n_complete] : NULL;

    if (curve && !self->cancellable) {
        self->cancellable = g_cancellable_new();
        th_sweep_start(&curve->experiment, (int)curve->points->len, self->cancellable, on_measured, self);
    }
    if (curve) {
        double share = curve->points->len > 0 ? point_at(curve, curve->points->len - 1)->progress : 0;
        gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(self->progress),
                                      (self->n_complete + share) / self->curves->len);
    }
    gtk_widget_set_child_visible(self->progress, curve != NULL);
    gtk_widget_set_visible(self->cancel, curve != NULL);
    gtk_widget_set_sensitive(self->forget, self->curves->len > 0);
    gtk_widget_queue_draw(self->picture);
}

static void on_measured(GObject *source, GAsyncResult *result, void *data)
{
    g_autofree ThSweepPoint *point = th_sweep_finish(result);
    Curves *self = data;

    if (!point)
        return;
    g_clear_object(&self->cancellable);
    g_array_append_vals(((Curve *)self->curves->pdata[self->n_complete])->points, point, 1);
    self->n_complete += point->progress >= 1;
    go_on(self);
}

static void keep_first(Curves *self, guint count)
{
    g_cancellable_cancel(self->cancellable);
    g_clear_object(&self->cancellable);
    g_ptr_array_set_size(self->curves, (int)count);
    self->n_complete = count;
}

static void cancel(Curves *self)
{
    keep_first(self, self->n_complete);
    go_on(self);
}

static void forget(Curves *self)
{
    keep_first(self, 0);
    go_on(self);
}

/* When the hues run out, or the axes would mean something else, the chart starts again. */
static void add_curve(Curves *self, const ThExperiment *experiment)
{
    g_autofree char *name = th_describe_experiment(experiment);

    for (guint i = 0; i < self->curves->len; i++) {
        if (g_str_equal(((const Curve *)self->curves->pdata[i])->name, name))
            return;
    }
    if (self->curves->len == TH_N_HUES ||
        (self->curves->len > 0 &&
         ((const Curve *)self->curves->pdata[0])->experiment.is_collective != experiment->is_collective))
        keep_first(self, 0);
    g_ptr_array_add(self->curves, g_memdup2(&(Curve){*experiment, g_steal_pointer(&name),
                                                     g_array_new(FALSE, FALSE, sizeof(ThSweepPoint))},
                                            sizeof(Curve)));
}

static void measure(Curves *self)
{
    add_curve(self, &self->offered);
    go_on(self);
}

/* The chain of multidestination sends would squash the others, and split north is only for the check. */
static void compare(Curves *self)
{
    ThExperiment experiment = self->offered;

    keep_first(self, 0);
    for (ThMulticast scheme = TH_MULTICAST_SEPARATE; experiment.is_collective && scheme < TH_N_MULTICASTS;
         scheme++) {
        experiment.collective.scheme = scheme;
        if (scheme != TH_MULTICAST_MULTIDESTINATION && th_experiment_check(&experiment, NULL))
            add_curve(self, &experiment);
    }
    experiment.design.forbidden = 0;
    for (ThRouting routing = 0; !experiment.is_collective && routing <= TH_ROUTING_UNRESTRICTED; routing++) {
        experiment.design.routing = routing;
        if (th_experiment_check(&experiment, NULL))
            add_curve(self, &experiment);
    }
    go_on(self);
}

void th_lab_curves_offer(GtkWidget *curves, const ThExperiment *experiment)
{
    Curves *self = g_object_get_data(G_OBJECT(curves), "curves");

    self->offered = *experiment;
    gtk_button_set_label(GTK_BUTTON(self->compare),
                         experiment->is_collective ? _("Compare the Schemes") : _("Compare the Routings"));
}

static void free_curve(void *data)
{
    Curve *curve = data;

    g_free(curve->name);
    g_array_unref(curve->points);
    g_free(curve);
}

static void free_curves(void *data)
{
    Curves *self = data;

    keep_first(self, 0);
    g_ptr_array_unref(self->curves);
    g_free(self);
}

static void stop_for_good(Curves *self)
{
    keep_first(self, self->n_complete);
}

static GtkWidget *on_click(GtkWidget *button, void (*clicked)(Curves *), Curves *self)
{
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(clicked), self);
    return button;
}

GtkWidget *th_lab_curves_new(void)
{
    Curves *self = g_new0(Curves, 1);

    self->curves = g_ptr_array_new_with_free_func(free_curve);
    self->picture = th_lab_picture_new("latency", _("The measured curves"), draw, self);
    self->compare = on_click(gtk_button_new(), compare, self);
    self->progress = g_object_new(GTK_TYPE_PROGRESS_BAR, "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, NULL);
    self->cancel = on_click(th_icon_button_new("process-stop-symbolic", _("Stop Measuring")), cancel, self);
    self->forget =
        on_click(th_icon_button_new("edit-clear-all-symbolic", _("Forget the Curves")), forget, self);
    g_signal_connect_swapped(self->picture, "unrealize", G_CALLBACK(stop_for_good), self);

    GtkWidget *bar =
        th_row_of(on_click(gtk_button_new_with_label(_("Measure")), measure, self), self->compare,
                  self->progress, self->cancel, self->forget, th_export_button_new(self->picture));
    GtkWidget *curves = th_box_of(GTK_ORIENTATION_VERTICAL, 10, bar, self->picture, NULL);
    g_object_set_data_full(G_OBJECT(curves), "curves", self, free_curves);
    go_on(self);
    return curves;
}
