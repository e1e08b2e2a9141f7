/* Looking up the verdict on a host, and showing it. */
#include "pool/verdict.h"

#include "pool/parts.h"

#include <glib/gi18n.h>

typedef struct {
    const char *words, *icon, *style;
} Grade;

char *th_verdict_key(const ThElement *host)
{
    GString *key = g_string_new(th_pool_element_name(host));

    for (const char *const *name = (const char *[]){"virtual", "slots", "jobs", "memory", "gpus", NULL};
         *name; name++)
        g_string_append_printf(key, "\n%s", th_element_text_of(host, *name));
    for (int setting = 0; setting < TH_N_SETTINGS; setting++)
        g_string_append_printf(key, "\n%s", th_element_text_of(host, th_setting_names[setting]));
    return g_string_free(key, FALSE);
}

JsonObject *th_verdict_on(ThProject *project, const ThElement *host)
{
    g_autofree char *key = th_verdict_key(host);
    return g_hash_table_lookup(project->verdicts, key);
}

/* "" for null. A compiler's words may be in any encoding. */
static char *text_of(JsonObject *object, const char *member)
{
    const char *text = json_object_get_string_member(object, member);
    return g_utf8_make_valid(text ? text : "", -1);
}

static char *message_of(JsonObject *finding)
{
    char *message = text_of(finding, "message");

    message[0] = g_ascii_toupper(message[0]);
    return message;
}

static bool has(JsonObject *finding, const char *member, const char *value)
{
    return g_strcmp0(json_object_get_string_member(finding, member), value) == 0;
}

static Grade grade_of(JsonObject *verdict)
{
    if (json_object_get_boolean_member(verdict, "ok"))
        return (Grade){_("Works"), "emblem-ok-symbolic", "success"};
    if (json_object_get_boolean_member(verdict, "usable"))
        return (Grade){_("Works in Part"), "dialog-warning-symbolic", "warning"};
    return (Grade){_("Cannot Be Used"), "dialog-error-symbolic", "error"};
}

GtkWidget *th_verdict_icon_new(JsonObject *verdict)
{
    Grade grade = grade_of(verdict);
    GtkWidget *icon = gtk_image_new_from_icon_name(grade.icon);

    gtk_widget_add_css_class(icon, grade.style);
    th_set_accessible_label(icon, grade.words);
    return icon;
}

static char *describe_hardware(JsonObject *verdict)
{
    g_autofree char *architecture = text_of(verdict, "arch");
    GString *text = g_string_new(architecture);
    int cores = (int)json_object_get_int_member(verdict, "cores");
    int slots = (int)json_object_get_int_member(verdict, "slots");

    int jobs = (int)json_object_get_int_member(verdict, "jobs");
    g_autofree char *route = text_of(verdict, "route");

    if (jobs > 0) {
        g_string_append_printf(text, ngettext(", up to %d job", ", up to %d jobs", (unsigned long)jobs),
                               jobs);
        g_string_append_printf(text, ngettext(" of %d slot", " of %d slots", (unsigned long)slots), slots);
    } else {
        g_string_append_printf(text, ngettext(", %d core", ", %d cores", (unsigned long)cores), cores);
    }
    if (jobs == 0 && slots > 0)
        g_string_append_printf(text, ngettext(", %d slot", ", %d slots", (unsigned long)slots), slots);
    if (!g_str_equal(route, "pvm") || json_object_get_string_member(verdict, "address"))
        g_string_append_printf(text, _(", through %s"), g_str_equal(route, "pvm") ? "PVM" : route);
    return g_string_free(text, FALSE);
}

char *th_verdict_summary(JsonObject *verdict)
{
    JsonArray *findings = json_object_get_array_member(verdict, "findings");
    const char *worst = json_object_get_boolean_member(verdict, "usable") ? "limit" : "fault";

    for (guint i = 0; i < json_array_get_length(findings); i++) {
        if (has(json_array_get_object_element(findings, i), "weight", worst))
            return message_of(json_array_get_object_element(findings, i));
    }
    return describe_hardware(verdict);
}

static void add_paragraph(GtkWidget *box, const char *text, const char *classes)
{
    GtkWidget *label = th_paragraph_new(NULL, classes);

    th_label_set_start(GTK_LABEL(label), text);
    g_object_set(label, "selectable", TRUE, "focusable", FALSE, "visible", text[0] != '\0', NULL);
    gtk_box_append(GTK_BOX(box), label);
}

