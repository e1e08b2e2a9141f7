/* The map of arrays and the probes, each under its controls; and the graph of calls. */
#include "views/data-charts.h"

#include <glib/gi18n.h>

typedef struct {
    ThArrayMap *map;
    GtkWidget *choice;
    guint n_variables_seen;
    char *chosen_name; /* It is chosen again in the next run. */
    bool is_filling;
} ArraysView;

static void on_array_chosen(ArraysView *self)
{
    GtkDropDown *choice = GTK_DROP_DOWN(self->choice);

    if (self->is_filling)
        return;
    g_free(self->chosen_name);
    self->chosen_name = gtk_drop_down_get_selected(choice) > 0
                            ? g_strdup(gtk_string_object_get_string(gtk_drop_down_get_selected_item(choice)))
                            : NULL;
    th_array_map_choose(self->map, self->chosen_name);
}

static void list_arrays(void *view, ThWatchChange changes)
{
    ArraysView *self = view;
    const ThTrace *trace = TH_CHART(self->map)->watch->trace;
    GListModel *listed = gtk_drop_down_get_model(GTK_DROP_DOWN(self->choice));
    bool is_new = changes & TH_WATCH_TRACE;
    guint place = 0;

    if (!is_new && (!trace || trace->variables->len == self->n_variables_seen))
        return;
    g_autoptr(GPtrArray) names = is_new ? g_ptr_array_new() : th_list_array_names(trace);
    self->n_variables_seen = is_new ? 0 : trace->variables->len;
    if (listed && g_list_model_get_n_items(listed) == names->len + 1)
        return;

    bool is_found =
        self->chosen_name && g_ptr_array_find_with_equal_func(names, self->chosen_name, g_str_equal, &place);
    g_ptr_array_insert(names, 0, _("Largest Arrays"));
    g_ptr_array_add(names, NULL);
    g_autoptr(GtkStringList) model = gtk_string_list_new((const char **)names->pdata);
    self->is_filling = true;
    gtk_drop_down_set_model(GTK_DROP_DOWN(self->choice), G_LIST_MODEL(model));
    gtk_drop_down_set_selected(GTK_DROP_DOWN(self->choice), is_found ? place + 1 : 0);
    self->is_filling = false;
    gtk_widget_set_visible(gtk_widget_get_parent(self->choice), names->len > 3);
    th_array_map_choose(self->map, is_found ? self->chosen_name : NULL);
}

static void free_arrays_view(void *view)
{
    g_free(((ArraysView *)view)->chosen_name);
    g_free(view);
}

GtkWidget *th_arrays_view_new(ThWatch *watch)
{
    ArraysView *self = g_new0(ArraysView, 1);

    self->map = th_chart_new(th_array_map_get_type(), watch);
    self->choice = th_drop_down_new("array", _("Array"), G_CALLBACK(on_array_chosen), self);
    GtkWidget *view = th_box_of(GTK_ORIENTATION_VERTICAL, 0, th_toolbar_of(th_row_of(self->choice)),
                                th_chart_view_new(self->map, "array-map", _("Map of the arrays")), NULL);
    th_follow_watch(view, watch, list_arrays, self, free_arrays_view);
    return view;
}

typedef struct {
    ThWatch *watch;
    GtkWidget *bar, *again;
} ProbesView;

static gboolean lacks_samples(void *name, void *value, void *trace)
{
    const ThTraceProbe *probe = th_trace_find_probe(trace, name);
    return !probe || probe->samples->len == 0;
}

static void show_probe_controls(void *view, ThWatchChange changes)
{
    ProbesView *self = view;
    const ThWatch *watch = self->watch;

    gtk_widget_set_visible(self->bar, g_hash_table_size(watch->probes) > 0);
    gtk_widget_set_visible(self->again, watch->can_break && watch->trace &&
                                            g_hash_table_find(watch->probes, lacks_samples, watch->trace));
}

static void on_log_toggled(GtkToggleButton *button, ThWatch *watch)
{
    watch->probes_are_logarithmic = gtk_toggle_button_get_active(button);
    th_watch_notify(watch, TH_WATCH_PROBES);
}

GtkWidget *th_probes_view_new(ThWatch *watch)
{
    ProbesView *self = g_new0(ProbesView, 1);
    GtkWidget *logarithmic = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", _("Log"), "tooltip-text",
                                          _("Logarithmic Scale"), "focus-on-click", FALSE, "css-classes",
                                          (const char *[]){"switch-button", "text-button", NULL}, NULL);

    self->watch = watch;
    self->again =
        g_object_new(GTK_TYPE_BUTTON, "label", _("Run Again to Record"), "action-name", "run.again", NULL);
    self->bar = th_toolbar_of(th_row_of(logarithmic, self->again));
    g_signal_connect_object(logarithmic, "toggled", G_CALLBACK(on_log_toggled), watch, 0);
    GtkWidget *view = th_box_of(
        GTK_ORIENTATION_VERTICAL, 0, self->bar,
        th_chart_view_new(th_chart_new(th_probe_chart_get_type(), watch), "probe-chart", _("Probes")), NULL);
    th_follow_watch(view, watch, show_probe_controls, self, g_free);
    return view;
}

GtkWidget *th_calls_view_new(ThWatch *watch)
{
    return th_zoomable_view_new(th_chart_new(th_call_chart_get_type(), watch), "call-chart",
                                _("Graph of the calls"));
}
