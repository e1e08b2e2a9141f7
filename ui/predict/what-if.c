/* Turning the page's settings into a prediction, and showing its result. */
#include "predict/what-if.h"

#include "lab/experiment.h"
#include "lab/lab.h"
#include "predict/curve.h"
#include "predict/scenario.h"
#include "views/parts.h"
#include "window.h"

#include <glib/gi18n.h>

#define USUAL_HOSTS 64
#define USUAL_PRESET 2
/* More hosts are not worth asking for once the speed-up is this near the best. */
#define NEARLY 0.9

typedef struct {
    ThRunPage *run;
    GtkWidget *page, *notice, *curve, *headline, *advice, *spinner, *watch, *forget;
    GtkWidget *hosts, *slots, *speeds, *network, *topology, *dimensions, *switching, *routing, *multicast,
        *detail;
    ThForecast *forecast, *watched_forecast;
    char *run_path;      /* The trace of the last run that was predicted from, */
    int run_number;      /* and how many there have been. */
    char *speeds_shown;  /* As they were for the latest curve. */
    ThWorkDir *work_dir; /* Has the trace that the second is writing. */
} WhatIf;

static guint chosen(GtkWidget *list)
{
    return gtk_drop_down_get_selected(GTK_DROP_DOWN(list));
}

static int number_in(GtkWidget *field)
{
    return gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(field));
}

/* It follows the presets in the list. */
static bool uses_pool(const WhatIf *self)
{
    return !th_presets[chosen(self->network)].name;
}

/* The first in the list leaves it to the network. */
static ThShapeOfNetwork chosen_shape(const WhatIf *self)
{
    return uses_pool(self) || chosen(self->topology) == 0
               ? th_presets[chosen(self->network)].shape
               : (ThShapeOfNetwork)(TH_NETWORK_MESH + chosen(self->topology) - 1);
}

static void add_number(GStrvBuilder *arguments, const char *option, GtkWidget *field)
{
    g_autofree char *number = g_strdup_printf("%d", number_in(field));

    if (gtk_widget_is_sensitive(field))
        g_strv_builder_add_many(arguments, option, number, NULL);
}

static ThForecast *ask(WhatIf *self, const char *hosts, const char *trace, ThForecastEnded *ended)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    ThProject *project = self->run->project;
    g_autoptr(GError) error = NULL;

    g_strv_builder_add_many(arguments, "predict", th_run_page_last_success(self->run)->path, "--json",
                            "--hosts", hosts, "--multicast", th_multicast_names[chosen(self->multicast)],
                            NULL);
    add_number(arguments, "--slots", self->slots);
    add_number(arguments, "--dimensions", self->dimensions);
    if (uses_pool(self))
        g_strv_builder_add_many(arguments, "--pool", project->pool->path, NULL);
    else
        g_strv_builder_add_many(arguments, "--network", th_presets[chosen(self->network)].name, "--topology",
                                th_network_shape_names[chosen_shape(self)], "--speeds",
                                gtk_editable_get_text(GTK_EDITABLE(self->speeds)), NULL);
    if (gtk_widget_is_sensitive(self->switching))
        g_strv_builder_add_many(arguments, "--switching", th_switching_names[chosen(self->switching)],
                                "--routing", th_routing_names[chosen(self->routing)],
                                chosen(self->detail) > 0 ? "--flits" : NULL, NULL);
    if (trace)
        g_strv_builder_add_many(arguments, "--trace", trace, NULL);

    ThForecast *forecast = !uses_pool(self) || th_project_save_pool(project, &error)
                               ? th_forecast_start(project, arguments, ended, self, &error)
                               : NULL;
    if (!forecast)
        ended(self, NULL, error->message);
    return forecast;
}

static void show_activity(const WhatIf *self)
{
    gtk_spinner_set_spinning(GTK_SPINNER(self->spinner), self->forecast || self->watched_forecast);
    gtk_widget_set_sensitive(self->watch, !self->forecast && !self->watched_forecast &&
                                              gtk_widget_get_child_visible(self->curve));
    gtk_widget_set_visible(self->forget, th_curve_count(self->curve) > 1);
}

static void advise(const WhatIf *self, const ThCurvePoint *points, guint count)
{
    const ThCurvePoint *last = &points[count - 1], *best = points, *enough = points;
    g_autofree char *time = th_format_time(th_duration(last->seconds));

    for (const ThCurvePoint *point = points; point <= last; point++)
        best = point->speedup > best->speedup ? point : best;
    while (enough->speedup < NEARLY * best->speedup)
        enough++;
    th_label_printf(self->headline,
                    ngettext("On %d host it would take %s: a speed-up of %.2f",
                             "On %d hosts it would take %s: a speed-up of %.2f", (unsigned long)last->hosts),
                    last->hosts, time, last->speedup);
    if (2 * enough->hosts > last->hosts)
        gtk_label_set_text(GTK_LABEL(self->advice), _("More hosts may still help."));
    else
        th_label_printf(
            self->advice,
            ngettext(
                "%d host gives nine tenths of the best speed-up here, so more are hardly worth asking for.",
                "%d hosts give nine tenths of the best speed-up here, so more are hardly worth asking for.",
                (unsigned long)enough->hosts),
            enough->hosts);
}

