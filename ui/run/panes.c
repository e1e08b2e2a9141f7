/* Arranging the views in tabs and panes. */
#include "run/panes.h"

#include "charts/charts.h"
#include "panels/widgets.h"
#include "views/views.h"

#include <glib/gi18n.h>

enum { GRAPH, NETWORK, DETAILS, CHART, N_PANES };
enum { BESIDE_GRAPH, ABOVE_CHART, BESIDE_NETWORK, N_DIVIDERS };

/* The share of its room that each divider leaves before it at first. */
static const double shares[N_DIVIDERS] = {0.3, 0.52, 0.42};

static const struct {
    int pane;
    const char *name, *title;
    GtkWidget *(*create)(ThWatch *watch);
} views[] = {
    {GRAPH, "live-graph", N_("Graph"), th_live_graph_new},
    {GRAPH, "calls", N_("Calls"), th_calls_view_new},
    {NETWORK, "network", N_("Network"), th_network_or_topology_new},
    {NETWORK, "arrays", N_("Arrays"), th_arrays_view_new},
    {NETWORK, "traffic", N_("Traffic"), th_traffic_matrix_new},
    {DETAILS, "results", N_("Results"), th_results_view_new},
    {DETAILS, "probes", N_("Probes"), th_probes_view_new},
    {DETAILS, "console", N_("Console"), th_console_view_new},
    {DETAILS, "analysis", N_("Why Not Faster"), th_analysis_view_new},
    {DETAILS, "comparison", N_("Compare"), th_comparison_view_new},
    {DETAILS, "arguments", N_("Arguments"), th_halts_view_new},
    {CHART, "space-time", N_("Space and Time"), th_space_time_new},
};

struct _ThPanes {
    AdwBin parent;
    GtkWidget *panes[N_PANES], *dividers[N_DIVIDERS], *tabs[G_N_ELEMENTS(views)];
    GtkWidget *expanded;
    bool is_divided;
};

G_DEFINE_FINAL_TYPE(ThPanes, th_panes, ADW_TYPE_BIN)

static GtkNotebook *find_tab(ThPanes *self, const char *view, int *place)
{
    size_t i = 0;

    while (!g_str_equal(views[i].name, view))
        i++;
    *place = gtk_notebook_page_num(GTK_NOTEBOOK(self->panes[views[i].pane]), self->tabs[i]);
    return GTK_NOTEBOOK(self->panes[views[i].pane]);
}

void th_panes_bring_forward(ThPanes *self, const char *view)
{
    int place;
    GtkNotebook *pane = find_tab(self, view, &place);

    gtk_notebook_set_current_page(pane, place);
}

bool th_panes_is_forward(ThPanes *self, const char *view)
{
    int place;
    GtkNotebook *pane = find_tab(self, view, &place);

    return gtk_notebook_get_current_page(pane) == place;
}

bool th_panes_is_expanded(ThPanes *self)
{
    return self->expanded != NULL;
}

static bool has_focus(GtkWidget *pane)
{
    GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(pane));
    return focus && (focus == pane || gtk_widget_is_ancestor(focus, pane));
}

static void expand(ThPanes *self, GtkWidget *pane)
{
    const char *label = pane ? _("Show All Panes") : _("Expand");

    self->expanded = pane;
    /* Left in a pane that is hidden, the focus would leave the page, and its keys with it. */
    if (pane && !has_focus(pane))
        gtk_widget_grab_focus(pane);
    for (int i = 0; i < N_DIVIDERS; i++)
        gtk_widget_set_visible(self->dividers[i], !pane || gtk_widget_is_ancestor(pane, self->dividers[i]));
    for (int i = 0; i < N_PANES; i++) {
        GtkWidget *button = gtk_widget_get_last_child(
            gtk_notebook_get_action_widget(GTK_NOTEBOOK(self->panes[i]), GTK_PACK_END));
        gtk_widget_set_visible(self->panes[i], !pane || pane == self->panes[i]);
        g_object_set(button, "icon-name", pane ? "view-restore-symbolic" : "view-fullscreen-symbolic",
                     "tooltip-text", label, NULL);
        th_set_accessible_label(button, label);
    }
}

void th_panes_toggle_expanded(ThPanes *self)
{
    GtkWidget *pane = self->panes[GRAPH];

    for (int i = 0; i < N_PANES; i++) {
        if (has_focus(self->panes[i]))
            pane = self->panes[i];
    }
    expand(self, self->expanded ? NULL : pane);
}

