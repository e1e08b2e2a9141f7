/* The inspector's row for each arg of the routine that a node calls. */
#include "editing/calls.h"
#include "editing/names.h"
#include "editing/skeleton.h"
#include "panels/form.h"

#include <glib/gi18n.h>

typedef struct {
    ThProject *project;
    ThElement *node;
    ThCallText *call; /* As it last made sense, which it may not while an argument is being typed. */
    char *signature;  /* That which the rows were made for. */
    GPtrArray *entries;
    guint gesture;
    bool is_busy; /* The entries are changing the call, or are being changed from it. */
} Arguments;

static int position_of(GtkWidget *entry)
{
    return GPOINTER_TO_INT(g_object_get_data(G_OBJECT(entry), "position"));
}

static void on_typed(GtkWidget *entry, Arguments *self)
{
    if (self->is_busy)
        return;
    self->is_busy = true;
    th_call_text_set(self->call, position_of(entry), gtk_editable_get_text(GTK_EDITABLE(entry)));
    th_edit_set_call(self->project->history, self->node, self->call);
    th_project_commit(self->project, self->gesture);
    self->is_busy = false;
}

static void renew_gesture(Arguments *self)
{
    self->gesture = th_new_gesture();
}

static void add_row(Arguments *self, GtkGrid *grid, int position, const char *name, const char *type,
                    const char *intent)
{
    g_autofree char *kind = g_strconcat(intent, ", ", type, NULL);
    g_autofree char *label = g_strconcat(name, ": ", kind, NULL);
    g_autofree char *widget_name = g_strconcat("argument-", name, NULL);
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "name", widget_name, "enable-undo", FALSE, "hexpand",
                                    TRUE, "width-chars", 4, "max-width-chars", 4, "valign", GTK_ALIGN_CENTER,
                                    "css-classes", (const char *[]){"code", NULL}, NULL);
    GtkWidget *heading = th_box_of(GTK_ORIENTATION_VERTICAL, 0,
                                   th_line_new(name, g_str_equal(intent, "in") ? NULL : "heading"),
                                   th_line_new(kind, "caption dim-label"), NULL);
    GtkEventController *focus = gtk_event_controller_focus_new();

    g_object_set(heading, "width-request", 112, "hexpand", FALSE, "tooltip-text", label, NULL);
    th_set_accessible_label(entry, label);
    th_leave_undo_to_window(entry);
    g_object_set_data(G_OBJECT(entry), "position", GINT_TO_POINTER(position));
    g_signal_connect_swapped(focus, "enter", G_CALLBACK(renew_gesture), self);
    gtk_widget_add_controller(entry, focus);
    g_signal_connect(entry, "changed", G_CALLBACK(on_typed), self);
    gtk_grid_attach(grid, heading, 0, (int)self->entries->len, 1, 1);
    gtk_grid_attach(grid, entry, 1, (int)self->entries->len, 1, 1);
    g_ptr_array_add(self->entries, entry);
}

static void make_rows(Arguments *self, GtkWidget *box)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 6, NULL);
    const char *result = th_element_get(self->call->routine, "returns");

    th_remove_children(box);
    g_ptr_array_set_size(self->entries, 0);
    for (guint i = 0; i < self->call->args->len; i++) {
        const ThElement *arg = self->call->args->pdata[i];
        g_autofree char *type = th_declaration_type(arg);
        add_row(self, grid, (int)i, th_element_text_of(arg, "name"), type, th_intent_of(arg));
        g_object_set(self->entries->pdata[i], "tooltip-text", th_element_get(arg, "static"),
                     "placeholder-text", th_may_be_absent(arg) ? _("left out") : NULL, NULL);
    }
    if (result)
        add_row(self, grid, TH_RESULT, _("result"), result, "out");
    gtk_box_append(GTK_BOX(box), th_label_new(_("Args"), "caption-heading"));
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(grid));
}

static char *signature_of(const ThCallText *call)
{
    g_autofree char *hint = th_routine_hint(call->routine);
    GString *signature = g_string_new(hint);

    for (guint i = 0; i < call->args->len; i++) {
        const ThElement *arg = call->args->pdata[i];
        g_string_append_printf(signature, "%s%d%s", th_intent_of(arg), th_may_be_absent(arg),
                               th_element_text_of(arg, "static"));
    }
    return g_string_free(signature, FALSE);
}

static void follow_call(GtkWidget *box)
{
    Arguments *self = g_object_get_data(G_OBJECT(box), "arguments");

    if (self->is_busy)
        return;
    g_clear_pointer(&self->call, th_call_text_free);
    self->call = self->node->parent ? th_split_call(self->node) : NULL;
    gtk_widget_set_visible(box, self->call != NULL);
    if (!self->call)
        return;

    g_autofree char *former = self->signature;
    self->signature = signature_of(self->call);
    self->is_busy = true;
    if (g_strcmp0(former, self->signature) != 0)
        make_rows(self, box);
    for (guint i = 0; i < self->entries->len; i++) {
        const char *text = th_call_text_get(self->call, position_of(self->entries->pdata[i]));
        if (!g_str_equal(text, gtk_editable_get_text(self->entries->pdata[i])))
            gtk_editable_set_text(self->entries->pdata[i], text);
    }
    self->is_busy = false;
    gtk_widget_set_visible(box, self->entries->len > 0);
}

static void free_arguments(void *data)
{
    Arguments *self = data;

    g_clear_pointer(&self->call, th_call_text_free);
    g_ptr_array_unref(self->entries);
    g_free(self->signature);
    g_free(self);
}

void th_form_add_arguments(const ThForm *form)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 4);
    Arguments *self = g_new(Arguments, 1);

    *self = (Arguments){form->project, form->element, .entries = g_ptr_array_new()};
    g_object_set_data_full(G_OBJECT(box), "arguments", self, free_arguments);
    gtk_box_append(form->box, box);
    th_form_follow(form, box, follow_call);
}
