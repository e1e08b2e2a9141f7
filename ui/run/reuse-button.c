/* The toggle, and keeping the project's outlooks up to date while it is on. */
#include "run/reuse-button.h"

#include "language/check.h"
#include "reuse/outlook.h"
#include "run/inputs.h"

#include <glib/gi18n.h>

#define CACHE_SIZE "10G"
#define SETTLING_MILLISECONDS 150

typedef struct {
    ThProject *project;
    guint timeout;
} Reuse;

/* All programs share it. */
static char *cache_directory(void)
{
    return g_build_filename(g_get_user_cache_dir(), "thence", "results", NULL);
}

void th_reuse_add_options(const ThProject *project, GStrvBuilder *command)
{
    g_autofree char *cache = cache_directory();

    if (project->reuses_results)
        g_strv_builder_add_many(command, "--cache", cache, NULL);
}

static GArray *list_outlooks(ThProject *project, const ThPlan *plan)
{
    g_autofree char *cache = cache_directory();
    g_autofree char *directory = th_project_run_directory(project);
    g_autoptr(GHashTable) unsaved = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) values = th_inputs_list(project, false);
    g_auto(GStrv) files = th_inputs_list(project, true);
    GHashTableIter each;
    void *path, *buffer;

    for (g_hash_table_iter_init(&each, project->sources); g_hash_table_iter_next(&each, &path, &buffer);) {
        if (gtk_text_buffer_get_modified(buffer))
            g_hash_table_add(unsaved, path);
    }
    return th_list_outlooks(cache, plan, (ThGivenInputs){values, files, directory}, unsaved);
}

static void look_ahead(void *data)
{
    Reuse *reuse = data;
    ThProject *project = reuse->project;
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(project->program->path);
    g_autoptr(ThDocumentCache) documents = th_document_cache_new();
    g_autoptr(ThPlan) plan =
        project->reuses_results ? th_check_with_cache(project->program, documents, diagnostics) : NULL;
    g_autoptr(GArray) outlooks = plan ? list_outlooks(project, plan) : NULL;

    reuse->timeout = 0;
    g_hash_table_remove_all(project->outlooks);
    for (guint i = 0; outlooks && i < plan->steps->len; i++) {
        const ThStep *step = plan->steps->pdata[i];
        ThOutlook *outlook = &g_array_index(outlooks, ThOutlook, step->number);
        if (outlook->rerun == TH_RERUN_NOT || step->owner->graph->number != 0)
            continue;
        g_hash_table_insert(project->outlooks, g_strdup(step->id), g_memdup2(outlook, sizeof *outlook));
        outlook->why = NULL;
    }
    g_signal_emit_by_name(project, "outlooks-changed");
}

static void look_ahead_soon(GtkWidget *button)
{
    Reuse *reuse = g_object_get_data(G_OBJECT(button), "reuse");

    g_clear_handle_id(&reuse->timeout, g_source_remove);
    if (reuse->project->reuses_results || g_hash_table_size(reuse->project->outlooks) > 0)
        reuse->timeout = g_timeout_add_once(SETTLING_MILLISECONDS, look_ahead, reuse);
}

/* Nobody else looks after it. */
static void trim_cache(void)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autofree char *cache = cache_directory();

    g_strv_builder_add_many(command, "cache", "trim", cache, "--size", CACHE_SIZE, NULL);
    GSubprocess *process = th_project_launch(NULL, launcher, command, NULL);
    g_clear_object(&process);
}

static void on_toggled(GtkWidget *button, Reuse *reuse)
{
    if ((reuse->project->reuses_results = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(button))))
        trim_cache();
    look_ahead_soon(button);
}

static void free_reuse(void *data)
{
    Reuse *reuse = data;

    g_clear_handle_id(&reuse->timeout, g_source_remove);
    g_object_unref(reuse->project);
    g_free(reuse);
}

GtkWidget *th_reuse_button_new(ThProject *project)
{
    GtkWidget *button = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", _("Reuse Results"), "name", "reuse",
                                     "focus-on-click", FALSE, "tooltip-text",
                                     _("Run Only the Pure Calls Whose Code or Args Have Changed"), NULL);
    Reuse *reuse = g_new0(Reuse, 1);

    reuse->project = g_object_ref(project);
    g_object_set_data_full(G_OBJECT(button), "reuse", reuse, free_reuse);
    g_signal_connect(button, "toggled", G_CALLBACK(on_toggled), reuse);
    g_signal_connect_object(project, "state-changed", G_CALLBACK(look_ahead_soon), button, G_CONNECT_SWAPPED);
    return button;
}