static const char *chosen_title(GtkWidget *list)
{
    return gtk_string_object_get_string(gtk_drop_down_get_selected_item(GTK_DROP_DOWN(list)));
}

/* By its network, and whatever else is not as it is at first. */
static char *name_curve(const WhatIf *self)
{
    GtkWidget *const lists[] = {self->topology, self->switching, self->routing, self->multicast,
                                self->detail};
    const char *speeds = gtk_editable_get_text(GTK_EDITABLE(self->speeds));
    GString *name = g_string_new(chosen_title(self->network));

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (gtk_widget_is_sensitive(lists[i]) && gtk_widget_is_visible(lists[i]) && chosen(lists[i]) > 0)
            g_string_append_printf(name, ", %s", chosen_title(lists[i]));
    }
    if (gtk_widget_is_sensitive(self->dimensions))
        g_string_append_printf(name, ", %d-D", number_in(self->dimensions));
    if (gtk_widget_is_sensitive(self->slots) && number_in(self->slots) > 1)
        g_string_append_printf(name, _(", %d slots"), number_in(self->slots));
    if (gtk_widget_is_sensitive(self->speeds) && speeds[0])
        g_string_append_printf(name, _(", speeds %s"), speeds);
    if (self->run_number > 1)
        g_string_append_printf(name, _(", run %d"), self->run_number);
    return g_string_free(name, FALSE);
}

/* Each key that is typed among the speeds would otherwise leave a curve. */
static void add_curve(WhatIf *self, GArray *points)
{
    g_autofree char *name = name_curve(self);
    g_autofree char *former_speeds = self->speeds_shown;

    self->speeds_shown = g_strdup(gtk_editable_get_text(GTK_EDITABLE(self->speeds)));
    th_curve_show(self->curve, points, name,
                  former_speeds && former_speeds[0] && !g_str_equal(former_speeds, self->speeds_shown));
}

static void forget_earlier(WhatIf *self)
{
    th_curve_forget_earlier(self->curve);
    show_activity(self);
}

static void on_predicted(void *data, GArray *points, const char *trouble)
{
    WhatIf *self = data;
    bool has_curve = points && g_array_index(points, ThCurvePoint, 0).speedup > 0;

    gtk_widget_set_child_visible(self->curve, has_curve);
    if (has_curve) {
        add_curve(self, points);
        advise(self, (ThCurvePoint *)(void *)points->data, points->len);
    } else {
        gtk_label_set_text(GTK_LABEL(self->headline), _("No Prediction"));
        gtk_label_set_text(GTK_LABEL(self->advice), trouble ? trouble : _("The run made no calls."));
    }
    g_clear_pointer(&self->forecast, th_forecast_free);
    show_activity(self);
}

static void stop(WhatIf *self)
{
    g_clear_pointer(&self->forecast, th_forecast_free);
    g_clear_pointer(&self->watched_forecast, th_forecast_free);
    g_clear_pointer(&self->work_dir, th_work_dir_remove);
}

static void update(WhatIf *self)
{
    const ThFollower *run = th_run_page_last_success(self->run);
    bool can_predict = run && !run->trace->prediction;
    g_autoptr(GString) hosts = g_string_new(NULL);

    stop(self);
    if (run && g_strcmp0(run->path, self->run_path) != 0) {
        g_free(self->run_path);
        self->run_path = g_strdup(run->path);
        self->run_number++;
    }
    th_show_notice(self->notice, can_predict ? NULL : _("Nothing to Predict From"),
                   _("A prediction replays the calls of a real run that has succeeded. For true times, run "
                     "with no more slots than cores."));
    for (int count = 1; count < number_in(self->hosts); count *= 2)
        g_string_append_printf(hosts, "%d,", count);
    g_string_append_printf(hosts, "%d", number_in(self->hosts));
    self->forecast = can_predict ? ask(self, hosts->str, NULL, on_predicted) : NULL;
    show_activity(self);
}

