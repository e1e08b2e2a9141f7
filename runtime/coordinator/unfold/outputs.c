/* Finding in the plan the steps whose sections of an output are final. */
#include "coordinator/unfold/outputs.h"

/* Shorter runs would take a system call for every few elements. At the end they are written with their rows.
 */
#define LEAST_RUN_BYTES 512

static bool takes_turns(const ThStep *block)
{
    return block->kind == TH_STEP_LOOP || block->kind == TH_STEP_PIPE;
}

/* Whether each turn of each loop around it has elements of its own, by a subscript that is the loop's index.
 */
static bool differs_in_each_turn(const ThSection *section)
{
    for (const ThBody *body = section->step->owner; body->block; body = body->block->owner) {
        bool differs = !takes_turns(body->block);
        for (int d = 0; d < section->variable->rank; d++)
            differs |= !(section->slices >> d & 1) && section->lo[d]->op == TH_OP_INDEX &&
                       section->lo[d]->slot == body->depth;
        if (!differs)
            return false;
    }
    return true;
}

/* Steps that nothing orders could not name the same element without a race. */
static bool is_final(const ThPlan *plan, const ThSection *section)
{
    for (guint i = 0; i < plan->sections->len; i++) {
        const ThSection *other = plan->sections->pdata[i];
        if (other != section && other->variable == section->variable &&
            (!other->step || th_step_may_follow(other->step, section->step)))
            return false;
    }
    return differs_in_each_turn(section);
}

void th_variable_find_output_file(ThVariable *variable, const ThRunOptions *options)
{
    const ThPlan *plan = options->plan;
    const ThDeclaration *arg = variable->declaration;

    if (arg->slot >= plan->n_args || arg != &plan->args[arg->slot] || !options->output_files[arg->slot])
        return;
    variable->file = options->output_files[arg->slot];
    variable->is_final_in = g_new0(bool, plan->steps->len + 1);
    for (guint i = 0; i < plan->sections->len; i++) {
        const ThSection *section = plan->sections->pdata[i];
        if (section->variable == arg && section->writes && section->step &&
            (section->step->kind == TH_STEP_CALL || section->step->kind == TH_STEP_COPY))
            variable->is_final_in[section->step->number] = is_final(plan, section);
    }
}

void th_mark_if_final(const ThVariable *variable, const ThStep *step, ThPiece *piece)
{
    ThFileView place = th_array_file_view(variable->file, piece->box);

    if (!variable->is_final_in[step->number] || piece->flags & (TH_PIECE_REPORTED | TH_PIECE_KNOWN) ||
        th_view_run_length(&place.view) * (int64_t)place.size < LEAST_RUN_BYTES)
        return;
    piece->flags |= TH_PIECE_FINAL;
    piece->file = th_array_file_ref(variable->file);
}
