/* Starting `thence run` with the project's inputs, and sending it commands. */
#include "run/child.h"

#include "base/error.h"
#include "run/inputs.h"
#include "run/reuse-button.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>

#define READ_SIZE 65536

void th_child_stop(ThChild *self)
{
    if (self->process)
        g_subprocess_send_signal(self->process, SIGINT);
}

void th_child_tell(ThChild *self, const char *command)
{
    g_autofree char *line = g_strconcat(command, "\n", NULL);

    if (self->process)
        send(self->control, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void th_child_let_go(ThChild *self)
{
    shutdown(self->control, SHUT_WR);
}

static void tell_of_each(ThChild *self, const char *verb, GHashTable *ids, GHashTable *except)
{
    GHashTableIter iter;
    void *id;

    for (g_hash_table_iter_init(&iter, ids); g_hash_table_iter_next(&iter, &id, NULL);) {
        g_autofree char *command = g_strconcat(verb, " ", id, NULL);
        if (!g_hash_table_contains(except, id))
            th_child_tell(self, command);
    }
}

static void add_copy(void *id, void *value, void *set)
{
    g_hash_table_add(set, g_strdup(id));
}

static void tell_changes(ThChild *self, const char *add, const char *remove, GHashTable *told,
                         GHashTable *wanted)
{
    tell_of_each(self, add, wanted, told);
    tell_of_each(self, remove, told, wanted);
    g_hash_table_remove_all(told);
    g_hash_table_foreach(wanted, add_copy, told);
}

void th_child_follow_watch(ThChild *self, const ThWatch *watch)
{
    tell_changes(self, "break", "unbreak", self->breakpoints, watch->breakpoints);
    tell_changes(self, "probe", "unprobe", self->probes, watch->probes);
}

static void on_ended(GObject *source, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    ThChild *self = data;

    g_subprocess_wait_finish(G_SUBPROCESS(source), result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    g_autoptr(GSubprocess) process = g_steal_pointer(&self->process);

    self->messages = g_utf8_make_valid(self->heard->str, (gssize)self->heard->len);
    if (error)
        self->status = TH_ERROR_FAILED;
    else if (g_subprocess_get_if_exited(process))
        self->status = g_subprocess_get_exit_status(process);
    else
        self->status = g_subprocess_get_term_sig(process) == SIGINT ? TH_ERROR_INTERRUPTED : TH_ERROR_FAILED;
    self->follower->expects_writer = false;
    self->options.changed(self->options.data);
}

static void listen_to(ThChild *self);

static void on_heard(GObject *stream, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_input_stream_read_bytes_finish(G_INPUT_STREAM(stream), result, &error);
    ThChild *self = data;

    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    if (!bytes || g_bytes_get_size(bytes) == 0) {
        g_subprocess_wait_async(self->process, self->cancellable, on_ended, self);
        return;
    }
    g_string_append_len(self->heard, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    listen_to(self);
    self->options.changed(self->options.data);
}

static void listen_to(ThChild *self)
{
    g_input_stream_read_bytes_async(g_subprocess_get_stderr_pipe(self->process), READ_SIZE,
                                    G_PRIORITY_DEFAULT, self->cancellable, on_heard, self);
}

static bool add_place(const char *where, ThProject *project, GStrvBuilder *command, GError **error)
{
    if (g_str_equal(where, "pool")) {
        if (!th_project_save_pool(project, error))
            return false;
        g_strv_builder_add_many(command, "--pool", project->pool->path, NULL);
    } else if (g_str_equal(where, "serial")) {
        g_strv_builder_add(command, "--serial");
    } else if (!g_str_equal(where, "machine")) {
        g_strv_builder_add_many(command, "--hosts", where, "--slots", "1", NULL);
    }
    return true;
}

/* A file, and an array of numbers that is too large for the trace, are shown from where they are saved. */
static void add_outputs(const ThWorkDir *work_dir, ThProject *project, GStrvBuilder *command)
{
    static const char *const others[] = {"string", "file", "object", NULL};
    g_autofree char *results = g_build_filename(work_dir->path, "results", NULL);

    g_strv_builder_add_many(command, "--results", results, NULL);
    TH_FOR_CHILDREN (arg, project->program->root) {
        if (arg->tag != TH_TAG_ARG || !g_str_has_suffix(th_element_text_of(arg, "intent"), "out") ||
            g_strv_contains(others, th_element_text_of(arg, "type")))
            continue;
        const char *name = th_element_text_of(arg, "name");
        g_autofree char *binding = g_strdup_printf("%s=%s/%s.npy", name, work_dir->path, name);
        g_strv_builder_add_many(command, "--out", binding, NULL);
    }
}

static GSubprocess *launch(ThChild *self, ThProject *project, const char *trace, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    int ends[2];

    g_strv_builder_add_many(command, "run", project->program->path, "--trace", trace, "--control", "--quiet",
                            NULL);
    if (self->options.schedule)
        g_strv_builder_add_many(command, "--schedule", self->options.schedule, NULL);
    if (!add_place(self->options.where, project, command, error))
        return NULL;
    th_inputs_add_options(project, command);
    th_reuse_add_options(project, command);
    add_outputs(self->work_dir, project, command);

    /* Unlike a pipe, a socket can be written to with no risk of SIGPIPE. */
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        g_set_error_literal(error, G_IO_ERROR, (int)g_io_error_from_errno(errno), g_strerror(errno));
        return NULL;
    }
    self->control = ends[0];
    g_subprocess_launcher_take_stdin_fd(launcher, ends[1]);
    return th_project_launch(project, launcher, command, error);
}

ThChild *th_child_start(ThProject *project, ThWatch *watch, ThChildOptions options)
{
    g_autoptr(GError) error = NULL;
    ThChild *self = g_new(ThChild, 1);

    *self = (ThChild){.options = options,
                      .work_dir = th_work_dir_new(&error),
                      .heard = g_string_new(NULL),
                      .control = -1,
                      .breakpoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .probes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .program_text = g_strdup(project->program_text),
                      .cancellable = g_cancellable_new()};
    g_autofree char *trace =
        self->work_dir ? g_build_filename(self->work_dir->path, "run.trace", NULL) : NULL;
    self->process = trace ? launch(self, project, trace, &error) : NULL;
    if (!self->process) {
        self->status = TH_ERROR_REFUSED;
        self->messages = g_utf8_make_valid(error->message, -1);
        return self;
    }
    self->follower = th_follower_new(watch, trace, options.changed, options.data);
    self->follower->expects_writer = true;
    th_child_follow_watch(self, watch);
    if (!options.starts_paused)
        th_child_tell(self, "continue");
    listen_to(self);
    return self;
}

void th_child_free(ThChild *self)
{
    th_child_stop(self);
    g_cancellable_cancel(self->cancellable);
    g_object_unref(self->cancellable);
    g_clear_object(&self->process);
    g_clear_pointer(&self->follower, th_follower_free);
    g_clear_pointer(&self->work_dir, th_work_dir_remove);
    if (self->control >= 0)
        close(self->control);
    g_hash_table_unref(self->breakpoints);
    g_hash_table_unref(self->probes);
    g_free(self->program_text);
    g_string_free(self->heard, TRUE);
    g_free(self->messages);
    g_free(self);
}
