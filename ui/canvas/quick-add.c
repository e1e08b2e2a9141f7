/* Adding a step by typing: a kind of block, a routine, a name for a new node, or its packed call. */
#include "canvas/canvas-private.h"
#include "editing/borrowed.h"
#include "editing/calls.h"
#include "language/lexer.h"
#include "panels/widgets.h"

#include <glib/gi18n.h>

#define MOST_OFFERS 8

typedef struct {
    ThTag tag;
    char *id, *call;
} Offer;

typedef struct {
    ThCanvas *canvas;
    GtkWidget *popover, *entry, *list;
    GArray *offers;
    bool has_point;
    graphene_point_t point;
    ThElement *after;
} QuickAdd;

static void clear_offer(void *offer)
{
    g_free(((Offer *)offer)->id);
    g_free(((Offer *)offer)->call);
}

static void offer(QuickAdd *self, ThTag tag, const char *id, const char *call)
{
    Offer made = {tag, g_strdup(id), g_strdup(call)};
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);

    g_array_append_val(self->offers, made);
    gtk_box_append(GTK_BOX(row), th_label_new(th_step_title(tag), NULL));
    gtk_box_append(GTK_BOX(row), th_line_new(call ? call : id, "dim-label monospace"));
    gtk_list_box_append(GTK_LIST_BOX(self->list), row);
}

/* Its own args' names make a call to start from. */
static void offer_routine(QuickAdd *self, const ThElement *routine)
{
    g_autofree char *call = th_starting_call(routine);

    offer(self, TH_TAG_NODE, th_element_get(routine, "name"), call);
}

/* A call is named for its routine or else for its target. */
static char *name_for_call(const char *call)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^(?:[^=(]*=\\s*(?=\\w+\\s*\\())?\\s*([A-Za-z_][A-Za-z0-9_]*)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, call, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void update_offers(QuickAdd *self)
{
    const char *text = gtk_editable_get_text(GTK_EDITABLE(self->entry));

    g_array_set_size(self->offers, 0);
    th_remove_children(self->list);
    for (int tag = TH_TAG_NODE; tag <= TH_TAG_IF; tag++) {
        if (g_str_has_prefix(th_tag_name((ThTag)tag), text) ||
            g_str_match_string(text, th_step_title((ThTag)tag), TRUE))
            offer(self, (ThTag)tag, NULL, NULL);
    }
    g_autoptr(GPtrArray) routines = th_list_routines(self->canvas->project->program->root);
    for (guint i = 0; i < routines->len && self->offers->len < MOST_OFFERS; i++) {
        if (g_str_has_prefix(th_element_text_of(routines->pdata[i], "name"), text))
            offer_routine(self, routines->pdata[i]);
    }
    g_autofree char *name = name_for_call(text);
    if (text[0] != '\0')
        offer(self, TH_TAG_NODE, name, th_is_identifier(text) ? NULL : text);
    gtk_list_box_select_row(GTK_LIST_BOX(self->list),
                            gtk_list_box_get_row_at_index(GTK_LIST_BOX(self->list), 0));
}

static void take_offer(QuickAdd *self, GtkListBoxRow *row)
{
    const Offer *chosen = &g_array_index(self->offers, Offer, gtk_list_box_row_get_index(row));
    bool is_complete = g_strcmp0(chosen->call, gtk_editable_get_text(GTK_EDITABLE(self->entry))) == 0;

    gtk_popover_popdown(GTK_POPOVER(self->popover));
    gtk_widget_grab_focus(GTK_WIDGET(self->canvas));
    th_canvas_add_step(self->canvas, (ThNewStep){chosen->tag, chosen->id, chosen->call,
                                                 self->has_point ? &self->point : NULL, self->after});
    if (!is_complete)
        gtk_widget_activate_action(GTK_WIDGET(self->canvas), "win.edit-selection", NULL);
}

static gboolean on_key(QuickAdd *self, guint key)
{
    GtkListBox *list = GTK_LIST_BOX(self->list);
    GtkListBoxRow *row = gtk_list_box_get_selected_row(list);
    int step = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);

    if (row && (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter))
        take_offer(self, row);
    else if (key == GDK_KEY_Escape)
        gtk_popover_popdown(GTK_POPOVER(self->popover));
    else if (row && step != 0)
        gtk_list_box_select_row(
            list, gtk_list_box_get_row_at_index(
                      list, CLAMP(gtk_list_box_row_get_index(row) + step, 0, (int)self->offers->len - 1)));
    else
        return FALSE;
    return TRUE;
}

static void free_quick_add(void *self)
{
    g_array_unref(((QuickAdd *)self)->offers);
    g_free(self);
}

GtkWidget *th_quick_add_new(ThCanvas *canvas)
{
    QuickAdd *self = g_new0(QuickAdd, 1);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    GtkEventController *keys = gtk_event_controller_key_new();

    self->canvas = canvas;
    self->offers = g_array_new(FALSE, FALSE, sizeof(Offer));
    g_array_set_clear_func(self->offers, clear_offer);
    self->entry = g_object_new(GTK_TYPE_ENTRY, "placeholder-text", _("A name, a block or a call"),
                               "width-chars", 32, NULL);
    self->list = g_object_new(GTK_TYPE_LIST_BOX, "can-focus", FALSE, NULL);
    self->popover = g_object_new(GTK_TYPE_POPOVER, "child", box, "has-arrow", FALSE, NULL);
    th_set_accessible_label(self->entry, _("Step to add"));
    gtk_widget_add_css_class(self->list, "navigation-sidebar");
    gtk_box_append(GTK_BOX(box), self->entry);
    gtk_box_append(GTK_BOX(box), self->list);

    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    gtk_widget_add_controller(self->entry, keys);
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
    g_signal_connect_swapped(self->entry, "changed", G_CALLBACK(update_offers), self);
    g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(take_offer), self);
    g_object_set_data_full(G_OBJECT(self->popover), "quick-add", self, free_quick_add);
    return self->popover;
}

void th_quick_add_open(GtkWidget *quick_add, const char *text, ThElement *after)
{
    QuickAdd *self = g_object_get_data(G_OBJECT(quick_add), "quick-add");
    ThCanvas *canvas = self->canvas;
    graphene_point_t at =
        canvas->has_pointer
            ? canvas->pointer
            : GRAPHENE_POINT_INIT((float)gtk_widget_get_width(GTK_WIDGET(canvas)) / 2, TH_PADDING);
    g_autoptr(GPtrArray) selected = th_outermost_steps(canvas->project->selection);
    const ThElement *sole = th_project_sole_selection(canvas->project);

    self->after = after;
    self->has_point = after || (canvas->has_pointer && selected->len == 0 && !(sole && th_is_body(sole)));
    self->point = th_canvas_to_scene(canvas, at.x, at.y);
    gtk_editable_set_text(GTK_EDITABLE(self->entry), text);
    update_offers(self);
    gtk_popover_set_pointing_to(GTK_POPOVER(quick_add), &(GdkRectangle){(int)at.x, (int)at.y, 1, 1});
    gtk_popover_popup(GTK_POPOVER(quick_add));
    gtk_entry_grab_focus_without_selecting(GTK_ENTRY(self->entry));
    gtk_editable_set_position(GTK_EDITABLE(self->entry), -1);
}