static void renew(GtkWidget *page)
{
    WhatIf *self = g_object_get_data(G_OBJECT(page), "what-if");
    ThShapeOfNetwork shape = chosen_shape(self);

    gtk_widget_set_sensitive(gtk_widget_get_parent(self->slots), !uses_pool(self));
    gtk_widget_set_sensitive(gtk_widget_get_parent(self->speeds), !uses_pool(self));
    gtk_widget_set_sensitive(gtk_widget_get_parent(self->topology), !uses_pool(self));
    gtk_widget_set_sensitive(gtk_widget_get_parent(self->dimensions),
                             shape >= TH_NETWORK_MESH && shape != TH_NETWORK_HYPERCUBE);
    gtk_widget_set_visible(gtk_widget_get_parent(self->routing), shape >= TH_NETWORK_MESH);
    gtk_widget_set_visible(gtk_widget_get_parent(self->detail), shape >= TH_NETWORK_MESH);
    gtk_widget_set_sensitive(gtk_widget_get_parent(self->switching), shape >= TH_NETWORK_MESH);
    if (gtk_widget_get_mapped(page))
        update(self);
}

static void on_watch_changed(GtkWidget *page, guint changes)
{
    if (changes & (TH_WATCH_TRACE | TH_WATCH_ANALYSIS))
        renew(page);
}

static char *trace_path(const WhatIf *self)
{
    g_autofree char *name =
        th_name_like(th_run_page_last_success(self->run)->trace->program_path, "predicted.trace");
    return g_build_filename(self->work_dir->path, name, NULL);
}

/* The trace lasts as long as its window. */
static void on_traced(void *data, GArray *points, const char *trouble)
{
    WhatIf *self = data;

    if (points && th_run_page_last_success(self->run)) {
        g_autofree char *path = trace_path(self);
        ThWindow *window = th_window_show_trace(TH_WINDOW(gtk_widget_get_root(self->page)), path);
        adw_window_title_set_subtitle(window->title, _("Prediction"));
        gtk_widget_set_visible(GTK_WIDGET(window->switcher), FALSE);
        g_object_set_data_full(G_OBJECT(window), "work-dir", g_steal_pointer(&self->work_dir),
                               (GDestroyNotify)th_work_dir_remove);
    } else if (trouble) {
        th_show_message(self->page, _("No Prediction"), trouble);
    }
    stop(self);
    show_activity(self);
}

static void predict_with_trace(WhatIf *self)
{
    g_autoptr(GError) error = NULL;

    if (!th_run_page_last_success(self->run))
        return;
    if (!(self->work_dir = th_work_dir_new(&error))) {
        th_show_error(self->page, _("No Prediction"), error);
        return;
    }
    g_autofree char *path = trace_path(self);
    g_autofree char *hosts = g_strdup_printf("%d", number_in(self->hosts));
    self->watched_forecast = ask(self, hosts, path, on_traced);
    show_activity(self);
}

static GtkWidget *add_field(const WhatIf *self, GtkWidget *form, const char *name, const char *label,
                            GtkWidget *field)
{
    gtk_widget_set_name(field, name);
    th_set_accessible_label(field, label);
    gtk_box_append(GTK_BOX(form), th_column_of(th_label_new(label, "caption-heading"), field));
    g_signal_connect_object(field,
                            GTK_IS_DROP_DOWN(field)     ? "notify::selected"
                            : GTK_IS_SPIN_BUTTON(field) ? "value-changed"
                                                        : "changed",
                            G_CALLBACK(renew), self->page, G_CONNECT_SWAPPED);
    return field;
}

static GtkWidget *new_number(int value, int most)
{
    GtkWidget *field = gtk_spin_button_new_with_range(1, most, 1);

    gtk_spin_button_set_value(GTK_SPIN_BUTTON(field), value);
    return field;
}

static GtkWidget *new_network_list(const WhatIf *self)
{
    GtkStringList *titles = gtk_string_list_new(NULL);

    for (const ThPreset *preset = th_presets; preset->name; preset++)
        gtk_string_list_append(titles, _(preset->title));
    if (self->run->project)
        gtk_string_list_append(titles, _("The pool, as probed"));
    GtkWidget *list = gtk_drop_down_new(G_LIST_MODEL(titles), NULL);
    gtk_drop_down_set_selected(GTK_DROP_DOWN(list), USUAL_PRESET);
    return list;
}

#define LIST(...) gtk_drop_down_new_from_strings((const char *[]){__VA_ARGS__, NULL})

