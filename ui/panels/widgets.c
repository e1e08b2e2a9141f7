/* Labels, buttons, dialogs and shortcuts, made in one call. */
#include "panels/widgets.h"

#include <glib/gi18n.h>

/* A label takes long to lay out more, and a compiler's first messages are those that matter. */
#define MOST_CHARACTERS 20000

GtkWidget *th_label_new(const char *text, const char *classes)
{
    g_auto(GStrv) names = g_strsplit(classes ? classes : "", " ", -1);
    return g_object_new(GTK_TYPE_LABEL, "label", text ? text : "", "xalign", 0.0, "css-classes", names, NULL);
}

GtkWidget *th_line_new(const char *text, const char *classes)
{
    GtkWidget *label = th_label_new(text, classes);

    g_object_set(label, "ellipsize", PANGO_ELLIPSIZE_END, "hexpand", TRUE, "max-width-chars", 1, NULL);
    return label;
}

GtkWidget *th_paragraph_new(const char *text, const char *classes)
{
    GtkWidget *label = th_label_new(text, classes);

    g_object_set(label, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "hexpand", TRUE, "max-width-chars",
                 1, NULL);
    return label;
}

void th_label_set_start(GtkLabel *label, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *start = g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), MOST_CHARACTERS));

    gtk_label_set_text(label, g_strchomp(start));
}

GtkWidget *th_icon_button_new(const char *icon, const char *label)
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", label, "has-frame",
                                     FALSE, "valign", GTK_ALIGN_CENTER, NULL);

    th_set_accessible_label(button, label);
    return button;
}

GtkWidget *th_scroller_new(GtkWidget *child)
{
    GtkWidget *viewport = g_object_new(GTK_TYPE_VIEWPORT, "child", child, "scroll-to-focus", TRUE, NULL);
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", viewport, "hscrollbar-policy", GTK_POLICY_NEVER,
                        "focusable", FALSE, "vexpand", TRUE, NULL);
}

void th_scroll_when_sized(GtkAdjustment *adjustment, double value)
{
    gtk_adjustment_configure(adjustment, value, 0, value, 0, 0, 0);
}

GtkWidget *th_box_of(GtkOrientation orientation, int spacing, ...)
{
    GtkWidget *box = gtk_box_new(orientation, spacing);
    va_list children;

    va_start(children, spacing);
    for (GtkWidget *child; (child = va_arg(children, GtkWidget *));)
        gtk_box_append(GTK_BOX(box), child);
    va_end(children);
    return box;
}

GtkWidget *th_padded(GtkWidget *widget, int margin)
{
    g_object_set(widget, "margin-top", margin, "margin-bottom", margin, "margin-start", margin, "margin-end",
                 margin, NULL);
    return widget;
}

void th_set_accessible_label(GtkWidget *widget, const char *label)
{
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

void th_set_text_scale(GtkWindow *window, double scale)
{
    g_object_set_data_full(G_OBJECT(window), "text-scale", g_memdup2(&scale, sizeof scale), g_free);
}

double th_get_text_scale(GtkWidget *widget)
{
    const double *scale = g_object_get_data(G_OBJECT(gtk_widget_get_root(widget)), "text-scale");

    return scale ? *scale : 1;
}

void th_set_css_class(GtkWidget *widget, const char *name, bool on)
{
    (on ? gtk_widget_add_css_class : gtk_widget_remove_css_class)(widget, name);
}

void th_add_shortcut(GtkWidget *widget, const char *keys, GtkShortcutFunc callback)
{
    GtkEventController *controller = gtk_shortcut_controller_new();

    gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(controller),
                                         gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys),
                                                          gtk_callback_action_new(callback, NULL, NULL)));
    gtk_widget_add_controller(widget, controller);
}

static void on_menu_unmapped(GtkWidget *menu)
{
    GtkRoot *root = gtk_widget_get_root(menu);
    GtkWidget *focus = root ? gtk_root_get_focus(root) : NULL;

    if (focus && gtk_widget_is_ancestor(focus, menu))
        gtk_widget_grab_focus(gtk_widget_get_parent(menu));
}

void th_return_focus_after(GtkWidget *menu)
{
    g_signal_connect_after(menu, "unmap", G_CALLBACK(on_menu_unmapped), NULL);
}

static void arm_handle(GtkPaned *paned)
{
    g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(GTK_WIDGET(paned));
    GtkWidget *start = gtk_paned_get_start_child(paned), *end = gtk_paned_get_end_child(paned);
    bool has_handle = start && end && gtk_widget_get_visible(start) && gtk_widget_get_visible(end);

    for (guint i = 0; i < g_list_model_get_n_items(controllers); i++) {
        g_autoptr(GtkEventController) controller = g_list_model_get_item(controllers, i);
        if (GTK_IS_GESTURE_DRAG(controller))
            gtk_event_controller_set_propagation_phase(controller,
                                                       has_handle ? GTK_PHASE_CAPTURE : GTK_PHASE_NONE);
    }
}

