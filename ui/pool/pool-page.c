/* The Pool page's widget and its actions. */
#include "pool/pool-page.h"

#include "pool/parts.h"
#include "pool/verdict.h"

#include <glib/gi18n.h>

#define ACTION(name) static void name(GtkWidget *widget, const char *action, GVariant *parameter)

struct _ThPoolPage {
    AdwBin parent;
    ThProject *project;
    ThPoolCommand *pool_command;
    char *inquired_text; /* The pool as it was at the last pool command. */
    ThPanel *list, *form;

    GtkStack *views, *inquiring;
    AdwBin *list_bin, *form_bin, *costs_bin, *map_bin;
    GtkWidget *unread_banner, *trouble_banner;
    GtkLabel *file_name, *progress, *unread_text, *trouble_text;
};

G_DEFINE_FINAL_TYPE(ThPoolPage, th_pool_page, ADW_TYPE_BIN)

static void show_host(ThPoolPage *self, ThElement *host)
{
    self->project->chosen_host = host;
    gtk_stack_set_visible_child_name(self->views, "hosts");
    g_signal_emit_by_name(self->project, "state-changed");
    th_panel_update(self->list);
    th_panel_update(self->form);
}

void th_pool_page_go_to(ThPoolPage *self, int line)
{
    TH_FOR_CHILDREN (element, self->project->pool->root) {
        if (element->line == line && th_tag_is_host(element->tag))
            show_host(self, element);
        else if (element->line == line && element->tag == TH_TAG_COST)
            gtk_stack_set_visible_child_name(self->views, "costs");
    }
}

/* The parameter is "ssh", "slurm", "virtual", or an architecture to emulate. */
ACTION(add_host)
{
    ThPoolPage *self = TH_POOL_PAGE(widget);
    ThProject *project = self->project;
    const char *kind = g_variant_get_string(parameter, NULL);
    bool is_queue = g_str_equal(kind, "slurm"), is_remote = is_queue || g_str_equal(kind, "ssh");
    bool is_emulated = !is_remote && !g_str_equal(kind, "virtual");
    ThElement *host = th_add_declaration(project, project->pool->root, is_queue ? TH_TAG_SLURM : TH_TAG_HOST,
                                         is_queue      ? "cluster"
                                         : is_remote   ? "machine"
                                         : is_emulated ? kind
                                                       : "host");

    th_edit_set(project->history, host, "virtual", is_remote ? NULL : "true");
    th_edit_set(project->history, host, "slots", is_remote ? NULL : "1");
    th_edit_set(project->history, host, "arch", is_emulated ? kind : NULL);
    th_project_commit(project, 0);
    show_host(self, host);
    th_scroll_when_sized(
        gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(adw_bin_get_child(ADW_BIN(self->list)))),
        G_MAXINT);
    gtk_widget_grab_focus(th_find_widget(GTK_WIDGET(self->form), "name"));
}

static void show_trouble(ThPoolPage *self, const char *trouble)
{
    gtk_widget_set_visible(self->trouble_banner, trouble != NULL);
    th_label_set_start(self->trouble_text, trouble ? trouble : "");
}

static void drop_outdated_trouble(ThPoolPage *self)
{
    if (g_strcmp0(self->inquired_text, self->project->pool_text) != 0)
        show_trouble(self, NULL);
}

static void end_pool_command(ThPoolPage *self)
{
    g_clear_pointer(&self->pool_command, th_pool_command_free);
    gtk_stack_set_visible_child_name(self->inquiring, "idle");
}

/* Not while a field has the focus, or what the user types would go to another host. */
static void choose_host_at_fault(ThPoolPage *self)
{
    g_autoptr(GPtrArray) hosts = th_project_hosts(self->project);

    if (gtk_widget_get_focus_child(GTK_WIDGET(self->form)) || !gtk_widget_get_mapped(GTK_WIDGET(self->form)))
        return;
    g_ptr_array_insert(hosts, 0, th_chosen_host(self->project));
    for (guint i = 0; i < hosts->len && hosts->pdata[i]; i++) {
        JsonObject *verdict = th_verdict_on(self->project, hosts->pdata[i]);
        if (verdict && !json_object_get_boolean_member(verdict, "ok")) {
            show_host(self, hosts->pdata[i]);
            return;
        }
    }
}

static void on_pool_command_ended(void *self, const char *trouble)
{
    end_pool_command(self);
    show_trouble(self, trouble);
    choose_host_at_fault(self);
}

