/* Keeping the results of long calls as they come, and answering those calls from there after a loss.
 *
 * A call is known by its step and its indices, and those of the nodes that called its graph, which are the
 * same however the run is scheduled. */
#include "coordinator/recovery/journal.h"

#include "coordinator/recovery/saved-values.h"

#include <glib/gi18n.h>

/* A call is journalled if it took this many times longer than that will. The coordinator writes for all the
 * slots, so with many of them the ratio is higher. */
#define LEAST_RATIO 50
#define RATIO_PER_SLOT 10
#define ENTRY_SECONDS 20e-6
#define STATE_FILE_BYTES_PER_SECOND 300e6

void th_journal_init(ThJournal *journal, ThStatus *status, ThPieceSaver *saver, ThCheckpoint *checkpoint)
{
    *journal =
        (ThJournal){status, saver, checkpoint, .saved_calls = g_new0(int64_t, status->options->n_hosts)};
}

void th_journal_clear(ThJournal *journal)
{
    g_free(journal->saved_calls);
    th_writer_clear(&journal->key);
}

static void put_step(ThWriter *key, const ThStep *step, const int64_t *indices)
{
    th_put(key, step->number);
    th_put_words(key, indices + 1, (size_t)step->owner->depth);
}

static void put_key(ThWriter *writer, const ThTask *task)
{
    size_t start = writer->length;

    th_put(writer, 0);
    put_step(writer, task->origin.step, task->origin.indices);
    for (const ThInvocation *invocation = task->origin.invocation; invocation->caller;
         invocation = invocation->outer)
        put_step(writer, invocation->caller, invocation->indices);
    writer->words[start] = (int64_t)(writer->length - start - 1);
}

/* It lasts until the next. */
static const int64_t *key_of(ThJournal *journal, const ThTask *task)
{
    ThWriter *key = &journal->key;

    key->length = 0;
    put_key(key, task);
    return key->words;
}

static ThPendingEntry *start_entry(ThJournal *journal, const ThTask *task, ThEntryKind kind)
{
    ThPendingEntry *entry = th_pending_entry_new(journal->saver, journal->checkpoint->state_file, kind);

    put_key(&entry->fields, task);
    return entry;
}

char *th_journal_describe(const ThPlan *plan, const int64_t *key)
{
    const ThStep *step = key[1] >= 1 && key[1] <= plan->steps->len ? plan->steps->pdata[key[1] - 1] : NULL;

    /* Indices go by depth from 1, so the step's number fills the place of none. */
    return step && key[0] >= 1 + step->owner->depth ? th_step_describe(step, key + 1) : NULL;
}

void th_journal_consult(ThJournal *journal, ThTask *task)
{
    const ThSaved *saved = journal->checkpoint->saved;

    if (saved && g_hash_table_size(saved->calls) > 0)
        task->here = g_hash_table_contains(saved->calls, key_of(journal, task));
    task->is_journalled = !task->here && task->origin.step->routine->local;
}

/* Its extents, and then its elements. */
static bool replay_sized(const ThSaved *saved, ThReader *outputs, ThTask *task, int number)
{
    const ThOperand *operand = &task->operands[number];
    ThView shape = th_operand_shape(operand);
    size_t bytes;
    const void *extents = th_state_file_get_elements(&saved->reader, outputs, &bytes);

    if (outputs->bad || bytes != (size_t)shape.rank * sizeof *shape.extents)
        return false;
    memcpy(shape.extents, extents, bytes);
    const void *elements = th_state_file_get_elements(&saved->reader, outputs, &bytes);
    if (outputs->bad || th_array_bytes(operand->type, shape.rank, shape.extents) != (int64_t)bytes)
        return false;
    ThArray *array = th_array_new_small(operand->type, &shape, operand->column_major);
    memcpy(array->data, elements, bytes);
    th_task_set_result(task, number, array);
    return true;
}

static void replay_failure(const ThSaved *saved, ThReader *outputs, ThTask *task)
{
    size_t bytes;
    const int64_t *words = th_state_file_get_elements(&saved->reader, outputs, &bytes);
    ThTakenFailure *failure =
        th_get_taken_failure(&(ThReader){words, words + bytes / sizeof *words}, task->table->options->plan);

    if (failure)
        g_ptr_array_add(task->table->taken, failure);
}

char *th_journal_replay(ThJournal *journal, ThTask *task)
{
    const ThSaved *saved = journal->checkpoint->saved;
    const int64_t *key = key_of(journal, task);
    ThReader outputs = *(ThReader *)g_hash_table_lookup(saved->calls, key);

    g_hash_table_remove(saved->calls, key);
    for (int i = 0; i < task->n_operands; i++) {
        ThPiece *output = task->operands[i].output;
        size_t bytes;
        if (task->operands[i].open && !replay_sized(saved, &outputs, task, i))
            return g_strdup(_("what the checkpoint has of this call does not fit it"));
        if (!output)
            continue;
        const void *elements = th_state_file_get_elements(&saved->reader, &outputs, &bytes);
        if (outputs.bad || (int64_t)bytes != output->bytes)
            return g_strdup(_("what the checkpoint has of this call does not fit it"));
        th_state_file_fill_piece(&saved->reader, elements, output);
    }
    if (th_reader_has_more(&outputs))
        replay_failure(saved, &outputs, task);
    return NULL;
}