static GtkWidget *new_form(WhatIf *self)
{
    GtkWidget *form = gtk_box_new(GTK_ORIENTATION_VERTICAL, 12);
    GtkStringList *routings = gtk_string_list_new(NULL), *schemes = gtk_string_list_new(NULL);

    for (ThRouting routing = 0; routing <= TH_ROUTING_ADAPTIVE; routing++)
        gtk_string_list_append(routings, th_routing_title(routing));
    for (ThMulticast scheme = 0; scheme < TH_N_MULTICASTS; scheme++)
        gtk_string_list_append(schemes, th_multicast_title(scheme));

    self->hosts = add_field(self, form, "hosts", _("Hosts"), new_number(USUAL_HOSTS, TH_MAX_PREDICTED_HOSTS));
    self->slots = add_field(self, form, "slots", _("Slots of Each"), new_number(1, TH_MAX_SLOTS));
    self->speeds =
        add_field(self, form, "speeds", _("Speeds, in Turn"),
                  g_object_new(GTK_TYPE_ENTRY, "placeholder-text", _("1, or a list such as 1, 0.5"), NULL));
    self->network = add_field(self, form, "network", _("Network"), new_network_list(self));
    self->topology =
        add_field(self, form, "topology", _("Topology"),
                  LIST(_("The network’s own"), _("Mesh"), _("Torus"), _("Hypercube"), _("Fat tree")));
    self->dimensions = add_field(self, form, "dimensions", _("Dimensions"), new_number(2, TH_MAX_DIMENSIONS));
    self->switching = add_field(self, form, "switching", _("Switching"),
                                LIST(_("Wormhole"), _("Cut-through"), _("Store and forward")));
    self->routing =
        add_field(self, form, "routing", _("Routing"), gtk_drop_down_new(G_LIST_MODEL(routings), NULL));
    self->multicast =
        add_field(self, form, "multicast", _("Multicast"), gtk_drop_down_new(G_LIST_MODEL(schemes), NULL));
    self->detail = add_field(self, form, "detail", _("Model"), LIST(_("Whole messages"), _("Each flit")));
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", th_padded(form, 12), "hscrollbar-policy",
                        GTK_POLICY_NEVER, "width-request", 260, "hexpand", FALSE, NULL);
}

static GtkWidget *new_outcome(WhatIf *self)
{
    self->headline = th_paragraph_new(NULL, "title-3");
    self->advice = th_paragraph_new(NULL, "dim-label");
    self->spinner = gtk_spinner_new();
    self->curve = th_curve_new(self->run->watch);
    self->forget = th_icon_button_new("edit-clear-all-symbolic", _("Forget the Earlier Curves"));
    gtk_widget_set_valign(self->forget, GTK_ALIGN_CENTER);
    g_signal_connect_swapped(self->forget, "clicked", G_CALLBACK(forget_earlier), self);
    self->watch = g_object_new(GTK_TYPE_BUTTON, "label", _("Watch the Predicted Run"), "valign",
                               GTK_ALIGN_CENTER, NULL);
    g_signal_connect_swapped(self->watch, "clicked", G_CALLBACK(predict_with_trace), self);
    return th_padded(th_box_of(GTK_ORIENTATION_VERTICAL, 18,
                               th_row_of(th_column_of(self->headline, self->advice), self->spinner,
                                         self->forget, th_export_button_new(self->curve), self->watch),
                               self->curve, NULL),
                     18);
}

static void free_what_if(void *data)
{
    WhatIf *self = data;

    g_free(self->run_path);
    g_free(self->speeds_shown);
    g_free(self);
}

GtkWidget *th_what_if_new(ThRunPage *run)
{
    WhatIf *self = g_new0(WhatIf, 1);

    self->run = run;
    self->page = adw_bin_new();
    g_object_set_data_full(G_OBJECT(self->page), "what-if", self, free_what_if);
    self->notice = th_notice_stack_new("what-if", th_box_of(GTK_ORIENTATION_HORIZONTAL, 0, new_form(self),
                                                            gtk_separator_new(GTK_ORIENTATION_VERTICAL),
                                                            new_outcome(self), NULL));
    adw_bin_set_child(ADW_BIN(self->page), self->notice);
    g_signal_connect(self->page, "map", G_CALLBACK(renew), NULL);
    g_signal_connect_swapped(self->page, "unmap", G_CALLBACK(stop), self);
    g_signal_connect_object(run->watch, "changed", G_CALLBACK(on_watch_changed), self->page,
                            G_CONNECT_SWAPPED);

    GtkStack *subjects = g_object_new(GTK_TYPE_STACK, "vexpand", TRUE, "hhomogeneous", FALSE, NULL);
    gtk_stack_add_titled(subjects, self->page, "program", _("Your Program"));
    gtk_stack_add_titled(subjects, th_lab_new(), "laboratory", _("Network Laboratory"));
    return th_box_of(
        GTK_ORIENTATION_VERTICAL, 0,
        th_padded(g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", subjects, "halign", GTK_ALIGN_CENTER, NULL),
                  4),
        gtk_separator_new(GTK_ORIENTATION_HORIZONTAL), subjects, NULL);
}
