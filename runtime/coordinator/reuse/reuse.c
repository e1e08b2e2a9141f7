/* A call's way through the cache: its operands are digested, it is looked up, and it is then either answered
 * or sent, and perhaps kept. */
#include "coordinator/reuse/reuse.h"

#include "base/error.h"
#include "coordinator/hosts/orders.h"
#include "coordinator/tasks/probes.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <math.h>
#include <unistd.h>

#define LEAST_SECONDS 20e-3
#define CACHE_BYTES_PER_SECOND 500e6
/* Looking a call up costs it the wait for its inputs. So once a routine has had this many calls, and never
 * one that was worth keeping, the rest go straight to the hosts until one is. */
#define CALLS_TO_JUDGE_BY 64
#define LOOKUPS_PER_ADVANCE 256

struct ThLookup {
    ThReuse *reuse;
    ThTask *task;
    int n_digested; /* Of its args. */
    bool is_queued, has_failed, was_damaged, holds_outputs;
    ThDigest args[];
};

typedef struct {
    bool is_candidate, is_always_kept;
    bool has_kept; /* In this run or an earlier one. */
    int64_t n_unkept;
} RoutineState;

struct ThReuse {
    const ThRunOptions *run;
    const ThReuseOptions *options;
    ThDispatcher *dispatcher;
    ThValueDigests digests;
    ThEntries entries;
    RoutineState *routines;
    GQueue due; /* Tasks whose lookups can go on. */
    ThWriter key;
    bool is_spoilt, has_warned;
};

static const ThCode *code_of(const ThReuse *reuse, const ThRoutine *routine, int host)
{
    return &reuse->options->codes[routine->number * reuse->run->n_hosts + host];
}

static bool is_always_kept(const ThRoutine *routine)
{
    bool makes_files = routine->language == TH_LANGUAGE_SHELL;

    for (int i = 0; i < routine->n_args; i++)
        makes_files |= routine->args[i].type == TH_FILE && routine->args[i].intent != TH_INTENT_IN;
    return makes_files;
}

static RoutineState start_routine(const ThReuse *reuse, const ThRoutine *routine)
{
    RoutineState state = {.is_always_kept = is_always_kept(routine)};

    for (int host = 0; routine->pure && host < reuse->run->n_hosts; host++) {
        const ThCode *code = code_of(reuse, routine, host);
        g_autofree char *mark =
            th_shelved_path(reuse->options->cache->directory, TH_SHELF_CODES, code->portable);
        state.is_candidate |= code->is_known;
        state.has_kept = state.has_kept || (code->is_known && access(mark, F_OK) == 0);
    }
    return state;
}

ThReuse *th_reuse_new(ThDispatcher *dispatcher)
{
    const ThRunOptions *run = dispatcher->options;
    ThReuse *reuse = g_new(ThReuse, 1);

    *reuse = (ThReuse){run, run->reuse, dispatcher, .routines = g_new(RoutineState, run->plan->n_routines)};
    th_value_digests_init(&reuse->digests, dispatcher->hosts);
    reuse->entries = (ThEntries){run->reuse->cache, &reuse->digests, run->contents,
                                 g_hash_table_new_full(th_hash_id, th_ids_are_equal, g_free, NULL)};
    for (int i = 0; i < run->plan->n_routines; i++)
        reuse->routines[i] = start_routine(reuse, &run->plan->routines[i]);
    return reuse;
}

void th_reuse_free(ThReuse *reuse)
{
    th_value_digests_clear(&reuse->digests);
    g_hash_table_unref(reuse->entries.sound);
    g_free(reuse->routines);
    th_writer_clear(&reuse->key);
    g_free(reuse);
}

static RoutineState *state_of(const ThReuse *reuse, const ThTask *task)
{
    return &reuse->routines[task->origin.step->routine->number];
}

static bool is_worth_a_look(const RoutineState *state)
{
    return state->is_candidate &&
           (state->is_always_kept || state->has_kept || state->n_unkept < CALLS_TO_JUDGE_BY);
}

static void start_lookup(ThReuse *reuse, ThTask *task)
{
    size_t bytes = sizeof *task->lookup + (size_t)task->origin.step->routine->n_args * sizeof(ThDigest);

    task->lookup = memset(th_scratch_alloc(&task->scratch, bytes), 0, bytes);
    *task->lookup = (ThLookup){reuse, task};
}

void th_reuse_consider(ThReuse *reuse, ThTask *task)
{
    if (task->here || !is_worth_a_look(state_of(reuse, task)))
        return;
    start_lookup(reuse, task);
    th_task_await_lookup(task, true);
}

static void pass_on(ThReuse *reuse, ThTask *task)
{
    th_task_await_lookup(task, false);
    th_dispatch_reconsider(reuse->dispatcher, task);
}

void th_reuse_reconsider(ThReuse *reuse, ThTask *task)
{
    if (task->lookup->is_queued)
        return;
    if (!is_worth_a_look(state_of(reuse, task))) {
        pass_on(reuse, task);
    } else if (task->n_unmade == 0) {
        task->lookup->is_queued = true;
        g_queue_push_tail_link(&reuse->due, &task->link);
    }
}