void th_disarm_hidden_handles(GtkWidget *top)
{
    for (GtkWidget *child = gtk_widget_get_first_child(top); child;
         child = gtk_widget_get_next_sibling(child)) {
        if (GTK_IS_PANED(top))
            g_signal_connect_object(child, "notify::visible", G_CALLBACK(arm_handle), top, G_CONNECT_SWAPPED);
        th_disarm_hidden_handles(child);
    }
    if (GTK_IS_PANED(top))
        arm_handle(GTK_PANED(top));
}

void th_remove_children(GtkWidget *box)
{
    for (GtkWidget *child; (child = gtk_widget_get_first_child(box));) {
        if (GTK_IS_LIST_BOX(box))
            gtk_list_box_remove(GTK_LIST_BOX(box), child);
        else
            gtk_box_remove(GTK_BOX(box), child);
    }
}

GtkWidget *th_find_widget(GtkWidget *top, const char *name)
{
    GtkWidget *found = g_str_equal(gtk_widget_get_name(top), name) ? top : NULL;

    for (GtkWidget *child = gtk_widget_get_first_child(top); child && !found;
         child = gtk_widget_get_next_sibling(child))
        found = th_find_widget(child, name);
    return found;
}

AdwMessageDialog *th_show_message(GtkWidget *near, const char *heading, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GtkWidget *dialog = adw_message_dialog_new(GTK_WINDOW(gtk_widget_get_root(near)), heading, NULL);

    if (strchr(g_strchomp(valid), '\n')) {
        GtkWidget *lines = th_paragraph_new(NULL, NULL);
        GtkWidget *scroller = th_scroller_new(lines);
        th_label_set_start(GTK_LABEL(lines), valid);
        gtk_widget_set_valign(lines, GTK_ALIGN_START);
        g_object_set(scroller, "min-content-height", 160, "width-request", 480, NULL);
        adw_message_dialog_set_extra_child(ADW_MESSAGE_DIALOG(dialog), scroller);
    } else {
        adw_message_dialog_set_body(ADW_MESSAGE_DIALOG(dialog), valid);
    }
    adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", _("_Close"));
    gtk_window_present(GTK_WINDOW(dialog));
    return ADW_MESSAGE_DIALOG(dialog);
}

void th_show_error(GtkWidget *near, const char *heading, const GError *error)
{
    g_autofree char *first_line = g_strndup(error->message, strcspn(error->message, "\n"));
    th_show_message(near, heading, first_line);
}

typedef struct {
    GtkWidget *owner;
    void (*chosen)(GtkWidget *owner, const char *path);
    char *suffix; /* For a name to save as; otherwise NULL. */
} Choice;

/* The dialog has asked before replacing only the file as it was named, so no other may be replaced. */
static char *with_suffix(const char *path, const char *suffix)
{
    g_autofree char *whole = g_strconcat(path, suffix, NULL);

    return strchr(strrchr(path, '/'), '.') || g_file_test(whole, G_FILE_TEST_EXISTS)
               ? g_strdup(path)
               : g_steal_pointer(&whole);
}

static void on_response(GtkNativeDialog *dialog, int response, Choice *choice)
{
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(GTK_FILE_CHOOSER(dialog)) : NULL;
    g_autofree char *path =
        file && g_file_peek_path(file) ? with_suffix(g_file_peek_path(file), choice->suffix) : NULL;

    if (path && gtk_widget_get_root(choice->owner))
        choice->chosen(choice->owner, path);
    g_free(choice->suffix);
    g_object_unref(choice->owner);
    g_free(choice);
    g_object_unref(dialog);
}

char *th_name_like(const char *program_path, const char *suffix)
{
    g_autofree char *name = g_filename_display_basename(program_path);
    size_t length = strlen(name) - (g_str_has_suffix(name, ".thence") ? strlen(".thence") : 0);

    return g_strdup_printf("%.*s.%s", (int)length, name, suffix);
}

void th_choose_file(GtkWidget *owner, ThFileRequest request,
                    void (*chosen)(GtkWidget *owner, const char *path))
{
    GtkFileChooserNative *dialog =
        gtk_file_chooser_native_new(request.title, GTK_WINDOW(gtk_widget_get_root(owner)),
                                    request.save_as     ? GTK_FILE_CHOOSER_ACTION_SAVE
                                    : request.is_folder ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER
                                                        : GTK_FILE_CHOOSER_ACTION_OPEN,
                                    NULL, NULL);
    g_autoptr(GtkFileFilter) filter = gtk_file_filter_new();
    g_auto(GStrv) suffixes = g_strsplit(request.suffixes ? request.suffixes : "", " ", -1);
    g_autofree char *directory = request.beside ? g_path_get_dirname(request.beside) : g_get_current_dir();
    g_autoptr(GFile) folder = g_file_new_for_path(directory);
    Choice choice = {g_object_ref(owner), chosen,
                     g_strdup(request.save_as ? strrchr(request.save_as, '.') : NULL)};

    gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(dialog), folder, NULL);
    gtk_file_filter_set_name(filter, request.filter_name);
    for (char **suffix = suffixes; *suffix; suffix++)
        gtk_file_filter_add_suffix(filter, *suffix);
    if (request.suffixes)
        gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(dialog), filter);
    if (request.save_as)
        gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(dialog), request.save_as);
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), g_memdup2(&choice, sizeof choice));
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}
