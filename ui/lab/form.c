/* The laboratory's fields, and its eight buttons for turns. */
#include "lab/form.h"

#include <glib/gi18n.h>

#define N_TURNS 8
#define MOST_DRAWN_FLITS 64
#define ROUTER_DELAY 4

/* The corners of the two rings, as they lie in rows on the screen: clockwise, and then anticlockwise. */
static const ThDirection turns[N_TURNS][2] = {
    {TH_NORTH, TH_EAST}, {TH_EAST, TH_SOUTH}, {TH_WEST, TH_NORTH}, {TH_SOUTH, TH_WEST},
    {TH_WEST, TH_SOUTH}, {TH_NORTH, TH_WEST}, {TH_SOUTH, TH_EAST}, {TH_EAST, TH_NORTH},
};

typedef struct {
    GCallback changed;
    GtkWidget *owner;
    GtkWidget *topology, *radix, *dimensions, *routing, *rings, *turns[N_TURNS], *channels, *buffer, *packet,
        *switching;
    GtkWidget *workload, *load, *multicast, *destinations;
} Form;

static int chosen(GtkWidget *list)
{
    return (int)gtk_drop_down_get_selected(GTK_DROP_DOWN(list));
}

static int number_in(GtkWidget *field)
{
    return gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(field));
}

static void show_field(GtkWidget *field, bool is_shown)
{
    gtk_widget_set_visible(gtk_widget_get_parent(field), is_shown);
}

ThExperiment th_lab_form_read(GtkWidget *form)
{
    const Form *self = g_object_get_data(G_OBJECT(form), "form");
    ThShapeOfNetwork shape = (ThShapeOfNetwork)(TH_NETWORK_MESH + chosen(self->topology));
    int dimensions = number_in(self->dimensions), workload = chosen(self->workload);
    int n_nodes =
        (int)fmin(pow(shape == TH_NETWORK_HYPERCUBE ? 2 : number_in(self->radix), dimensions), TH_MOST_NODES);
    ThExperiment experiment = {
        {th_topology_of(shape, n_nodes, dimensions), (ThRouting)chosen(self->routing), 0,
         (ThSwitching)chosen(self->switching), number_in(self->channels), number_in(self->buffer),
         number_in(self->packet), ROUTER_DELAY},
        workload >= TH_N_PATTERNS,
        {(ThTrafficPattern)(workload % TH_N_PATTERNS), TH_USUAL_LOCALITY,
         gtk_spin_button_get_value(GTK_SPIN_BUTTON(self->load)), .seed = 1},
        {(ThCollectiveKind)(workload % TH_N_PATTERNS),
         (ThMulticast)(TH_MULTICAST_SEPARATE + chosen(self->multicast)), n_nodes - 1,
         TH_USUAL_OVERHEAD_CYCLES},
    };
    bool has_destinations = experiment.is_collective && experiment.collective.kind != TH_COLLECTIVE_BROADCAST;

    if (has_destinations)
        experiment.collective.n_destinations = MIN(number_in(self->destinations), n_nodes - 1);
    for (int i = 0; i < N_TURNS && experiment.design.routing == TH_ROUTING_BY_TURNS; i++)
        experiment.design.forbidden |= gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->turns[i]))
                                           ? th_turn((int)turns[i][0], (int)turns[i][1])
                                           : 0;
    gtk_widget_set_sensitive(gtk_widget_get_parent(self->radix), shape != TH_NETWORK_HYPERCUBE);
    gtk_widget_set_visible(self->rings, experiment.design.routing == TH_ROUTING_BY_TURNS);
    show_field(self->load, !experiment.is_collective);
    show_field(self->multicast, experiment.is_collective);
    show_field(self->destinations, has_destinations);
    return experiment;
}

static GtkWidget *titled(const Form *self, GtkWidget **place, const char *name, const char *label,
                         GtkWidget *field)
{
    *place = field;
    gtk_widget_set_name(field, name);
    gtk_widget_set_hexpand(field, TRUE);
    th_set_accessible_label(field, label);
    g_signal_connect_object(field, GTK_IS_DROP_DOWN(field) ? "notify::selected" : "value-changed",
                            self->changed, self->owner, G_CONNECT_SWAPPED);
    return th_column_of(th_label_new(label, "caption-heading"), field);
}

static GtkWidget *new_number(double value, double least, double most, double step)
{
    GtkWidget *field = gtk_spin_button_new_with_range(least, most, step);

    gtk_spin_button_set_value(GTK_SPIN_BUTTON(field), value);
    gtk_editable_set_width_chars(GTK_EDITABLE(field), step < 1 ? 4 : 2);
    return field;
}

static ThSpot heading(ThDirection direction)
{
    return (ThSpot){(direction == TH_EAST) - (direction == TH_WEST),
                    (direction == TH_SOUTH) - (direction == TH_NORTH)};
}

static void draw_turn(void *button, const ThPen *pen, ThArea area)
{
    const ThDirection *turn = g_object_get_data(button, "turn");
    bool is_forbidden = gtk_toggle_button_get_active(button);
    GdkRGBA colour = is_forbidden ? pen->colors->error : pen->colors->text;
    ThSpot centre = th_area_centre(area), in = heading(turn[0]), out = heading(turn[1]);
    double reach = area.height * 0.35;
    ThSpot corner = {centre.x + (in.x - out.x) * reach * 0.8, centre.y + (in.y - out.y) * reach * 0.8};

    cairo_move_to(pen->cr, corner.x - 1.8 * reach * in.x, corner.y - 1.8 * reach * in.y);
    cairo_line_to(pen->cr, corner.x, corner.y);
    cairo_line_to(pen->cr, corner.x + 1.4 * reach * out.x, corner.y + 1.4 * reach * out.y);
    cairo_set_dash(pen->cr, (double[]){2, 4}, is_forbidden ? 2 : 0, 0);
    th_pen_stroke(pen, colour, 2);
    th_pen_arrowhead(pen, corner, (ThSpot){corner.x + 2 * reach * out.x, corner.y + 2 * reach * out.y}, 7,
                     colour);
}