static void copy_command(GtkWidget *button, GtkLabel *command)
{
    gdk_clipboard_set_text(gtk_widget_get_clipboard(button), gtk_label_get_text(command));
    th_project_notice(th_project_around(button), _("Copied the command"));
}

static void add_emulation_command(GtkWidget *box, JsonObject *verdict)
{
    g_autofree char *architecture = text_of(verdict, "arch");
    g_autofree char *command = g_strconcat("thence pool emulate ", architecture, NULL);
    GtkWidget *copy = th_icon_button_new("edit-copy-symbolic", _("Copy the Command"));
    GtkWidget *line = g_object_new(GTK_TYPE_BOX, "css-classes", (const char *[]){"command", NULL}, NULL);

    add_paragraph(box, _("Run this in a terminal, and check again:"), NULL);
    add_paragraph(line, command, "code");
    g_signal_connect(copy, "clicked", G_CALLBACK(copy_command), gtk_widget_get_first_child(line));
    gtk_box_append(GTK_BOX(line), copy);
    gtk_box_append(GTK_BOX(box), line);
}

/* After its first line, a message quotes a compiler or a shell. */
static GtkWidget *new_finding(JsonObject *finding, JsonObject *verdict)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 4);
    g_autofree char *message = message_of(finding);
    g_autofree char *remedy = text_of(finding, "remedy");
    g_auto(GStrv) parts = g_strsplit(message, "\n", 2);

    for (int i = 0; parts[i]; i++)
        add_paragraph(box, parts[i],
                      i > 0                            ? "code caption"
                      : has(finding, "weight", "note") ? NULL
                                                       : "heading");
    if (has(finding, "kind", "no-emulator"))
        add_emulation_command(box, verdict);
    else
        add_paragraph(box, remedy, NULL);
    return box;
}

static GtkWidget *new_facts(JsonObject *verdict)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    g_autofree char *hardware = describe_hardware(verdict);
    g_autofree char *cc = text_of(verdict, "cc"), *fc = text_of(verdict, "fc");

    add_paragraph(box, hardware, NULL);
    add_paragraph(box, cc, "dim-label");
    add_paragraph(box, fc, "dim-label");
    return box;
}

static JsonObject *chosen_verdict(ThProject *project)
{
    const ThElement *host = th_chosen_host(project);
    return host ? th_verdict_on(project, host) : NULL;
}

static GtkWidget *build(ThProject *project)
{
    JsonObject *verdict = chosen_verdict(project);
    GtkWidget *card = gtk_box_new(GTK_ORIENTATION_VERTICAL, 12);

    gtk_widget_set_css_classes(card, (const char *[]){"card", "verdict", NULL});
    if (!verdict) {
        gtk_box_append(GTK_BOX(card), th_label_new(_("Not Checked"), "title-4 dim-label"));
        gtk_box_append(GTK_BOX(card),
                       th_paragraph_new(_("Check starts each host and builds the program for it, to tell you "
                                          "what works, or what is wrong and how to mend it."),
                                        "dim-label"));
        return card;
    }
    JsonArray *findings = json_object_get_array_member(verdict, "findings");
    gtk_box_append(GTK_BOX(card),
                   th_row_of(th_verdict_icon_new(verdict), th_label_new(grade_of(verdict).words, "title-4")));
    if (json_object_get_boolean_member(verdict, "usable") || json_object_get_string_member(verdict, "cc"))
        gtk_box_append(GTK_BOX(card), new_facts(verdict));
    for (guint i = 0; i < json_array_get_length(findings); i++)
        gtk_box_append(GTK_BOX(card), new_finding(json_array_get_object_element(findings, i), verdict));
    return card;
}

static void summarise(ThProject *project, GString *summary)
{
    JsonObject *verdict = chosen_verdict(project);
    g_autoptr(JsonNode) node = verdict ? json_node_init_object(json_node_alloc(), verdict) : NULL;
    g_autofree char *text = node ? json_to_string(node, FALSE) : NULL;

    g_string_append(summary, text ? text : "");
}

GtkWidget *th_verdict_view_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
