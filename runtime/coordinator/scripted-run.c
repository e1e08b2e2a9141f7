/* Turning a script's tasks into real ones, as the window has room for them. */
#include "coordinator/scripted-run.h"

#include "coordinator/layers.h"
#include "coordinator/reports.h"

typedef struct {
    ThStep step;
    ThRoutine routine;
} Stub;

struct ThScriptedRun {
    ThRun run;
    ThRunOptions options;
    ThPlan plan;
    const ThScript *script;
    int n_submitted;
    Stub *stubs;      /* By routine. */
    ThEvent **ends;   /* By scripted task. */
    ThPiece **pieces; /* By the script's, like the next. */
    int *n_reads;
};

ThScriptedRun *th_scripted_run_new(const ThRunOptions *options, const ThScript *script)
{
    ThScriptedRun *self = g_new0(ThScriptedRun, 1);

    self->script = script;
    self->options = *options;
    self->options.plan = &self->plan;
    self->plan.has_local_calls = script->has_local_calls;
    self->stubs = g_new0(Stub, script->n_routines + 1);
    self->ends = g_new0(ThEvent *, script->tasks->len);
    self->pieces = g_new0(ThPiece *, script->pieces->len);
    self->n_reads = g_new0(int, script->pieces->len);
    for (int i = 0; i <= script->n_routines; i++) {
        self->stubs[i].routine.number = i;
        self->stubs[i].step.routine = &self->stubs[i].routine;
    }
    th_run_init(&self->run, &self->options);
    th_status_start(&self->run.status);
    for (int host = 0; host < options->n_hosts; host++)
        th_hosts_note_ready(&self->run.hosts, host);
    return self;
}

void th_scripted_run_free(ThScriptedRun *self)
{
    th_run_clear(&self->run);
    g_free(self->stubs);
    g_free(self->ends);
    g_free(self->pieces);
    g_free(self->n_reads);
    g_free(self);
}

int th_scripted_run_next(const ThScriptedRun *self)
{
    return self->n_submitted + 1 < (int)self->script->tasks->len &&
                   self->run.tasks.events.n_pending < th_unfolder_window(&self->run.unfolder)
               ? self->n_submitted
               : -1;
}

static const ThScriptPiece *describe(const ThScriptedRun *self, int piece)
{
    return &g_array_index(self->script->pieces, ThScriptPiece, piece);
}

/* Its claim is given up with its last read, as a variable's would be. */
static ThPiece *make_piece(ThScriptedRun *self, int number)
{
    const ThScriptPiece *wanted = describe(self, number);
    ThPiece *piece = th_piece_new(&self->run.registry, TH_UINT8, &(ThSpan){0, wanted->bytes}, 1,
                                  wanted->is_reported ? TH_PIECE_REPORTED : 0);

    piece->name = wanted->name;
    piece->maker = wanted->maker + 1;
    return self->pieces[number] = piece;
}

static void pass_read(ThScriptedRun *self, ThTask *task, int operand, const ThScriptRead *read)
{
    if (!self->pieces[read->piece])
        make_piece(self, read->piece)->host = 0;

    ThPiece *piece = self->pieces[read->piece];
    th_parts_add(&th_task_set_section(task, operand, TH_UINT8, &read->bytes, 1)->parts, &task->scratch, piece,
                 &read->bytes);
    if (++self->n_reads[read->piece] == describe(self, read->piece)->n_reads)
        th_piece_release(piece);
}

static ThTask *draft(ThScriptedRun *self, const ThScriptTask *script_task, ThEvent *after)
{
    Stub *stub = &self->stubs[script_task->routine];
    int n_operands = script_task[1].first_read - script_task->first_read, operand = 0;

    for (int piece = script_task->first_output; piece >= 0; piece = describe(self, piece)->next_output)
        n_operands++;
    stub->routine.local = script_task->kind == TH_SCRIPT_TASK_LOCAL_CALL;
    ThTask *task = th_task_new(&self->run.tasks,
                               script_task->kind == TH_SCRIPT_TASK_BUILTIN ? TH_TASK_GATHER : TH_TASK_CALL,
                               &(ThOrigin){.step = &stub->step, .after = after}, n_operands);

    for (int read = script_task->first_read; read < script_task[1].first_read; read++)
        pass_read(self, task, operand++, &g_array_index(self->script->reads, ThScriptRead, read));
    for (int number = script_task->first_output; number >= 0; number = describe(self, number)->next_output) {
        ThPiece *piece = make_piece(self, number);
        th_task_set_output(task, th_task_set_section(task, operand++, TH_UINT8, piece->box, 1),
                           th_piece_claim(piece));
    }
    return task;
}

void th_scripted_run_submit(ThScriptedRun *self)
{
    int number = self->n_submitted++;
    const ThScriptTask *script_task = &g_array_index(self->script->tasks, ThScriptTask, number);
    ThJoin join = {0};

    for (int wait = script_task->first_wait; wait < script_task[1].first_wait; wait++)
        th_join_add(&self->run.tasks.events, &join,
                    self->ends[g_array_index(self->script->waits, int, wait)]);
    self->ends[number] = th_join_seal(&self->run.tasks.events, &join);
    if (script_task->kind == TH_SCRIPT_TASK_INSTANT)
        return;

    ThTask *task = draft(self, script_task, self->ends[number]);
    task->mark = number + 1;
    th_task_submit(task, &self->ends[number]);
}

void th_scripted_run_dispatch(ThScriptedRun *self)
{
    th_dispatch(&self->run.dispatcher);
}

void th_scripted_run_hear(ThScriptedRun *self, int host, ThReader *reports)
{
    th_take_reports(&self->run, host, reports);
}

int th_scripted_run_task_of(const ThScriptedRun *self, int64_t ticket)
{
    return (int)((const ThTask *)self->run.tasks.by_ticket->pdata[ticket])->mark - 1;
}

bool th_scripted_run_is_over(const ThScriptedRun *self)
{
    return self->n_submitted + 1 == (int)self->script->tasks->len && self->run.tasks.count == 0;
}

const ThStatistics *th_scripted_run_statistics(const ThScriptedRun *self)
{
    return &self->run.hosts.statistics;
}
