/* Naming and checking an experiment, and the widget that its pictures are drawn in. */
#include "lab/experiment.h"

#include "panels/widgets.h"

#include <glib/gi18n.h>

/* More could not be made out on a screen. */
#define MOST_DRAWN_NODES 256

const char *th_routing_title(ThRouting routing)
{
    static const char *const titles[] = {
        N_("Dimension order"), N_("West first"),  N_("Negative first"), N_("Adaptive, with escape"),
        N_("Unrestricted"),    N_("Split north"), N_("Forbidden turns")};

    return _(titles[routing]);
}

const char *th_multicast_title(ThMulticast scheme)
{
    static const char *const titles[] = {
        N_("Along a tree"),        N_("Separate sends"),      N_("Multidestination"),    N_("Unicast tree"),
        N_("Single-channel tree"), N_("Double-channel tree"), N_("Dual path"),           N_("Multiple paths"),
        N_("Fixed path"),          N_("Base-routed worms"),   N_("Replicating switches")};

    return _(titles[scheme]);
}

const char *th_workload_title(int workload)
{
    static const char *const titles[] = {N_("Uniform"),       N_("Transpose"), N_("Bit complement"),
                                         N_("Tornado"),       N_("Hot spot"),  N_("Local"),
                                         N_("One multicast"), N_("Broadcast"), N_("All to all"),
                                         N_("Reduction"),     N_("Barrier")};

    return _(titles[workload]);
}

bool th_experiment_check(const ThExperiment *experiment, GError **error)
{
    const ThNetworkDesign *design = &experiment->design;

    if (design->topology.n_nodes > MOST_DRAWN_NODES)
        return th_refuse(error, _("at most %d nodes can be drawn; 'thence network' takes more"),
                         MOST_DRAWN_NODES);
    return th_network_design_check(design, error) &&
           (experiment->is_collective ? th_collective_check(&experiment->collective, design, error)
                                      : th_traffic_check(&experiment->traffic, &design->topology, error));
}

static void name_forbidden_turns(GString *text, unsigned turns)
{
    for (int turn = 0; turn < TH_N_DIRECTIONS * TH_N_DIRECTIONS; turn++) {
        if (turns >> turn & 1)
            g_string_append_printf(text, " %c%c", TH_DIRECTION_LETTERS[turn / TH_N_DIRECTIONS],
                                   TH_DIRECTION_LETTERS[turn % TH_N_DIRECTIONS]);
    }
}

char *th_describe_experiment(const ThExperiment *experiment)
{
    const ThNetworkDesign *design = &experiment->design;
    const ThTopology *topology = &design->topology;
    GString *text = g_string_new(experiment->is_collective ? th_multicast_title(experiment->collective.scheme)
                                                           : th_routing_title(design->routing));

    name_forbidden_turns(text, design->forbidden);
    if (experiment->is_collective && design->routing != TH_ROUTING_DIMENSION_ORDER)
        g_string_append_printf(text, "; %s", th_routing_title(design->routing));
    g_string_append_printf(text, "; %s; %s %d",
                           th_workload_title(experiment->is_collective
                                                 ? TH_N_PATTERNS + (int)experiment->collective.kind
                                                 : (int)experiment->traffic.pattern),
                           th_network_shape_names[topology->shape], topology->radix);
    g_string_append_printf(text, topology->dimensions == 2 ? " × %d; " : "^%d; ",
                           topology->dimensions == 2 ? topology->radix : topology->dimensions);
    g_string_append_printf(text, _("%s; channels %d, buffer %d, packet %d"),
                           th_switching_names[design->switching], design->channels, design->buffer,
                           design->packet);
    return g_string_free(text, FALSE);
}

typedef struct {
    ThLabDrawing *draw;
    void *data;
    ThTexts *texts;
} Picture;

static void draw_picture(GtkDrawingArea *widget, cairo_t *cr, int width, int height, void *data)
{
    const Picture *picture = data;
    double scale = th_get_text_scale(GTK_WIDGET(widget));
    ThPen pen = {cr, th_run_colors(adw_style_manager_get_dark(adw_style_manager_get_default())),
                 picture->texts, scale * gtk_widget_get_scale_factor(GTK_WIDGET(widget))};

    cairo_scale(cr, scale, scale);
    picture->draw(picture->data, &pen, (ThArea){0, 0, width / scale, height / scale});
    th_texts_sweep(picture->texts);
}

static void free_picture(void *picture)
{
    th_texts_free(((Picture *)picture)->texts);
    g_free(picture);
}

GtkWidget *th_lab_picture_new(const char *name, const char *label, ThLabDrawing *draw, void *data)
{
    GtkWidget *widget = g_object_new(GTK_TYPE_DRAWING_AREA, "hexpand", TRUE, "vexpand", TRUE, "name", name,
                                     "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);

    th_set_accessible_label(widget, label);
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(widget), draw_picture,
                                   g_memdup2(&(Picture){draw, data, th_texts_new()}, sizeof(Picture)),
                                   free_picture);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(gtk_widget_queue_draw), widget, G_CONNECT_SWAPPED);
    return widget;
}
