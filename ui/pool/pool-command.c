/* Starting `thence pool`, and taking in its JSON when it ends. */
#include "pool/pool-command.h"

#include "pool/verdict.h"

#include <glib/gi18n.h>
#include <signal.h>

struct ThPoolCommand {
    ThProject *project;
    ThQuestion question;
    GSubprocess *process;
    GCancellable *cancellable;
    GHashTable *keys; /* From a host's name to its verdict's key, as they were at the start. */
    bool omits_program;
    ThPoolCommandEnded ended;
    void *data;
};

static char *text_of(GBytes *bytes)
{
    gsize length = bytes ? g_bytes_get_size(bytes) : 0;
    return g_utf8_make_valid(length > 0 ? g_bytes_get_data(bytes, NULL) : "", (gssize)length);
}

/* A host that is not in the pool is this machine, which a pool of other machines needs too. */
static char *keep_verdicts(ThPoolCommand *self, JsonArray *verdicts)
{
    char *trouble = NULL;

    for (guint i = 0; i < json_array_get_length(verdicts); i++) {
        JsonObject *verdict = json_array_get_object_element(verdicts, i);
        const char *key = g_hash_table_lookup(self->keys, json_object_get_string_member(verdict, "name"));
        g_autofree char *summary = th_verdict_summary(verdict);
        if (key)
            g_hash_table_insert(self->project->verdicts, g_strdup(key), json_object_ref(verdict));
        else if (!trouble)
            trouble = g_strdup_printf(_("This machine cannot lead the pool. %s"), summary);
    }
    g_signal_emit_by_name(self->project, "state-changed");
    if (!trouble && self->omits_program)
        return g_strdup(_("The program was not built for the hosts, since it has errors."));
    return trouble;
}

/* Files beside the program go by their names alone, and excerpts from them are dropped. */
static char *describe_failure(const ThPoolCommand *self, const char *messages)
{
    g_autofree char *directory = g_path_get_dirname(self->project->program->path);
    g_autofree char *prefix = g_strconcat(directory, "/", NULL);
    g_autoptr(GString) text = g_string_new(messages[0] ? messages : _("It ended without an answer."));
    g_autoptr(GRegex) excerpt = g_regex_new("\\n[ \\d]+\\| .*", 0, 0, NULL);

    g_string_replace(text, prefix, "", 0);
    return g_strchomp(g_regex_replace_literal(excerpt, text->str, -1, 0, "", 0, NULL));
}

static char *take_answer(ThPoolCommand *self, const char *output, const char *messages)
{
    g_autoptr(JsonNode) root = json_from_string(output, NULL);
    JsonObject *answer = root && JSON_NODE_HOLDS_OBJECT(root) ? json_node_get_object(root) : NULL;

    if (!answer || !json_object_has_member(answer, "hosts"))
        return describe_failure(self, messages);
    if (self->question == TH_QUESTION_CHECK)
        return keep_verdicts(self, json_object_get_array_member(answer, "hosts"));
    th_project_load_measurements(self->project);
    return th_project_host_warnings(self->project, messages);
}

static void on_ended(GObject *process, GAsyncResult *result, void *data)
{
    g_autoptr(GBytes) output_bytes = NULL, message_bytes = NULL;
    g_autoptr(GError) error = NULL;
    ThPoolCommand *self = data;

    g_subprocess_communicate_finish(G_SUBPROCESS(process), result, &output_bytes, &message_bytes, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    g_autofree char *output = text_of(output_bytes), *messages = text_of(message_bytes);
    g_autofree char *trouble = take_answer(self, output, messages);
    self->ended(self->data, trouble);
}

static GSubprocess *launch(ThProject *project, ThQuestion question, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();

    if (!th_project_save(project, error) || !th_project_save_pool(project, error))
        return NULL;
    g_strv_builder_add_many(arguments, "pool", question == TH_QUESTION_CHECK ? "check" : "probe", "--json",
                            "--pool", project->pool->path, NULL);
    if (question == TH_QUESTION_CHECK && project->diagnostics->n_errors == 0)
        g_strv_builder_add_many(arguments, "--program", project->program->path, NULL);
    return th_project_launch(project, launcher, arguments, error);
}

ThPoolCommand *th_pool_command_start(ThProject *project, ThQuestion question, ThPoolCommandEnded ended,
                                     void *data, GError **error)
{
    GSubprocess *process = launch(project, question, error);
    if (!process)
        return NULL;

    g_autoptr(GPtrArray) hosts = th_project_hosts(project);
    ThPoolCommand *self = g_new(ThPoolCommand, 1);
    *self = (ThPoolCommand){.project = project,
                            .question = question,
                            .process = process,
                            .cancellable = g_cancellable_new(),
                            .keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            .omits_program = project->diagnostics->n_errors > 0,
                            .ended = ended,
                            .data = data};
    for (guint i = 0; i < hosts->len; i++)
        g_hash_table_insert(self->keys, g_strdup(th_pool_element_name(hosts->pdata[i])),
                            th_verdict_key(hosts->pdata[i]));
    if (question == TH_QUESTION_CHECK) {
        g_hash_table_remove_all(project->verdicts);
        g_signal_emit_by_name(project, "state-changed");
    }
    g_subprocess_communicate_async(process, NULL, self->cancellable, on_ended, self);
    return self;
}

void th_pool_command_free(ThPoolCommand *self)
{
    g_subprocess_send_signal(self->process, SIGINT);
    g_cancellable_cancel(self->cancellable);
    g_object_unref(self->cancellable);
    g_object_unref(self->process);
    g_hash_table_unref(self->keys);
    g_free(self);
}