static void on_expand_clicked(GtkWidget *button, ThPanes *self)
{
    expand(self, self->expanded ? NULL : gtk_widget_get_ancestor(button, GTK_TYPE_NOTEBOOK));
}

/* Once they are placed, dividers keep their proportions by themselves. */
static void th_panes_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    ThPanes *self = TH_PANES(widget);
    double rooms[N_DIVIDERS] = {width, height, width * (1 - shares[BESIDE_GRAPH])};

    for (int i = 0; i < N_DIVIDERS && !self->is_divided; i++)
        gtk_paned_set_position(GTK_PANED(self->dividers[i]), (int)(rooms[i] * shares[i]));
    self->is_divided = true;
    gtk_widget_allocate(self->dividers[BESIDE_GRAPH], width, height, baseline, NULL);
}

static void th_panes_measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                             int *natural, int *minimum_baseline, int *natural_baseline)
{
    gtk_widget_measure(TH_PANES(widget)->dividers[BESIDE_GRAPH], orientation, for_size, minimum, natural,
                       NULL, NULL);
}

static void th_panes_class_init(ThPanesClass *class)
{
    GTK_WIDGET_CLASS(class)->measure = th_panes_measure;
    GTK_WIDGET_CLASS(class)->size_allocate = th_panes_size_allocate;
}

static GtkWidget *new_pane(ThPanes *self)
{
    GtkWidget *pane = g_object_new(GTK_TYPE_NOTEBOOK, "show-border", FALSE, "css-classes",
                                   (const char *[]){"pane", NULL}, NULL);
    GtkWidget *button = th_icon_button_new("view-fullscreen-symbolic", _("Expand"));
    GtkWidget *tools = th_box_of(GTK_ORIENTATION_HORIZONTAL, 0, th_export_button_new(pane), button, NULL);

    gtk_widget_add_css_class(tools, "pane-tools");
    gtk_widget_set_focus_on_click(button, FALSE);
    g_signal_connect(button, "clicked", G_CALLBACK(on_expand_clicked), self);
    gtk_notebook_set_action_widget(GTK_NOTEBOOK(pane), tools, GTK_PACK_END);
    return pane;
}

static GtkWidget *new_divider(GtkOrientation orientation, GtkWidget *start, GtkWidget *end)
{
    return g_object_new(GTK_TYPE_PANED, "orientation", orientation, "start-child", start, "end-child", end,
                        "shrink-start-child", FALSE, "shrink-end-child", FALSE, NULL);
}

static void th_panes_init(ThPanes *self)
{
    GtkWidget **panes = self->panes, **dividers = self->dividers;

    for (int i = 0; i < N_PANES; i++)
        panes[i] = new_pane(self);
    dividers[BESIDE_NETWORK] = new_divider(GTK_ORIENTATION_HORIZONTAL, panes[NETWORK], panes[DETAILS]);
    dividers[ABOVE_CHART] = new_divider(GTK_ORIENTATION_VERTICAL, dividers[BESIDE_NETWORK], panes[CHART]);
    dividers[BESIDE_GRAPH] = new_divider(GTK_ORIENTATION_HORIZONTAL, panes[GRAPH], dividers[ABOVE_CHART]);
    th_disarm_hidden_handles(dividers[BESIDE_GRAPH]);
    gtk_widget_set_layout_manager(GTK_WIDGET(self), NULL);
    adw_bin_set_child(ADW_BIN(self), dividers[BESIDE_GRAPH]);
}

GtkWidget *th_panes_new(ThWatch *watch)
{
    ThPanes *self = g_object_new(TH_TYPE_PANES, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        self->tabs[i] = g_object_new(ADW_TYPE_BIN, "name", views[i].name, "child", views[i].create(watch),
                                     "overflow", GTK_OVERFLOW_HIDDEN, NULL);
        /* A click on a tab would otherwise focus the view's first control, which would take Space. */
        gtk_widget_set_focusable(self->tabs[i], views[i].pane == DETAILS);
        th_set_accessible_label(self->tabs[i], _(views[i].title));
        GtkNotebook *pane = GTK_NOTEBOOK(self->panes[views[i].pane]);
        int place = gtk_notebook_append_page(pane, self->tabs[i], gtk_label_new(_(views[i].title)));
        gtk_notebook_set_scrollable(pane, place > 0);
    }
    return GTK_WIDGET(self);
}
