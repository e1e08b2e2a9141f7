/* Entries, lists and switches that edit an attribute through the history. */
#include "panels/fields.h"

#include "editing/names.h"
#include "import/import.h"

#include <glib/gi18n.h>

typedef struct Field Field;

struct Field {
    ThProject *project;
    ThElement *element;
    const char *attribute;
    GtkWidget *widget, *problem;
    void (*show)(Field *field);
    const char *none;
    guint gesture; /* One stay in the field is one step to undo. */
    bool is_busy;  /* It is changing the document, or being changed from it. */
};

guint th_new_gesture(void)
{
    static guint last;
    return ++last;
}

static void show_problem(Field *field, const char *message)
{
    gtk_label_set_text(GTK_LABEL(field->problem), message ? message : "");
    gtk_widget_set_visible(field->problem, message != NULL);
    th_set_css_class(field->widget, "error", message);
}

static void show_diagnostics(Field *field)
{
    const GPtrArray *items = field->project->diagnostics->items;
    g_autofree char *fault =
        th_tag_is_host(field->element->tag) ? th_host_fault(field->element, field->attribute) : NULL;
    const char *message = fault;

    for (guint i = 0; i < items->len && !message; i++) {
        const ThDiagnostic *diagnostic = items->pdata[i];
        if (diagnostic->site.element == field->element &&
            g_strcmp0(diagnostic->site.attribute, field->attribute) == 0)
            message = diagnostic->message;
    }
    show_problem(field, th_element_text_of(field->element, field->attribute)[0] ? message : NULL);
}

static void on_project_changed(GtkWidget *widget)
{
    Field *field = g_object_get_data(G_OBJECT(widget), "field");

    if (!field->is_busy) {
        field->is_busy = true;
        field->show(field);
        field->is_busy = false;
    }
    if (field->problem)
        show_diagnostics(field);
}

static void renew_gesture(Field *field)
{
    field->gesture = th_new_gesture();
}

void th_leave_undo_to_window(GtkWidget *field)
{
    static const char *const keys[][2] = {{"<Control>z", "win.undo"}, {"<Control><Shift>z", "win.redo"}};
    GtkEventController *controller = gtk_shortcut_controller_new();

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(controller),
                                             gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys[i][0]),
                                                              gtk_named_action_new(keys[i][1])));
    gtk_event_controller_set_propagation_phase(controller, GTK_PHASE_CAPTURE);
    gtk_widget_add_controller(field, controller);
}

static Field *bind(Field start, const char *label)
{
    Field *field = g_memdup2(&start, sizeof start);
    GtkEventController *focus = gtk_event_controller_focus_new();

    g_object_set_data_full(G_OBJECT(field->widget), "field", field, g_free);
    gtk_widget_set_name(field->widget, field->attribute);
    th_set_accessible_label(field->widget, label);
    th_leave_undo_to_window(field->widget);
    g_signal_connect_swapped(focus, "enter", G_CALLBACK(renew_gesture), field);
    gtk_widget_add_controller(field->widget, focus);
    g_signal_connect_object(field->project, "changed", G_CALLBACK(on_project_changed), field->widget,
                            G_CONNECT_SWAPPED);
    on_project_changed(field->widget);
    return field;
}

static void commit(Field *field, guint gesture)
{
    field->is_busy = true;
    th_project_commit(field->project, gesture);
    field->is_busy = false;
}

static void store(Field *field, const char *value, guint gesture)
{
    if (field->is_busy)
        return;
    th_edit_set(field->project->history, field->element, field->attribute, value);
    th_edit_settle_guess(field->project->history, field->element, field->attribute);
    commit(field, gesture);
}

static void show_text(Field *field)
{
    const char *value = th_element_text_of(field->element, field->attribute);

    if (!g_str_equal(value, gtk_editable_get_text(GTK_EDITABLE(field->widget))))
        gtk_editable_set_text(GTK_EDITABLE(field->widget), value);
}

static void on_text_changed(Field *field)
{
    static const char *const required[] = {"call", "test", "file", "graph", "into", "by", NULL};
    const char *text = gtk_editable_get_text(GTK_EDITABLE(field->widget));

    store(field, text[0] || g_strv_contains(required, field->attribute) ? text : NULL, field->gesture);
}

