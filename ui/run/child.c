/* Starting `thence run` with the project's inputs, and sending it commands. */
#include "run/child.h"

#include "base/error.h"
#include "run/inputs.h"
#include "run/reuse-button.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#define READ_SIZE 4096
#define TRACE_FILE "run.trace"
#define MESSAGE_FILE "messages"

void th_child_stop(ThChild *self)
{
    if (self->process)
        g_subprocess_send_signal(self->process, SIGINT);
    else if (self->is_running)
        pidfd_send_signal(self->pidfd, SIGINT, NULL, 0);
}

void th_child_tell(ThChild *self, const char *command)
{
    g_autofree char *line = g_strconcat(command, "\n", NULL);

    if (self->process && self->is_running)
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

static void read_messages(ThChild *self)
{
    char text[READ_SIZE];

    for (ssize_t got; (got = pread(self->message_file, text, sizeof text, (off_t)self->heard->len)) > 0;)
        g_string_append_len(self->heard, text, got);
}

/* Only its parent can learn a process's status, so a left run's is taken from its trace. */
static void on_followed(void *data)
{
    ThChild *self = data;
    const ThFollower *follower = self->follower;

    read_messages(self);
    if (!self->process && follower->is_finished)
        self->status = !follower->trace                                                ? TH_ERROR_REFUSED
                       : follower->trace->state == TH_TRACE_INTERRUPTED                ? TH_ERROR_INTERRUPTED
                       : th_follower_has_succeeded(follower) || follower->is_too_large ? 0
                                                                                       : TH_ERROR_FAILED;
    self->options.changed(self->options.data);
}

static void note_end(ThChild *self)
{
    read_messages(self);
    self->is_running = self->follower->expects_writer = false;
    self->messages = g_utf8_make_valid(self->heard->str, (gssize)self->heard->len);
}

static void on_ended(GObject *source, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    GSubprocess *process = G_SUBPROCESS(source);
    ThChild *self = data;

    g_subprocess_wait_finish(process, result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    if (error)
        self->status = TH_ERROR_FAILED;
    else if (g_subprocess_get_if_exited(process))
        self->status = g_subprocess_get_exit_status(process);
    else
        self->status = g_subprocess_get_term_sig(process) == SIGINT ? TH_ERROR_INTERRUPTED : TH_ERROR_FAILED;
    note_end(self);
    self->options.changed(self->options.data);
}

static gboolean on_left_run_ended(int pidfd, GIOCondition condition, void *data)
{
    ThChild *self = data;

    self->exit_watch = 0;
    note_end(self);
    self->options.changed(self->options.data);
    return G_SOURCE_REMOVE;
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

static GSubprocess *launch(ThChild *self, ThProject *project, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
    g_autofree char *trace = g_build_filename(self->work_dir->path, TRACE_FILE, NULL);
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
    if ((self->message_file =
             openat(self->work_dir->lock, MESSAGE_FILE, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) < 0 ||
        pipe2(self->lifeline, O_CLOEXEC) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        g_set_error_literal(error, G_IO_ERROR, (int)g_io_error_from_errno(errno), g_strerror(errno));
        return NULL;
    }
    self->control = ends[0];
    g_subprocess_launcher_take_stdin_fd(launcher, ends[1]);
    g_subprocess_launcher_take_stderr_fd(launcher, fcntl(self->message_file, F_DUPFD_CLOEXEC, 0));
    g_subprocess_launcher_take_fd(launcher, fcntl(self->work_dir->lock, F_DUPFD_CLOEXEC, 0),
                                  self->work_dir->lock);
    return th_project_launch_on_lifeline(project, launcher, command, self->lifeline[0], error);
}

static ThChild *new_child(ThChildOptions options, ThWorkDir *work_dir, char *program_text)
{
    ThChild *self = g_new(ThChild, 1);

    *self = (ThChild){.options = options,
                      .work_dir = work_dir,
                      .heard = g_string_new(NULL),
                      .pidfd = -1,
                      .note = -1,
                      .control = -1,
                      .lifeline = {-1, -1},
                      .message_file = -1,
                      .breakpoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .probes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .program_text = program_text,
                      .cancellable = g_cancellable_new()};
    return self;
}

static void follow(ThChild *self, ThWatch *watch)
{
    g_autofree char *trace = g_build_filename(self->work_dir->path, TRACE_FILE, NULL);

    self->follower = th_follower_new(watch, trace, on_followed, self);
    self->is_running = self->follower->expects_writer = true;
}

ThChild *th_child_start(ThProject *project, ThWatch *watch, ThChildOptions options)
{
    g_autoptr(GError) error = NULL;
    ThChild *self = new_child(options, th_work_dir_new(&error), g_strdup(project->program_text));

    self->process = self->work_dir ? launch(self, project, &error) : NULL;
    if (!self->process) {
        self->status = TH_ERROR_REFUSED;
        self->messages = g_utf8_make_valid(error->message, -1);
        return self;
    }
    follow(self, watch);
    th_child_follow_watch(self, watch);
    if (!options.starts_paused)
        th_child_tell(self, "continue");
    g_subprocess_wait_async(self->process, self->cancellable, on_ended, self);
    return self;
}

ThChild *th_child_find(ThProject *project, ThWatch *watch, ThChildOptions options)
{
    ThLeftRun left;

    if (!th_take_left_run(project->program->path, &left))
        return NULL;
    ThChild *self = new_child(options, left.work_dir, left.program_text);

    self->pidfd = left.process;
    self->note = left.note;
    self->message_file = openat(self->work_dir->lock, MESSAGE_FILE, O_RDONLY | O_CLOEXEC);
    follow(self, watch);
    if (self->pidfd >= 0)
        self->exit_watch = g_unix_fd_add(self->pidfd, G_IO_IN, on_left_run_ended, self);
    else
        note_end(self);
    return self;
}

bool th_child_leave(ThChild *self, const ThProject *project, GError **error)
{
    const char *id = self->process ? g_subprocess_get_identifier(self->process) : NULL;

    if (self->process &&
        !th_note_left_run(self->work_dir, project->program->path, self->program_text, id ? id : "0", error))
        return false;
    if (self->process)
        fcntl(self->lifeline[0], F_SETFL, 0);
    return self->is_left = true;
}

void th_child_free(ThChild *self)
{
    const int descriptors[] = {self->pidfd,       self->note,        self->control,
                               self->lifeline[0], self->lifeline[1], self->message_file};

    if (!self->is_left)
        th_child_stop(self);
    g_clear_handle_id(&self->exit_watch, g_source_remove);
    g_cancellable_cancel(self->cancellable);
    g_object_unref(self->cancellable);
    g_clear_object(&self->process);
    g_clear_pointer(&self->follower, th_follower_free);
    if (self->work_dir)
        (self->is_left ? th_work_dir_free : th_work_dir_remove)(self->work_dir);
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    }
    g_hash_table_unref(self->breakpoints);
    g_hash_table_unref(self->probes);
    g_free(self->program_text);
    g_string_free(self->heard, TRUE);
    g_free(self->messages);
    g_free(self);
}