void th_pool_page_inquire(ThPoolPage *self, ThQuestion question)
{
    g_autoptr(GError) error = NULL;

    end_pool_command(self);
    show_trouble(self, NULL);
    self->pool_command = th_pool_command_start(self->project, question, on_pool_command_ended, self, &error);
    if (!self->pool_command) {
        th_show_error(GTK_WIDGET(self), _("Could Not Start"), error);
        return;
    }
    g_free(self->inquired_text);
    self->inquired_text = g_strdup(self->project->pool_text);
    gtk_label_set_text(self->progress, question == TH_QUESTION_CHECK ? _("Checking…") : _("Probing…"));
    gtk_stack_set_visible_child_name(self->inquiring, "busy");
    gtk_stack_set_visible_child_name(self->views, question == TH_QUESTION_CHECK ? "hosts" : "map");
}

ACTION(cancel)
{
    end_pool_command(TH_POOL_PAGE(widget));
}

ACTION(dismiss)
{
    show_trouble(TH_POOL_PAGE(widget), NULL);
}

static void on_pool_chosen(GtkWidget *page, const char *path)
{
    ThPoolPage *self = TH_POOL_PAGE(page);
    g_autoptr(GError) error = NULL;

    end_pool_command(self);
    show_trouble(self, NULL);
    if (!th_project_open_pool(self->project, path, &error))
        th_show_error(page, _("Could Not Open the Pool"), error);
}

ACTION(open_pool)
{
    th_choose_file(widget,
                   (ThFileRequest){_("Open Pool"), _("Pools"), "pool",
                                   .beside = th_project_saved_path(TH_POOL_PAGE(widget)->project)},
                   on_pool_chosen);
}

static void show_file(ThPoolPage *self)
{
    const GError *error = self->project->pool_error;
    g_autofree char *name = g_filename_display_basename(self->project->pool->path);

    gtk_label_set_text(self->file_name, name);
    gtk_widget_set_visible(self->unread_banner, error != NULL);
    if (!error)
        return;
    g_autofree char *reason = g_utf8_make_valid(error->message, (gssize)strcspn(error->message, "\n"));
    g_autofree char *text =
        g_strdup_printf(_("This is a new pool, since the program’s own cannot be read.\n%s"), reason);
    gtk_label_set_text(self->unread_text, text);
}

/* Runs and probes may have been made meanwhile, also outside the editor. */
static void th_pool_page_map(GtkWidget *widget)
{
    th_project_load_measurements(TH_POOL_PAGE(widget)->project);
    GTK_WIDGET_CLASS(th_pool_page_parent_class)->map(widget);
}

/* Something else may still hold the page, so leaving the window is what ends the pool command. */
static void th_pool_page_unroot(GtkWidget *widget)
{
    g_clear_pointer(&TH_POOL_PAGE(widget)->pool_command, th_pool_command_free);
    GTK_WIDGET_CLASS(th_pool_page_parent_class)->unroot(widget);
}

static void th_pool_page_dispose(GObject *object)
{
    G_OBJECT_CLASS(th_pool_page_parent_class)->dispose(object);
    g_clear_pointer(&TH_POOL_PAGE(object)->inquired_text, g_free);
    g_clear_object(&TH_POOL_PAGE(object)->project);
}

static void th_pool_page_class_init(ThPoolPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = th_pool_page_dispose;
    widget_class->map = th_pool_page_map;
    widget_class->unroot = th_pool_page_unroot;
    gtk_widget_class_install_action(widget_class, "pool.add", "s", add_host);
    gtk_widget_class_install_action(widget_class, "pool.open", NULL, open_pool);
    gtk_widget_class_install_action(widget_class, "pool.cancel", NULL, cancel);
    gtk_widget_class_install_action(widget_class, "pool.dismiss", NULL, dismiss);

    gtk_widget_class_set_template_from_resource(widget_class, "/org/thence/Editor/pool/pool-page.ui");
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, views);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, inquiring);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, list_bin);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, form_bin);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, costs_bin);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, map_bin);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, unread_banner);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, trouble_banner);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, file_name);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, progress);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, unread_text);
    gtk_widget_class_bind_template_child(widget_class, ThPoolPage, trouble_text);
}

static void th_pool_page_init(ThPoolPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *th_pool_page_new(ThProject *project)
{
    ThPoolPage *self = g_object_new(TH_TYPE_POOL_PAGE, NULL);

    self->project = g_object_ref(project);
    self->list = TH_PANEL(th_host_list_new(project));
    self->form = TH_PANEL(th_host_form_new(project));
    adw_bin_set_child(self->list_bin, GTK_WIDGET(self->list));
    adw_bin_set_child(self->form_bin, GTK_WIDGET(self->form));
    adw_bin_set_child(self->costs_bin, th_cost_grid_new(project));
    adw_bin_set_child(self->map_bin, th_map_view_new(project));
    g_signal_connect_object(project, "state-changed", G_CALLBACK(show_file), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(project, "changed", G_CALLBACK(drop_outdated_trouble), self, G_CONNECT_SWAPPED);
    show_file(self);
    return GTK_WIDGET(self);
}
