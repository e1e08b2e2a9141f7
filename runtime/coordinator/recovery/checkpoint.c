/* Opening and loading a checkpoint, holding it against the run, and replacing its file with a newer one. */
#include "coordinator/recovery/checkpoint.h"

#include "base/error.h"
#include "coordinator/recovery/saved-values.h"
#include "coordinator/tasks/taken-failure.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION 1
#define NAME "thence.checkpoint"
#define DRAFT_NAME "thence.checkpoint.draft"

static guint hash_key(const void *data)
{
    const int64_t *key = data;
    uint64_t hash = 0;

    for (int64_t i = 1; i <= key[0]; i++)
        hash = (hash + (uint64_t)key[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean keys_are_equal(const void *a, const void *b)
{
    const int64_t *first = a, *second = b;
    return first[0] == second[0] && memcmp(first + 1, second + 1, (size_t)first[0] * sizeof *first) == 0;
}

static void free_saved(ThSaved *saved)
{
    th_state_file_reader_clear(&saved->reader);
    g_hash_table_unref(saved->calls);
    g_array_unref(saved->contents);
    g_array_unref(saved->values);
    g_free(saved->changed_input);
    g_free(saved);
}

static bool take_call(ThSaved *saved, ThReader fields)
{
    const int64_t *key = fields.next;
    size_t length = th_get_count(&fields), bytes;

    fields.next += length;
    ThReader outputs = fields;
    while (th_reader_has_more(&fields))
        th_state_file_get_elements(&saved->reader, &fields, &bytes);
    if (fields.bad)
        return false;
    g_hash_table_insert(saved->calls, (void *)key, g_memdup2(&outputs, sizeof outputs));
    if (saved->cut_off && keys_are_equal(key, saved->cut_off))
        saved->cut_off = NULL;
    return true;
}

static bool take_contents(ThSaved *saved, ThReader fields)
{
    ThReader rest = fields;
    size_t bytes;

    th_get_contents_id(&rest);
    th_state_file_get_elements(&saved->reader, &rest, &bytes);
    return !rest.bad && g_array_append_val(saved->contents, fields);
}

static bool take_entry(ThSaved *saved, ThEntryKind kind, ThReader fields)
{
    const int64_t *key = fields.next;

    /* All the arrays before a snapshot, or before the results, are its own. */
    if ((kind == TH_ENTRY_SNAPSHOT || kind == TH_ENTRY_RESULTS) && saved->reader.has_broken_array)
        return false;
    saved->is_finished = kind == TH_ENTRY_FINISHED;
    if (kind == TH_ENTRY_HEAD)
        saved->head = fields;
    else if (kind == TH_ENTRY_SNAPSHOT)
        saved->snapshot = fields;
    else if (kind == TH_ENTRY_RESULTS)
        saved->results = fields;
    else if (kind == TH_ENTRY_FAILURES)
        saved->failures = fields;
    else if (kind == TH_ENTRY_VALUE)
        g_array_append_val(saved->values, fields);
    else if (kind == TH_ENTRY_CONTENTS)
        return take_contents(saved, fields);
    else if (kind == TH_ENTRY_BEGUN)
        saved->cut_off = th_get_count(&fields) > 0 ? key : NULL;
    return kind != TH_ENTRY_CALL || take_call(saved, fields);
}

/* What follows a damaged entry may rest on it, so the reading stops there. */
static ThSaved *read_saved(int file, bool is_sealed)
{
    ThSaved *saved = g_new0(ThSaved, 1);
    ThStateFileReader *reader = &saved->reader;
    ThEntryKind kind;
    ThReader fields;

    saved->calls = g_hash_table_new_full(hash_key, keys_are_equal, NULL, g_free);
    saved->contents = g_array_new(FALSE, FALSE, sizeof(ThReader));
    saved->values = g_array_new(FALSE, FALSE, sizeof(ThReader));
    if (!th_state_file_read(reader, file, is_sealed))
        return saved;
    for (int64_t start = reader->next; th_state_file_next(reader, &kind, &fields); start = reader->next) {
        if (!take_entry(saved, kind, fields)) {
            reader->next = start;
            reader->is_damaged = true;
            break;
        }
    }
    return saved;
}

bool th_checkpoint_load(ThCheckpoint *checkpoint)
{
    g_clear_pointer(&checkpoint->saved, free_saved);
    checkpoint->saved = read_saved(checkpoint->state_file->file, checkpoint->state_file->is_sealed);
    return checkpoint->saved->head.next || checkpoint->state_file->error != 0;
}

static ThStateFile *new_state_file(const ThCheckpoint *checkpoint)
{
    if (checkpoint->directory)
        return th_state_file_new(
            openat(checkpoint->lock, DRAFT_NAME, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), true);

    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "thence-state-XXXXXX", NULL);
    ThStateFile *state_file = th_state_file_new(g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600), false);
    if (state_file->file >= 0)
        unlink(path);
    return state_file;
}

static ThStateFile *add_head(const ThCheckpoint *checkpoint, ThStateFile *state_file, bool has_snapshot)
{
    ThWriter head = {0};

    TH_PUT(&head, VERSION, has_snapshot);
    for (char **digest = checkpoint->identity; digest && *digest; digest++)
        th_put_string(&head, *digest);
    th_state_file_append(state_file, TH_ENTRY_HEAD, &head);
    th_writer_clear(&head);
    return state_file;
}

ThStateFile *th_checkpoint_draft(const ThCheckpoint *checkpoint)
{
    return add_head(checkpoint, new_state_file(checkpoint), true);
}

void th_checkpoint_discard(const ThCheckpoint *checkpoint, ThStateFile *draft)
{
    if (checkpoint->directory)
        unlinkat(checkpoint->lock, DRAFT_NAME, 0);
    th_state_file_free(draft);
}

int th_checkpoint_commit(ThCheckpoint *checkpoint, ThStateFile *draft)
{
    th_state_file_sync(draft);
    if (draft->error == 0 && checkpoint->directory &&
        renameat(checkpoint->lock, DRAFT_NAME, checkpoint->lock, NAME) != 0)
        draft->error = errno;

    int error = draft->error;
    if (error != 0) {
        th_checkpoint_discard(checkpoint, draft);
        return error;
    }
    if (checkpoint->directory)
        fsync(checkpoint->lock);
    g_clear_pointer(&checkpoint->state_file, th_state_file_free);
    checkpoint->state_file = draft;
    return 0;
}

ThCheckpoint *th_checkpoint_new_private(void)
{
    ThCheckpoint *checkpoint = g_new0(ThCheckpoint, 1);

    checkpoint->lock = -1;
    checkpoint->state_file = add_head(checkpoint, new_state_file(checkpoint), false);
    return checkpoint;
}

static bool refuse_directory(const char *directory, int cause, GError **error)
{
    return th_refuse(error, _("%s: error: cannot keep a checkpoint there: %s"), directory, g_strerror(cause));
}

static bool take_directory(ThCheckpoint *checkpoint, GError **error)
{
    const char *directory = checkpoint->directory;

    if (g_mkdir_with_parents(directory, 0777) != 0 ||
        (checkpoint->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return refuse_directory(directory, errno, error);
    if (flock(checkpoint->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return th_refuse(error, _("%s: error: another run is keeping its checkpoint there"), directory);
    return true;
}

/* Returns NULL, with errno set, if the file cannot be opened. */
static ThSaved *read_directory(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, NAME, NULL);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;

    ThSaved *saved = read_saved(file, true);
    close(file);
    return saved;
}

static const char *name_of_input(const char *input)
{
    return strchrnul(input, ' ') + (strchr(input, ' ') != NULL);
}

/* Another pool may read more files or fewer, so only one that has been replaced counts. `head` has the old
 * ones left. */
static char *find_changed_input(ThReader head, char **inputs)
{
    g_autoptr(GHashTable) gone = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) old = g_hash_table_new(g_str_hash, g_str_equal);

    while (th_reader_has_more(&head)) {
        const char *input = th_get_string(&head);
        g_hash_table_add(old, (char *)input);
        if (!g_strv_contains((const char *const *)inputs, input))
            g_hash_table_add(gone, (char *)name_of_input(input));
    }
    for (; *inputs; inputs++) {
        if (!g_hash_table_contains(old, *inputs) && g_hash_table_contains(gone, name_of_input(*inputs)))
            return g_utf8_make_valid(name_of_input(*inputs), -1);
    }
    return NULL;
}

static bool check_sources(const ThCheckpoint *checkpoint, ThReader head, char **identity, const char *resumed,
                          GError **error)
{
    ThSaved *saved = checkpoint->saved;

    saved->has_other_sources = !g_str_equal(th_get_string(&head), identity[0]);
    if (!saved->has_other_sources)
        saved->has_other_sources = (saved->changed_input = find_changed_input(head, identity + 1)) != NULL;
    if (!saved->has_other_sources || !saved->is_finished)
        return true;
    g_autofree char *change = th_checkpoint_describe_change(saved);
    return th_refuse(error,
                     _("%s: error: the checkpoint is of a run that has finished, with other sources%s; "
                       "remove it to start anew"),
                     resumed, change);
}

char *th_checkpoint_describe_change(const ThSaved *saved)
{
    return saved->changed_input ? g_strdup_printf(_(" (%s differs)"), saved->changed_input) : g_strdup("");
}

static bool check_saved(const ThCheckpoint *checkpoint, const char *resumed, const ThPlan *plan,
                        GError **error)
{
    const ThSaved *saved = checkpoint->saved;
    ThReader head = saved->head;

    if (th_get(&head) > VERSION)
        return th_refuse(error, _("%s: error: the checkpoint is from a later release of Thence"), resumed);
    if ((th_get(&head) != 0) != (saved->snapshot.next || saved->results.next) || head.bad)
        return th_refuse(error, _("%s: error: the checkpoint is damaged"), resumed);
    if (!g_str_equal(th_get_string(&head), checkpoint->identity[0]))
        return th_refuse(error, _("%s: error: the checkpoint is of another program than %s as it is now"),
                         resumed, plan->path);
    for (int i = 0; i < plan->n_args; i++) {
        if (!g_str_equal(th_get_string(&head), checkpoint->identity[i + 1]))
            return th_refuse(error,
                             _("%s: error: the checkpoint is of a run with other inputs: '%s' differs"),
                             resumed, plan->args[i].name);
    }
    return check_sources(checkpoint, head, checkpoint->identity + plan->n_args + 1, resumed, error);
}

/* One with no work in it is not worth keeping. */
static bool is_unfinished(const char *directory)
{
    ThSaved *saved = read_directory(directory);
    bool is_unfinished = saved && !saved->is_finished &&
                         (saved->snapshot.next || saved->results.next || saved->cut_off ||
                          g_hash_table_size(saved->calls) > 0);

    g_clear_pointer(&saved, free_saved);
    return is_unfinished;
}

/* What is sound is copied, even within one directory, so that nothing is ever written over. */
static ThStateFile *copy_saved(const ThCheckpoint *checkpoint)
{
    const ThSaved *saved = checkpoint->saved;
    ThStateFile *state_file = new_state_file(checkpoint);

    th_state_file_copy(&saved->reader, state_file);
    return saved->has_other_sources
               ? add_head(checkpoint, state_file, saved->snapshot.next || saved->results.next)
               : state_file;
}

static bool is_same_directory(const ThCheckpoint *checkpoint, const char *other)
{
    struct stat ours, theirs;

    return other && fstat(checkpoint->lock, &ours) == 0 && stat(other, &theirs) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

static bool open_checkpoint(ThCheckpoint *checkpoint, const char *resumed, bool may_be_new,
                            const ThPlan *plan, GError **error)
{
    g_autofree char *path = resumed ? g_build_filename(resumed, NAME, NULL) : NULL;

    if (path && !may_be_new && access(path, F_OK) != 0 && errno == ENOENT)
        return th_refuse(error, _("%s: error: there is no checkpoint there"), resumed);
    if (!take_directory(checkpoint, error))
        return false;
    if (resumed && !(checkpoint->saved = read_directory(resumed)) && errno != ENOENT)
        return th_refuse(error, _("%s: error: cannot read the checkpoint: %s"), resumed, g_strerror(errno));
    if (checkpoint->saved && !check_saved(checkpoint, resumed, plan, error))
        return false;
    if (!is_same_directory(checkpoint, resumed) && is_unfinished(checkpoint->directory))
        return th_refuse(error,
                         _("%s: error: it holds the checkpoint of a run that has not finished\n"
                           "  Go on from it with --resume, or remove it to start anew."),
                         checkpoint->directory);

    int cause = th_checkpoint_commit(
        checkpoint,
        checkpoint->saved ? copy_saved(checkpoint) : add_head(checkpoint, new_state_file(checkpoint), false));
    return cause == 0 || refuse_directory(checkpoint->directory, cause, error);
}

ThCheckpoint *th_checkpoint_open(const char *directory, const char *resumed, bool may_be_new,
                                 const ThPlan *plan, char **identity, GError **error)
{
    g_autoptr(ThCheckpoint) checkpoint = g_new(ThCheckpoint, 1);

    *checkpoint = (ThCheckpoint){g_strdup(directory), -1, g_strdupv(identity)};
    return open_checkpoint(checkpoint, resumed, may_be_new, plan, error) ? g_steal_pointer(&checkpoint)
                                                                         : NULL;
}

int th_checkpoint_load_values(ThCheckpoint *checkpoint, const char *directory)
{
    const ThSaved *saved = checkpoint->saved;
    int error = 0;

    for (guint i = 0; directory && i < saved->contents->len && error == 0; i++)
        error = th_load_contents(&saved->reader, &g_array_index(saved->contents, ThReader, i), directory);
    for (guint i = 0; i < saved->values->len && error == 0; i++)
        th_load_value(checkpoint->state_file, &g_array_index(saved->values, ThReader, i), directory);
    return error;
}

void th_checkpoint_put_failures(ThStateFile *draft, const GPtrArray *failures)
{
    ThWriter fields = {0};

    for (guint i = 0; i < failures->len; i++)
        th_put_taken_failure(&fields, failures->pdata[i]);
    if (failures->len > 0)
        th_state_file_append(draft, TH_ENTRY_FAILURES, &fields);
    th_writer_clear(&fields);
}

void th_checkpoint_get_failures(const ThCheckpoint *checkpoint, const ThPlan *plan, GPtrArray *failures)
{
    ThReader fields = checkpoint->saved ? checkpoint->saved->failures : (ThReader){0};

    for (ThTakenFailure *failure;
         th_reader_has_more(&fields) && (failure = th_get_taken_failure(&fields, plan));)
        g_ptr_array_add(failures, failure);
}

/* Returns its place. */
static int64_t put_result(ThStateFile *draft, const ThArray *array)
{
    if (array->file)
        return th_state_file_put_array(draft, array->file, array->file->whole);
    int64_t bytes = th_array_bytes(array->type, array->view.rank, array->view.extents);
    ThStateEntry elements = th_state_file_begin(draft, TH_ENTRY_ARRAY, bytes);

    th_state_file_fill(&elements, array->data, (size_t)bytes);
    th_save_values(draft, array->type, array->data, th_view_count(&array->view));
    return elements.start;
}

int th_checkpoint_save_results(ThCheckpoint *checkpoint, const GPtrArray *outputs, const GPtrArray *failures)
{
    ThStateFile *draft = th_checkpoint_draft(checkpoint);
    ThWriter fields = {0};

    th_checkpoint_put_failures(draft, failures);
    th_put(&fields, outputs->len);
    for (guint i = 0; i < outputs->len; i++) {
        const ThArray *array = outputs->pdata[i];
        if (!array)
            continue;
        th_put_words(&fields, array->view.extents, (size_t)array->view.rank);
        th_put(&fields, put_result(draft, array));
    }
    th_state_file_append(draft, TH_ENTRY_RESULTS, &fields);
    th_writer_clear(&fields);
    return th_checkpoint_commit(checkpoint, draft);
}

static ThArray *read_result(const ThSaved *saved, ThReader *fields, const ThDeclaration *arg,
                            const ThArrayFile *like)
{
    int64_t extents[TH_MAX_RANK];
    size_t bytes;

    for (int d = 0; d < arg->rank; d++)
        extents[d] = th_get_within(fields, 0, INT64_MAX);
    const void *elements = th_state_file_get_elements(&saved->reader, fields, &bytes);
    if (like && !fields->bad &&
        th_box_volume(like->whole, like->rank) * (int64_t)th_type_size(like->type) == (int64_t)bytes) {
        ThArrayFile *file =
            th_array_file_new(_("the checkpoint"), like->type, like->whole, like->rank, false);
        th_state_file_place(&saved->reader, elements, file);
        return th_array_new_in_file(file);
    }
    ThArray *array = !fields->bad && !like && th_array_bytes(arg->type, arg->rank, extents) == (int64_t)bytes
                         ? th_array_new(arg->type, arg->rank, extents, false, NULL)
                         : NULL;

    fields->bad |= !array;
    if (array && bytes > 0)
        memcpy(array->data, elements, bytes);
    return array;
}

GPtrArray *th_checkpoint_results(const ThCheckpoint *checkpoint, const ThPlan *plan,
                                 ThArrayFile *const *files)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)th_array_free);
    ThReader fields = checkpoint->saved->results;

    fields.bad = th_get(&fields) != plan->n_args;
    for (const ThDeclaration *arg = plan->args; arg < plan->args + plan->n_args; arg++)
        g_ptr_array_add(outputs, arg->intent == TH_INTENT_IN
                                     ? NULL
                                     : read_result(checkpoint->saved, &fields, arg, files[arg->slot]));
    return fields.bad ? NULL : g_steal_pointer(&outputs);
}

void th_checkpoint_finish(ThCheckpoint *checkpoint)
{
    th_state_file_append(checkpoint->state_file, TH_ENTRY_FINISHED, &(ThWriter){0});
}

void th_checkpoint_free(ThCheckpoint *checkpoint)
{
    g_clear_pointer(&checkpoint->saved, free_saved);
    g_clear_pointer(&checkpoint->state_file, th_state_file_free);
    if (checkpoint->lock >= 0)
        close(checkpoint->lock);
    g_strfreev(checkpoint->identity);
    g_free(checkpoint->directory);
    g_free(checkpoint);
}