static void take_digest(const ThDigest *digest, void *data)
{
    ThLookup *lookup = data;

    lookup->has_failed |= !digest;
    if (digest)
        lookup->args[lookup->n_digested++] = *digest;
    g_queue_push_tail_link(&lookup->reuse->due, &lookup->task->link);
}

/* Returns whether it has them all. */
static bool digest_at_once(ThLookup *lookup)
{
    const ThRoutine *routine = lookup->task->origin.step->routine;

    while (lookup->n_digested < routine->n_args &&
           (routine->args[lookup->n_digested].intent == TH_INTENT_OUT ||
            th_digest_operand_at_once(&lookup->task->operands[lookup->n_digested],
                                      &lookup->args[lookup->n_digested])))
        lookup->n_digested++;
    return lookup->n_digested == routine->n_args;
}

static ThDigest key_of(ThReuse *reuse, const ThTask *task, const ThCode *code)
{
    ThWriter *key = &reuse->key;

    key->length = 0;
    TH_PUT_RECORD(key, code->portable.words[0], code->portable.words[1]);
    for (int i = 0; i < th_task_n_passed(task); i++) {
        const ThOperand *operand = &task->operands[i];
        ThView shape = th_operand_shape(operand);
        TH_PUT(key, operand->output || operand->open, shape.rank);
        th_put_words(key, shape.extents, (size_t)shape.rank);
    }
    th_put_bytes(key, task->lookup->args, (size_t)task->origin.step->routine->n_args * sizeof(ThDigest));
    return th_digest(key->words, key->length * sizeof *key->words);
}

static bool is_like(const ThCode *code, const ThCode *other)
{
    return other->is_known && th_digests_are_equal(code->portable, other->portable);
}

/* The hosts of a pool stand in for each other, so a result from an architecture that it lacks will do. */
static bool fits_pool(const ThReuse *reuse, const ThRoutine *routine, const ThCode *code,
                      const ThCallEntry *entry)
{
    bool has_architecture = false;

    for (int host = 0; host < reuse->run->n_hosts; host++) {
        const ThCode *own = code_of(reuse, routine, host);
        if (!own->is_known || g_strcmp0(reuse->run->hosts[host].architecture, entry->architecture) != 0)
            continue;
        if (is_like(code, own) && th_digests_are_equal(own->platform, entry->platform))
            return true;
        has_architecture = true;
    }
    return !has_architecture;
}

static bool try_code(ThReuse *reuse, ThTask *task, const ThCode *code)
{
    ThDigest key = key_of(reuse, task, code);
    g_autofree char *path = th_shelved_path(reuse->options->cache->directory, TH_SHELF_CALLS, key);
    g_auto(ThCallEntry) entry = {0};
    bool is_damaged = false;

    if (th_call_entry_read(&entry, path, &is_damaged) &&
        fits_pool(reuse, task->origin.step->routine, code, &entry)) {
        is_damaged =
            !th_digests_are_equal(entry.key, key) || !th_call_entry_restore(&reuse->entries, &entry, task);
        /* Trimming goes by when an entry was last used. */
        if (!is_damaged) {
            utimensat(AT_FDCWD, path, NULL, 0);
            return true;
        }
    }
    task->lookup->was_damaged |= is_damaged;
    return false;
}

static bool is_probed(const ThTask *task)
{
    return task->table->tracer && task->table->tracer->probes &&
           th_step_is_probed(task->table->tracer, task->origin.step);
}

static bool answer(ThReuse *reuse, ThTask *task)
{
    const ThRoutine *routine = task->origin.step->routine;

    for (int host = 0; host < reuse->run->n_hosts; host++) {
        const ThCode *code = code_of(reuse, routine, host);
        int first = 0;
        while (first < host && !is_like(code, code_of(reuse, routine, first)))
            first++;
        if (code->is_known && first == host && try_code(reuse, task, code))
            return true;
    }
    return false;
}

/* A claim keeps an output on its host, and from being overwritten there, until it has been kept. */
static void hold_outputs(ThTask *task, bool holds)
{
    for (int i = 0; holds != task->lookup->holds_outputs && i < task->n_operands; i++) {
        ThPiece *output = task->operands[i].output;
        if (output && holds)
            output->claims++;
        else if (output)
            th_piece_unclaim(output);
    }
    task->lookup->holds_outputs = holds;
}

static void look_up(ThReuse *reuse, ThTask *task)
{
    ThLookup *lookup = task->lookup;

    if (!lookup->has_failed && !digest_at_once(lookup)) {
        th_digest_operand(&reuse->digests, &task->operands[lookup->n_digested], take_digest, lookup);
    } else if (!lookup->has_failed && !is_probed(task) && answer(reuse, task)) {
        state_of(reuse, task)->has_kept = true;
        reuse->options->note(task->origin.step, TH_FATE_REUSED, lookup->args, reuse->options->data);
        reuse->dispatcher->hosts->statistics.reused++;
        th_task_reused(task);
    } else {
        hold_outputs(task, true);
        pass_on(reuse, task);
    }
}

