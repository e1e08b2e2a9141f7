/* A form for the chosen host, beside the verdict on it. */
#include "model/architecture.h"
#include "panels/fields.h"
#include "pool/parts.h"
#include "pool/verdict.h"

#include <glib/gi18n.h>

typedef struct {
    ThProject *project;
    ThElement *host;
} Form;

static bool is_virtual(const ThElement *host)
{
    return g_str_equal(th_element_text_of(host, "virtual"), "true");
}

static GtkWidget *labelled(const char *label, GtkWidget *field)
{
    return th_column_of(th_label_new(label, "caption-heading"), field);
}

static GtkWidget *new_text(const Form *form, const char *attribute, const char *label,
                           const char *placeholder)
{
    return labelled(label, th_text_field_new(form->project, form->host, attribute, label, placeholder));
}

static void add_pair(GtkWidget *box, GtkWidget *first, GtkWidget *second)
{
    GtkWidget *pair = th_box_of(GTK_ORIENTATION_HORIZONTAL, 12, first, second, NULL);

    gtk_box_set_homogeneous(GTK_BOX(pair), TRUE);
    gtk_box_append(GTK_BOX(box), pair);
}

/* A wrong one is shown as text, which has room to say why. */
static GtkWidget *new_architecture(const Form *form)
{
    g_autofree char *fault = th_host_fault(form->host, "arch");

    if (fault)
        return new_text(form, "arch", _("Architecture"), NULL);
    if (!is_virtual(form->host))
        return NULL;
    return labelled(_("Architecture"),
                    th_choice_field_new(form->project, form->host, "arch", _("Architecture"),
                                        th_known_architectures, _("this machine’s")));
}

static bool has_rare_settings(const ThElement *host)
{
    for (int setting = TH_SETTING_DIRECTORY; setting < TH_N_SETTINGS; setting++) {
        if (setting != TH_SETTING_SETUP && th_element_get(host, th_setting_names[setting]))
            return true;
    }
    return false;
}

static GtkWidget *new_rare_settings(const Form *form)
{
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 12,
                                  "margin-top", 12, NULL);

    add_pair(box, new_text(form, "cc", _("C Compiler"), _("automatic")),
             new_text(form, "cflags", _("C Flags"), _("the usual")));
    add_pair(box, new_text(form, "fc", _("Fortran Compiler"), _("automatic")),
             new_text(form, "fflags", _("Fortran Flags"), _("the usual")));
    add_pair(box, new_text(form, "cxx", _("C++ Compiler"), _("automatic")),
             new_text(form, "cxxflags", _("C++ Flags"), _("the usual")));
    add_pair(box, new_text(form, "directory", _("Working Directory"), _("automatic")),
             new_text(form, "python", _("Python Interpreter"), _("automatic")));
    if (form->host->tag == TH_TAG_HOST)
        gtk_box_append(GTK_BOX(box), new_text(form, "pvmd", _("PVM Daemon"), _("automatic")));
    return g_object_new(GTK_TYPE_EXPANDER, "label", _("Compilers and Paths"), "child", box, "expanded",
                        has_rare_settings(form->host), NULL);
}

static void add_route_and_setup(GtkWidget *box, const Form *form)
{
    static const char *const routes[] = {"pvm", "ssh", NULL};
    bool is_queue = form->host->tag == TH_TAG_SLURM;

    add_pair(
        box, new_text(form, "setup", _("Commands to Run First"), "module load …"),
        labelled(_("Route"), th_choice_field_new(form->project, form->host, "route", _("Route"),
                                                 routes + is_queue, is_queue ? "srun" : _("automatic"))));
}

static GtkWidget *new_queue_fields(const Form *form)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 12);

    gtk_box_append(GTK_BOX(box),
                   th_row_of(th_line_new(_("Slurm Queue"), "heading"), th_delete_button_new(form->host)));
    add_pair(box, labelled(_("Name"), th_name_field_new(form->project, form->host, "name", _("Name"))),
             new_text(form, "login", _("Login Host"), _("this machine")));
    add_pair(box, new_text(form, "jobs", _("Most Jobs at Once"), "1"),
             new_text(form, "slots", _("Slots in Each Job"), "1"));
    gtk_box_append(GTK_BOX(box),
                   new_text(form, "options", _("Options for sbatch"), "--time=60 --partition=…"));
    add_pair(box, new_text(form, "memory", _("Memory"), _("the usual")),
             new_text(form, "gpus", _("GPUs"), "0"));
    add_pair(box, new_text(form, "idle", _("Seconds to Stay Idle"), "60"),
             new_text(form, "speed", _("Relative Speed"), _("as measured")));
    add_route_and_setup(box, form);
    gtk_box_append(GTK_BOX(box), new_rare_settings(form));
    return box;
}

static GtkWidget *new_fields(const Form *form)
{
    ThElement *host = form->host;
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 12);

    gtk_box_append(GTK_BOX(box), th_row_of(th_line_new(_("Host"), "heading"), th_delete_button_new(host)));
    add_pair(box, labelled(_("Name"), th_name_field_new(form->project, host, "name", _("Name"))),
             new_architecture(form));
    /* A virtual host has neither, unless by a mistake, which must be within reach. */
    if (!is_virtual(host) || th_element_get(host, "address") || th_element_get(host, "login"))
        add_pair(box, new_text(form, "address", _("Address"), _("its name")),
                 new_text(form, "login", _("Login"), _("as ssh is configured")));
    add_pair(box, new_text(form, "slots", _("Slots (Calls at Once)"), _("by its cores")),
             new_text(form, "speed", _("Relative Speed"), _("as measured")));
    add_pair(box, new_text(form, "memory", _("Memory"), _("as found")),
             new_text(form, "gpus", _("GPUs"), _("as found")));
    if (!is_virtual(host) || th_element_get(host, "route") || th_element_get(host, "setup"))
        add_route_and_setup(box, form);
    gtk_box_append(GTK_BOX(box),
                   th_flag_field_new(form->project, host, "virtual", _("Virtual: it is on this machine")));
    gtk_box_append(GTK_BOX(box), new_rare_settings(form));
    return box;
}

static GtkWidget *build(ThProject *project)
{
    Form form = {project, th_chosen_host(project)};

    if (!form.host)
        return g_object_new(ADW_TYPE_STATUS_PAGE, "icon-name", "network-workgroup-symbolic", "title",
                            _("No Hosts"), "description", _("A pool needs at least one."), NULL);

    GtkWidget *verdict = th_verdict_view_new(project);
    GtkWidget *halves = th_box_of(
        GTK_ORIENTATION_HORIZONTAL, 24,
        form.host->tag == TH_TAG_SLURM ? new_queue_fields(&form) : new_fields(&form), verdict, NULL);
    gtk_widget_set_valign(verdict, GTK_ALIGN_START);
    gtk_box_set_homogeneous(GTK_BOX(halves), TRUE);
    return th_scroller_new(g_object_new(ADW_TYPE_CLAMP, "child", th_padded(halves, 18), "maximum-size", 1200,
                                        "tightening-threshold", 1200, NULL));
}

static void summarise(ThProject *project, GString *summary)
{
    const ThElement *host = th_chosen_host(project);
    g_string_append_printf(summary, "%p %d", (void *)host, host && is_virtual(host));
}

GtkWidget *th_host_form_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