static void return_to_canvas(GtkWidget *entry)
{
    gtk_widget_activate_action(entry, "win.focus-graph", NULL);
}

/* A name that has not taken effect is given up. */
static gboolean on_escape(GtkWidget *entry, GVariant *arguments, void *data)
{
    const Field *field = g_object_get_data(G_OBJECT(entry), "field");

    on_project_changed(entry);
    if (!th_tag_is_host(field->element->tag))
        return_to_canvas(entry);
    return TRUE;
}

/* Undo is the document's, so the entry keeps none of its own. */
static Field *bind_entry(ThProject *project, ThElement *element, const char *attribute, const char *label,
                         const char *placeholder)
{
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "placeholder-text", placeholder, "enable-undo", FALSE,
                                    "hexpand", TRUE, "width-chars", 4, "max-width-chars", 4, NULL);

    th_add_shortcut(entry, "Escape", on_escape);
    th_set_css_class(entry, "code", th_holds_expressions(attribute));
    return bind(
        (Field){project, element, attribute, entry, th_paragraph_new(NULL, "error caption"), show_text},
        label);
}

GtkWidget *th_text_field_new(ThProject *project, ThElement *element, const char *attribute, const char *label,
                             const char *placeholder)
{
    Field *field = bind_entry(project, element, attribute, label, placeholder);
    GtkWidget *column = th_column_of(field->widget, field->problem);

    g_signal_connect_swapped(field->widget, "changed", G_CALLBACK(on_text_changed), field);
    if (th_tag_is_step(element->tag))
        g_signal_connect(field->widget, "activate", G_CALLBACK(return_to_canvas), NULL);
    if (th_holds_expressions(attribute))
        gtk_box_insert_child_after(GTK_BOX(column), th_completion_new(project, element, field->widget),
                                   field->widget);
    return column;
}

/* A renamed routine is still found in its source, and keeps its costs. */
static void follow_routine(ThProject *project, ThElement *routine, const char *old, bool was_defined)
{
    const char *name = th_element_text_of(routine, "name");
    const char *symbol = th_element_get(routine, "symbol");

    if (symbol ? g_str_equal(symbol, name) : was_defined)
        th_edit_set(project->history, routine, "symbol", symbol ? NULL : old);
    TH_FOR_CHILDREN (cost, project->pool->root) {
        if (g_strcmp0(th_element_get(cost, "routine"), old) == 0)
            th_edit_set(project->history, cost, "routine", name);
    }
}

static void rename_now(Field *field)
{
    ThProject *project = field->project;
    const char *name = gtk_editable_get_text(GTK_EDITABLE(field->widget));
    g_autofree char *old = g_strdup(th_element_text_of(field->element, field->attribute));
    bool is_routine = field->element->tag == TH_TAG_ROUTINE && !th_element_get(field->element, "graph");
    int line;

    if (g_str_equal(name, old) || !field->element->parent)
        return;
    if (name[0] == '\0' && field->element->tag == TH_TAG_LOOP && g_str_equal(field->attribute, "index")) {
        store(field, NULL, 0);
        return;
    }
    bool was_defined = is_routine && (th_project_find_routine(project, field->element, &line) ||
                                      th_element_child(project->program->root, TH_TAG_LIBRARY));
    g_autofree char *refusal = th_edit_rename(project->history, field->element, field->attribute, name);
    if (!refusal && is_routine)
        follow_routine(project, field->element, old, was_defined);
    commit(field, 0);
    if (refusal)
        show_problem(field, refusal);
}

GtkWidget *th_name_field_new(ThProject *project, ThElement *element, const char *attribute, const char *label)
{
    Field *field = bind_entry(project, element, attribute, label, NULL);
    GtkEventController *focus = gtk_event_controller_focus_new();

    g_signal_connect_swapped(field->widget, "activate", G_CALLBACK(rename_now), field);
    g_signal_connect_swapped(focus, "leave", G_CALLBACK(rename_now), field);
    gtk_widget_add_controller(field->widget, focus);
    return th_column_of(field->widget, field->problem);
}

