#include "coordinator/rehearsal.h"

#include "coordinator/run-private.h"

typedef struct {
    ThStep step;
    ThRoutine routine;
} Role;

struct ThRehearsal {
    ThRun run;
    ThRunOptions options;
    ThPlan plan;
    const ThScript *script;
    int n_submitted;
    Role *roles;      /* By routine. */
    ThEvent **ends;   /* By cue. */
    ThPiece **pieces; /* By the script's, like the next. */
    int *n_reads;
};

ThRehearsal *th_rehearsal_new(const ThRunOptions *options, const ThScript *script)
{
    ThRehearsal *self = g_new0(ThRehearsal, 1);

    self->script = script;
    self->options = *options;
    self->options.plan = &self->plan;
    self->plan.has_local_calls = script->has_local_calls;
    self->roles = g_new0(Role, script->n_routines + 1);
    self->ends = g_new0(ThEvent *, script->cues->len);
    self->pieces = g_new0(ThPiece *, script->pieces->len);
    self->n_reads = g_new0(int, script->pieces->len);
    for (int i = 0; i <= script->n_routines; i++) {
        self->roles[i].routine.number = i;
        self->roles[i].step.routine = &self->roles[i].routine;
    }
    th_run_init(&self->run, &self->options);
    self->run.start = *options->clock;
    for (int host = 0; host < options->n_hosts; host++)
        self->run.host_states[host] = TH_HOST_READY;
    return self;
}

void th_rehearsal_free(ThRehearsal *self)
{
    th_run_clear(&self->run);
    g_free(self->run.statistics.hosts);
    g_array_unref(self->run.statistics.losses);
    g_free(self->roles);
    g_free(self->ends);
    g_free(self->pieces);
    g_free(self->n_reads);
    g_free(self);
}

int th_rehearsal_next(const ThRehearsal *self)
{
    return self->n_submitted + 1 < (int)self->script->cues->len &&
                   self->run.events.n_pending < th_unfolder_window(&self->run)
               ? self->n_submitted
               : -1;
}

static const ThScriptPiece *describe(const ThRehearsal *self, int piece)
{
    return &g_array_index(self->script->pieces, ThScriptPiece, piece);
}

/* Its claim is given up with its last read, as a variable's would be. */
static ThPiece *make_piece(ThRehearsal *self, int number)
{
    const ThScriptPiece *wanted = describe(self, number);
    ThPiece *piece = th_piece_new(&self->run.ledger, TH_UINT8, &(ThSpan){0, wanted->bytes}, 1,
                                  wanted->is_reported ? TH_PIECE_REPORTED : 0);

    piece->name = wanted->name;
    piece->maker = wanted->maker + 1;
    return self->pieces[number] = piece;
}

static void pass_read(ThRehearsal *self, ThTask *task, int operand, const ThScriptRead *read)
{
    if (!self->pieces[read->piece])
        make_piece(self, read->piece)->host = 0;

    ThPiece *piece = self->pieces[read->piece];
    th_parts_add(&th_task_set_section(task, operand, TH_UINT8, &read->bytes, 1)->parts, &task->scratch, piece,
                 &read->bytes);
    if (++self->n_reads[read->piece] == describe(self, read->piece)->n_reads)
        th_piece_release(piece);
}

static ThTask *draft(ThRehearsal *self, const ThCue *cue, ThEvent *after)
{
    Role *role = &self->roles[cue->routine];
    int n_operands = cue[1].first_read - cue->first_read, operand = 0;

    for (int piece = cue->first_output; piece >= 0; piece = describe(self, piece)->next_output)
        n_operands++;
    role->routine.local = cue->kind == TH_CUE_LOCAL_CALL;
    ThTask *task = th_task_new(&self->run, cue->kind == TH_CUE_CHORE ? TH_TASK_GATHER : TH_TASK_CALL,
                               &(ThOrigin){.step = &role->step, .after = after}, n_operands);

    for (int read = cue->first_read; read < cue[1].first_read; read++)
        pass_read(self, task, operand++, &g_array_index(self->script->reads, ThScriptRead, read));
    for (int number = cue->first_output; number >= 0; number = describe(self, number)->next_output) {
        ThPiece *piece = make_piece(self, number);
        th_task_set_output(task, th_task_set_section(task, operand++, TH_UINT8, piece->box, 1),
                           th_piece_claim(piece));
    }
    return task;
}

void th_rehearsal_submit(ThRehearsal *self)
{
    int number = self->n_submitted++;
    const ThCue *cue = &g_array_index(self->script->cues, ThCue, number);
    ThJoin join = {0};

    for (int wait = cue->first_wait; wait < cue[1].first_wait; wait++)
        th_join_add(&self->run.events, &join, self->ends[g_array_index(self->script->waits, int, wait)]);
    self->ends[number] = th_join_seal(&self->run.events, &join);
    if (cue->kind == TH_CUE_INSTANT)
        return;

    ThTask *task = draft(self, cue, self->ends[number]);
    task->mark = number + 1;
    th_task_submit(task, &self->ends[number]);
}

void th_rehearsal_dispatch(ThRehearsal *self)
{
    th_dispatch(&self->run);
}

void th_rehearsal_hear(ThRehearsal *self, int host, ThReader *reports)
{
    th_take_reports(&self->run, host, reports);
}

int th_rehearsal_cue_of(const ThRehearsal *self, int64_t ticket)
{
    return (int)((const ThTask *)self->run.tasks->pdata[ticket])->mark - 1;
}

bool th_rehearsal_is_over(const ThRehearsal *self)
{
    return self->n_submitted + 1 == (int)self->script->cues->len && self->run.n_tasks == 0;
}

const ThStatistics *th_rehearsal_statistics(const ThRehearsal *self)
{
    return &self->run.statistics;
}