static GtkWidget *new_ring(Form *self, int first)
{
    static const char *const tips[N_TURNS] = {
        N_("Forbid North to East"), N_("Forbid East to South"), N_("Forbid West to North"),
        N_("Forbid South to West"), N_("Forbid West to South"), N_("Forbid North to West"),
        N_("Forbid South to East"), N_("Forbid East to North"),
    };
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 2, "column-spacing", 2, NULL);

    for (int i = first; i < first + N_TURNS / 2; i++) {
        GtkWidget *button = self->turns[i] =
            g_object_new(GTK_TYPE_TOGGLE_BUTTON, "tooltip-text", _(tips[i]), "vexpand", FALSE, NULL);
        GtkWidget *picture = th_lab_picture_new("turn", _(tips[i]), draw_turn, button);
        gtk_widget_set_size_request(picture, 28, 28);
        gtk_button_set_child(GTK_BUTTON(button), picture);
        g_object_set_data(G_OBJECT(button), "turn", (void *)turns[i]);
        g_signal_connect_swapped(button, "toggled", G_CALLBACK(gtk_widget_queue_draw), picture);
        g_signal_connect_object(button, "toggled", self->changed, self->owner, G_CONNECT_SWAPPED);
        gtk_grid_attach(grid, button, i % 2, i / 2 % 2, 1, 1);
    }
    return GTK_WIDGET(grid);
}

static GtkWidget *pair_of(GtkWidget *first, GtkWidget *second)
{
    GtkWidget *row = th_box_of(GTK_ORIENTATION_HORIZONTAL, 10, first, second, NULL);

    gtk_box_set_homogeneous(GTK_BOX(row), TRUE);
    return row;
}

#define LIST(...) gtk_drop_down_new_from_strings((const char *[]){__VA_ARGS__, NULL})

GtkWidget *th_lab_form_new(GCallback changed, GtkWidget *owner)
{
    Form *self = g_new(Form, 1);
    GtkStringList *routings = gtk_string_list_new(NULL), *workloads = gtk_string_list_new(NULL),
                  *schemes = gtk_string_list_new(NULL);

    *self = (Form){changed, owner};
    for (ThRouting routing = 0; routing <= TH_ROUTING_BY_TURNS; routing++)
        gtk_string_list_append(routings, th_routing_title(routing));
    for (int workload = 0; workload <= TH_N_PATTERNS + TH_COLLECTIVE_BARRIER; workload++)
        gtk_string_list_append(workloads, th_workload_title(workload));
    for (ThMulticast scheme = TH_MULTICAST_SEPARATE; scheme < TH_N_MULTICASTS; scheme++)
        gtk_string_list_append(schemes, th_multicast_title(scheme));
    self->rings = pair_of(new_ring(self, 0), new_ring(self, N_TURNS / 2));

    GtkWidget *fields = th_box_of(
        GTK_ORIENTATION_VERTICAL, 8,
        titled(self, &self->topology, "lab-topology", _("Topology"),
               LIST(_("Mesh"), _("Torus"), _("Hypercube"), _("Fat tree"))),
        pair_of(titled(self, &self->radix, "lab-radix", _("Radix"), new_number(6, 2, 32, 1)),
                titled(self, &self->dimensions, "lab-dimensions", _("Dimensions"), new_number(2, 1, 8, 1))),
        titled(self, &self->routing, "lab-routing", _("Routing"),
               gtk_drop_down_new(G_LIST_MODEL(routings), NULL)),
        self->rings,
        pair_of(
            titled(self, &self->channels, "lab-channels", _("Channels"), new_number(1, 1, 4, 1)),
            titled(self, &self->buffer, "lab-buffer", _("Buffer"), new_number(4, 1, MOST_DRAWN_FLITS, 1))),
        pair_of(
            titled(self, &self->packet, "lab-packet", _("Packet"), new_number(12, 1, MOST_DRAWN_FLITS, 1)),
            gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0)),
        titled(self, &self->switching, "lab-switching", _("Switching"),
               LIST(_("Wormhole"), _("Cut-through"), _("Store and forward"))),
        titled(self, &self->workload, "lab-traffic", _("Traffic"),
               gtk_drop_down_new(G_LIST_MODEL(workloads), NULL)),
        titled(self, &self->load, "lab-load", _("Load"), new_number(0.3, 0.01, 1, 0.01)),
        titled(self, &self->multicast, "lab-multicast", _("Multicast"),
               gtk_drop_down_new(G_LIST_MODEL(schemes), NULL)),
        titled(self, &self->destinations, "lab-destinations", _("Destinations"), new_number(12, 1, 255, 1)),
        NULL);
    GtkWidget *form =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", th_padded(fields, 12), "hscrollbar-policy",
                     GTK_POLICY_NEVER, "width-request", 260, "hexpand", FALSE, NULL);
    g_object_set_data_full(G_OBJECT(form), "form", self, g_free);
    return form;
}
