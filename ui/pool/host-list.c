/* The pool's hosts, each with how it stands. Choosing a row puts it in the form. */
#include "model/architecture.h"
#include "pool/parts.h"
#include "pool/verdict.h"

#include <glib/gi18n.h>

ThElement *th_chosen_host(ThProject *project)
{
    ThElement *host = project->chosen_host, *pool = project->pool->root;
    g_autoptr(GPtrArray) hosts = th_project_hosts(project);

    return host && host->parent == pool ? host : hosts->len > 0 ? hosts->pdata[0] : NULL;
}

char *th_describe_kind(const ThElement *element)
{
    ThPoolHost *host = th_host_identity(element);
    char *kind =
        host->kind == TH_HOST_QUEUE     ? g_strdup(_("Slurm queue"))
        : host->kind != TH_HOST_VIRTUAL ? g_strdup(_("Another machine"))
        : th_pool_host_is_emulated(host)
            ? g_strdup_printf(_("Emulated %s"), th_architecture_name(host->settings[TH_SETTING_ARCH]))
            : g_strdup(_("Virtual"));

    th_pool_host_free(host);
    return kind;
}

void th_summarise_hosts(ThProject *project, GString *summary)
{
    TH_FOR_CHILDREN (host, project->pool->root) {
        if (th_tag_is_host(host->tag))
            g_string_append_printf(summary, " %p %s %s %s\n", (void *)host, th_pool_element_name(host),
                                   th_element_text_of(host, "virtual"), th_element_text_of(host, "arch"));
    }
}

static char *describe_standing(ThProject *project, const ThElement *host)
{
    JsonObject *verdict = th_verdict_on(project, host);
    char *text = th_host_fault(host, NULL);

    if (!text)
        text = verdict ? th_verdict_summary(verdict) : th_describe_kind(host);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

static void show_choice(GtkWidget *row, ThProject *project)
{
    th_set_css_class(row, "chosen", g_object_get_data(G_OBJECT(row), "element") == th_chosen_host(project));
}

static GtkWidget *new_row(ThProject *project, ThElement *element)
{
    ThPoolHost *host = th_host_identity(element);
    const char *icon = host->kind == TH_HOST_QUEUE      ? "network-workgroup-symbolic"
                       : host->kind != TH_HOST_VIRTUAL  ? "network-server-symbolic"
                       : th_pool_host_is_emulated(host) ? "application-x-firmware-symbolic"
                                                        : "computer-symbolic";
    g_autofree char *fault = th_host_fault(element, NULL), *standing = describe_standing(project, element);
    JsonObject *verdict = th_verdict_on(project, element);
    GtkWidget *lines = th_box_of(GTK_ORIENTATION_VERTICAL, 0, th_line_new(host->name, NULL),
                                 th_line_new(standing, fault ? "error caption" : "dim-label caption"), NULL);
    GtkWidget *contents = th_box_of(GTK_ORIENTATION_HORIZONTAL, 10, gtk_image_new_from_icon_name(icon), lines,
                                    verdict ? th_verdict_icon_new(verdict) : NULL, NULL);
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", contents, NULL);

    th_pool_host_free(host);
    gtk_widget_set_valign(lines, GTK_ALIGN_CENTER);
    g_object_set_data(G_OBJECT(row), "element", element);
    g_signal_connect_object(project, "state-changed", G_CALLBACK(show_choice), row, G_CONNECT_SWAPPED);
    show_choice(row, project);
    return row;
}

static void on_row_activated(GtkWidget *list, GObject *row)
{
    ThProject *project = th_project_around(list);

    project->chosen_host = g_object_get_data(row, "element");
    g_signal_emit_by_name(project, "state-changed");
}

static GtkWidget *build(ThProject *project)
{
    GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                                   (const char *[]){"navigation-sidebar", "hosts", NULL}, NULL);

    TH_FOR_CHILDREN (host, project->pool->root) {
        if (th_tag_is_host(host->tag))
            gtk_list_box_append(GTK_LIST_BOX(list), new_row(project, host));
    }
    th_set_accessible_label(list, _("Hosts"));
    g_signal_connect(list, "row-activated", G_CALLBACK(on_row_activated), NULL);
    return th_scroller_new(list);
}

static void summarise(ThProject *project, GString *summary)
{
    th_summarise_hosts(project, summary);
    TH_FOR_CHILDREN (host, project->pool->root) {
        g_autofree char *standing = th_tag_is_host(host->tag) ? describe_standing(project, host) : NULL;
        if (standing)
            g_string_append_printf(summary, "%s\n", standing);
    }
}

GtkWidget *th_host_list_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
