/* Offering the names that are in scope while an expression is typed. */
#include "editing/borrowed.h"
#include "editing/calls.h"
#include "editing/names.h"
#include "editing/skeleton.h"
#include "language/checker.h"
#include "panels/fields.h"

#define MOST_OFFERS 3

typedef struct {
    ThProject *project;
    ThElement *element;
    GtkWidget *entry, *offers, *hint;
} Completion;

static char *word_at_cursor(const Completion *self)
{
    const char *text = gtk_editable_get_text(GTK_EDITABLE(self->entry));
    const char *end = g_utf8_offset_to_pointer(
        text, MIN(gtk_editable_get_position(GTK_EDITABLE(self->entry)), g_utf8_strlen(text, -1)));
    const char *start = end;

    while (start > text && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
        start--;
    return g_strndup(start, g_ascii_isalnum(*end) ? 0 : (gsize)(end - start));
}

static void accept(Completion *self, GtkButton *offer)
{
    g_autofree char *word = word_at_cursor(self);
    g_autofree char *rest = g_strdup(gtk_button_get_label(offer) + strlen(word));
    int position = gtk_editable_get_position(GTK_EDITABLE(self->entry));

    gtk_editable_insert_text(GTK_EDITABLE(self->entry), rest, -1, &position);
    gtk_editable_set_position(GTK_EDITABLE(self->entry), position);
}

/* Routines and functions come with their opening bracket. */
static GPtrArray *known_names(const Completion *self)
{
    g_autoptr(GPtrArray) scope = th_declarations_in_scope(self->element);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < scope->len; i++)
        g_ptr_array_add(names, g_strdup(th_declared_name(scope->pdata[i])));
    g_autoptr(GPtrArray) routines = th_list_routines(self->project->program->root);
    for (guint i = 0; i < routines->len && th_element_get(self->element, "call"); i++)
        g_ptr_array_add(names, g_strconcat(th_element_text_of(routines->pdata[i], "name"), "(", NULL));
    if (self->element->tag == TH_TAG_NODE)
        g_ptr_array_add(names, g_strdup("assert("));
    for (const char *const *function = th_function_names; *function; function++)
        g_ptr_array_add(names, g_strconcat(*function, "(", NULL));
    return names;
}

static void update(GtkWidget *box)
{
    Completion *self = g_object_get_data(G_OBJECT(box), "completion");
    g_autofree char *word = word_at_cursor(self);
    bool is_typing = word[0] && gtk_widget_get_focus_child(self->entry) &&
                     !gtk_editable_get_selection_bounds(GTK_EDITABLE(self->entry), NULL, NULL);
    g_autoptr(GPtrArray) names = is_typing ? known_names(self) : g_ptr_array_new();
    /* Once the call is whole, its args have rows of their own. */
    bool is_call = self->element->parent && g_str_equal(gtk_widget_get_name(self->entry), "call");
    g_autoptr(ThCallText) call = is_call ? th_split_call(self->element) : NULL;
    const ThElement *routine = is_call && !call ? th_routine_of(self->element) : NULL;
    g_autofree char *hint = routine ? th_routine_hint(routine) : g_strdup("");
    int count = 0;

    th_remove_children(self->offers);
    /* After a whole name, Tab moves on as usual. */
    if (g_ptr_array_find_with_equal_func(names, word, g_str_equal, NULL))
        g_ptr_array_set_size(names, 0);
    for (guint i = 0; i < names->len && count < MOST_OFFERS; i++) {
        if (!g_str_has_prefix(names->pdata[i], word))
            continue;
        GtkWidget *offer = g_object_new(GTK_TYPE_BUTTON, "label", names->pdata[i], "can-focus", FALSE, NULL);
        gtk_label_set_ellipsize(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(offer))), PANGO_ELLIPSIZE_END);
        gtk_widget_add_css_class(offer, "offer");
        th_set_css_class(offer, "suggested-action", count++ == 0);
        g_signal_connect_swapped(offer, "clicked", G_CALLBACK(accept), self);
        gtk_box_append(GTK_BOX(self->offers), offer);
    }
    gtk_label_set_text(GTK_LABEL(self->hint), hint);
    gtk_widget_set_visible(self->offers, count > 0);
    gtk_widget_set_visible(self->hint, routine != NULL);
    gtk_widget_set_visible(box, count > 0 || routine);
}

static gboolean on_key(GtkWidget *box, guint key)
{
    Completion *self = g_object_get_data(G_OBJECT(box), "completion");
    GtkWidget *first = key == GDK_KEY_Tab ? gtk_widget_get_first_child(self->offers) : NULL;

    if (first)
        accept(self, GTK_BUTTON(first));
    return first != NULL;
}

GtkWidget *th_completion_new(ThProject *project, ThElement *element, GtkWidget *entry)
{
    Completion start = {project, element, entry, gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4),
                        th_paragraph_new(NULL, "dim-label caption code")};
    GtkWidget *box = th_column_of(start.offers, start.hint);
    GtkEventController *keys = gtk_event_controller_key_new();

    g_object_set_data_full(G_OBJECT(box), "completion", g_memdup2(&start, sizeof start), g_free);
    g_signal_connect_object(entry, "notify::cursor-position", G_CALLBACK(update), box, G_CONNECT_SWAPPED);
    g_signal_connect_object(project, "changed", G_CALLBACK(update), box, G_CONNECT_SWAPPED);
    g_signal_connect_object(keys, "key-pressed", G_CALLBACK(on_key), box, G_CONNECT_SWAPPED);
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    gtk_widget_add_controller(entry, keys);
    update(box);
    return box;
}