static void warn_of_errors(ThReuse *reuse)
{
    if (reuse->entries.error == 0 || reuse->has_warned)
        return;
    g_autofree char *cause = th_describe_errno(reuse->entries.error);

    reuse->has_warned = true;
    th_status_warn(reuse->dispatcher->status, _("the run goes on, but some results cannot be kept in %s: %s"),
                   reuse->options->cache->directory, cause);
}

bool th_reuse_advance(ThReuse *reuse)
{
    bool has_any = reuse->due.head != NULL;

    for (int i = 0; i < LOOKUPS_PER_ADVANCE && reuse->due.head; i++)
        look_up(reuse, g_queue_pop_head_link(&reuse->due)->data);
    has_any |= th_section_readers_advance(&reuse->digests.readers);
    warn_of_errors(reuse);
    return has_any;
}

static void find_change(ThContents *contents, void *changed)
{
    if (th_contents_have_changed(contents))
        *(const char **)changed = contents->path;
}

static bool has_sound_inputs(ThReuse *reuse, const ThTask *task)
{
    const ThRoutine *routine = task->origin.step->routine;
    const char *changed = NULL;

    for (guint i = 0; !reuse->is_spoilt && i < reuse->options->watched->len; i++)
        find_change(reuse->options->watched->pdata[i], (void *)&changed);
    for (int i = 0; !reuse->is_spoilt && i < routine->n_args; i++) {
        if (routine->args[i].type <= TH_STRING || routine->args[i].intent == TH_INTENT_OUT)
            continue;
        g_autoptr(ThArray) handles = th_operand_assemble(&task->operands[i]);
        for (int64_t k = 0; k < th_view_count(&handles->view); k++)
            th_interned_foreach_contents(th_interned_at(th_array_element(handles, k)), find_change,
                                         (void *)&changed);
    }
    if (changed)
        th_status_warn(reuse->dispatcher->status,
                       _("%s has changed during the run, so no more results are kept"), changed);
    reuse->is_spoilt |= changed != NULL;
    return !reuse->is_spoilt;
}

static void mark_code(ThReuse *reuse, RoutineState *state, const ThCode *code)
{
    if (!state->has_kept) {
        ThCacheDraft mark = th_cache_draft_new(reuse->options->cache);
        th_cache_draft_commit(&mark, TH_SHELF_CODES, code->portable);
    }
    state->has_kept = true;
}

/* One that was not looked up may still be kept, if its operands are at hand. */
static ThFate keep(ThReuse *reuse, ThTask *task, double seconds)
{
    RoutineState *state = state_of(reuse, task);
    const ThCode *code = code_of(reuse, task->origin.step->routine, task->host);

    if (!state->is_candidate || !code->is_known || (task->lookup && task->lookup->has_failed))
        return TH_FATE_UNKNOWN;
    if (task->has_failed)
        return TH_FATE_FAILED;
    if (!state->is_always_kept && seconds < LEAST_SECONDS)
        return TH_FATE_SHORT;

    int64_t bytes = th_count_output_bytes(task);
    double bandwidth = task->host == 0
                           ? INFINITY
                           : reuse->run->links[(size_t)task->host * reuse->run->n_hosts].alone.bandwidth;
    if (!state->is_always_kept && (double)bytes / MIN(bandwidth, CACHE_BYTES_PER_SECOND) > seconds)
        return TH_FATE_BULKY;
    mark_code(reuse, state, code);
    if (!task->lookup)
        start_lookup(reuse, task);
    if (bytes < 0 || task->n_unmade > 0 || !digest_at_once(task->lookup) || !has_sound_inputs(reuse, task))
        return TH_FATE_UNKNOWN;
    th_call_entry_write(&reuse->entries,
                        &(ThCallEntry){.key = key_of(reuse, task, code),
                                       code->platform,
                                       reuse->run->hosts[task->host].architecture},
                        task);
    return is_probed(task) ? TH_FATE_PROBED : task->lookup->was_damaged ? TH_FATE_MENDED : TH_FATE_KEPT;
}

void th_reuse_keep(ThReuse *reuse, ThTask *task, double seconds)
{
    ThFate fate = keep(reuse, task, seconds);
    bool has_args = task->lookup && task->lookup->n_digested == task->origin.step->routine->n_args;

    state_of(reuse, task)->n_unkept += fate == TH_FATE_SHORT || fate == TH_FATE_BULKY;
    reuse->options->note(task->origin.step, fate, has_args ? task->lookup->args : NULL, reuse->options->data);
    if (task->lookup)
        hold_outputs(task, false);
}

void th_reuse_wind_up(ThReuse *reuse)
{
    ThHosts *hosts = reuse->dispatcher->hosts;

    while (!th_section_readers_are_idle(&reuse->digests.readers) && !hosts->status->must_restart &&
           !*reuse->run->interrupted)
        th_hosts_hear(hosts, !th_section_readers_advance(&reuse->digests.readers));
    warn_of_errors(reuse);
}