void th_journal_check(ThJournal *journal)
{
    const ThCheckpoint *checkpoint = journal->checkpoint;

    if (checkpoint->state_file->error == 0)
        return;
    const char *cause = g_strerror(checkpoint->state_file->error);
    if (checkpoint->directory)
        th_status_fail(journal->status, _("cannot write the checkpoint in %s: %s"), checkpoint->directory,
                       cause);
    else if (!journal->has_warned)
        th_status_warn(journal->status, _("the run cannot save its work in %s, for when a host is lost: %s"),
                       th_checkpoint_place(checkpoint), cause);
    journal->has_warned = true;
}

/* A claim keeps an output on its host until it has been fetched. */
static void for_each_output(const ThTask *task, void (*action)(ThPiece *))
{
    for (int i = 0; i < task->n_operands; i++) {
        if (task->operands[i].output)
            action(task->operands[i].output);
    }
}

static void keep(ThPiece *piece)
{
    piece->claims++;
}

bool th_journal_begin_local(ThJournal *journal, ThTask *task)
{
    if (journal->sent)
        return false;
    th_pending_entry_close(start_entry(journal, task, TH_ENTRY_BEGUN));
    th_journal_check(journal);
    if (journal->status->error)
        return false;
    journal->sent = task;
    journal->is_reported = false;
    journal->n_begun++;
    for_each_output(journal->sent, keep);
    return true;
}

void th_journal_withdrawn(ThJournal *journal)
{
    if (!journal->sent || journal->is_reported)
        return;
    th_state_file_append(journal->checkpoint->state_file, TH_ENTRY_BEGUN, &(ThWriter){(int64_t[]){0}, 1});
    for_each_output(g_steal_pointer(&journal->sent), th_piece_unclaim);
    journal->n_begun--;
}

static void finish_local(void *data)
{
    ThJournal *journal = data;

    journal->is_incomplete |= journal->checkpoint->state_file->error != 0;
    th_task_done(g_steal_pointer(&journal->sent));
}

static int64_t count_bytes(const ThJournal *journal, const ThTask *task, int number)
{
    const ThOperand *operand = &task->operands[number];
    const ThArray *sized = operand->open ? task->results->pdata[number] : NULL;
    int64_t size = (int64_t)th_type_size(operand->type);

    if (!sized && !operand->output)
        return 0;
    int64_t count = sized ? th_view_count(&sized->view) : operand->output->bytes / size;
    return count * size + th_count_unsaved_bytes(journal->checkpoint->state_file, operand->type,
                                                 sized ? sized->data : operand->output->storage, count);
}

static void put_outputs(ThPendingEntry *entry, const ThTask *task)
{
    for (int i = 0; i < task->n_operands; i++) {
        const ThPiece *output = task->operands[i].output;
        const ThArray *sized = task->operands[i].open ? task->results->pdata[i] : NULL;
        if (output)
            th_pending_entry_put(entry, output, output->box);
        if (!sized)
            continue;
        th_put(&entry->fields, 0);
        th_put_bytes(&entry->fields, sized->view.extents, (size_t)sized->view.rank * sizeof(int64_t));
        th_pending_entry_put_array(entry, sized);
    }
    if (!task->has_failed)
        return;
    ThWriter failure = {0};
    th_put_taken_failure(&failure, task->taken);
    th_put(&entry->fields, 0);
    th_put_bytes(&entry->fields, failure.words, failure.length * sizeof(int64_t));
    th_writer_clear(&failure);
}

/* It must come after its producers, and none of its outputs may have given way to a later call's. */
static bool is_worth_keeping(const ThJournal *journal, const ThTask *task, double seconds)
{
    const ThRunOptions *options = task->table->options;
    double ratio = MAX(LEAST_RATIO, RATIO_PER_SLOT * journal->saver->hosts->n_slots), bytes = 0;

    if (seconds < ratio * ENTRY_SECONDS || task->n_unmade > 0)
        return false;
    for (int i = 0; i < task->n_operands; i++) {
        const ThPiece *output = task->operands[i].output;
        if (output && !th_piece_is_known(output) && output->host == TH_NO_HOST)
            return false;
        bytes += (double)count_bytes(journal, task, i);
    }
    double bandwidth = options->links[(size_t)task->host * options->n_hosts].alone.bandwidth;
    return seconds >= ratio * (ENTRY_SECONDS + bytes / MIN(bandwidth, STATE_FILE_BYTES_PER_SECOND)) &&
           journal->checkpoint->state_file->error == 0;
}

void th_journal_finish(ThJournal *journal, ThTask *task, double seconds)
{
    bool is_journalled = task->is_journalled;

    journal->n_calls++;
    journal->busy_seconds += seconds;
    /* A call that has failed might not do so again, and later ones that are kept have gone by its failure. */
    if (!is_journalled && !task->has_failed && !is_worth_keeping(journal, task, seconds)) {
        journal->unsaved_seconds += seconds;
        th_task_done(task);
        return;
    }

    ThPendingEntry *entry = start_entry(journal, task, TH_ENTRY_CALL);
    put_outputs(entry, task);
    entry->tally = &journal->saved_calls[task->host];
    journal->n_vain_losses = 0;
    if (is_journalled) {
        for_each_output(task, th_piece_unclaim);
        journal->is_reported = true;
        entry->appended = finish_local;
        entry->data = journal;
    }
    th_pending_entry_close(entry);
    if (!is_journalled)
        th_task_done(task);
}