/* A value that is none of the choices is added to them, so that it shows. */
static void show_choice(Field *field)
{
    GtkStringList *choices = GTK_STRING_LIST(gtk_drop_down_get_model(GTK_DROP_DOWN(field->widget)));
    const char *value = th_element_get(field->element, field->attribute);
    guint position = 0;

    for (const char *choice;
         value && (choice = gtk_string_list_get_string(choices, position)) && !g_str_equal(choice, value);)
        position++;
    if (value && !gtk_string_list_get_string(choices, position))
        gtk_string_list_append(choices, value);
    gtk_drop_down_set_selected(GTK_DROP_DOWN(field->widget), position);
}

static void on_choice_changed(Field *field)
{
    GtkDropDown *list = GTK_DROP_DOWN(field->widget);
    guint position = gtk_drop_down_get_selected(list);

    store(field,
          field->none && position == 0
              ? NULL
              : gtk_string_list_get_string(GTK_STRING_LIST(gtk_drop_down_get_model(list)), position),
          0);
}

GtkWidget *th_choice_field_new(ThProject *project, ThElement *element, const char *attribute,
                               const char *label, const char *const *choices, const char *none)
{
    GtkStringList *model = gtk_string_list_new((const char *[]){none, NULL});

    gtk_string_list_splice(model, none != NULL, 0, choices);
    GtkWidget *list = gtk_drop_down_new(G_LIST_MODEL(model), NULL);
    Field *field = bind((Field){project, element, attribute, list, .show = show_choice, .none = none}, label);
    g_object_set(list, "tooltip-text", label, "valign", GTK_ALIGN_START, NULL);
    g_signal_connect_swapped(list, "notify::selected", G_CALLBACK(on_choice_changed), field);
    return list;
}

static void show_flag(Field *field)
{
    gtk_check_button_set_active(GTK_CHECK_BUTTON(field->widget),
                                g_str_equal(th_element_text_of(field->element, field->attribute), "true"));
}

static void on_toggled(Field *field)
{
    store(field, gtk_check_button_get_active(GTK_CHECK_BUTTON(field->widget)) ? "true" : NULL, 0);
}

GtkWidget *th_flag_field_new(ThProject *project, ThElement *element, const char *attribute, const char *label)
{
    Field *field =
        bind((Field){project, element, attribute, gtk_check_button_new_with_label(label), .show = show_flag},
             label);

    g_signal_connect_swapped(field->widget, "toggled", G_CALLBACK(on_toggled), field);
    return field->widget;
}

/* The file's line breaks and indentation are only its layout; an empty line is more than that. */
static void show_description(Field *field)
{
    const ThElement *description = th_element_child(field->element, TH_TAG_DESCRIPTION);
    g_autofree char *text = g_strstrip(g_strdup(description && description->text ? description->text : ""));
    g_autoptr(GRegex) line_break = g_regex_new("(?<=\\S) *\n +", 0, 0, NULL);
    g_autofree char *filled = g_regex_replace_literal(line_break, text, -1, 0, " ", 0, NULL);

    gtk_text_buffer_set_text(gtk_text_view_get_buffer(GTK_TEXT_VIEW(field->widget)), filled, -1);
}

static void on_description_changed(Field *field, GtkTextBuffer *buffer)
{
    g_autofree char *text = NULL;

    if (field->is_busy)
        return;
    g_object_get(buffer, "text", &text, NULL);
    th_edit_describe(field->project->history, field->element, text);
    commit(field, field->gesture);
}

GtkWidget *th_description_field_new(ThProject *project, ThElement *element)
{
    GtkWidget *view =
        g_object_new(GTK_TYPE_TEXT_VIEW, "wrap-mode", GTK_WRAP_WORD_CHAR, "accepts-tab", FALSE, "top-margin",
                     8, "bottom-margin", 8, "left-margin", 8, "right-margin", 8, NULL);
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(view));
    Field *field =
        bind((Field){project, element, "description", view, .show = show_description}, _("Description"));
    GtkWidget *scroller =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", view, "hscrollbar-policy", GTK_POLICY_NEVER,
                     "min-content-height", element->parent ? 72 : 160, "overflow", GTK_OVERFLOW_HIDDEN, NULL);

    gtk_text_buffer_set_enable_undo(buffer, FALSE);
    gtk_widget_add_css_class(scroller, "description");
    g_signal_connect_swapped(buffer, "changed", G_CALLBACK(on_description_changed), field);
    return scroller;
}
