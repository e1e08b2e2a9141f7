/* One walk over a step gives both its signature and its inputs. */
#include "reuse/signatures.h"

typedef struct {
    const ThGraph *graph;
    GString *text;
    GPtrArray *inputs, *declared;
} Signer;

static void sign_expression(Signer *signer, const ThExpr *expression);

static void add_once(GPtrArray *list, const ThDeclaration *variable)
{
    if (!g_ptr_array_find(list, variable, NULL))
        g_ptr_array_add(list, (ThDeclaration *)variable);
}

static void sign_variable(Signer *signer, const ThDeclaration *variable, bool is_read)
{
    bool is_first = !g_ptr_array_find(signer->declared, variable, NULL);

    g_string_append_printf(signer->text, "%s:%d ", variable->name, variable->type);
    add_once(signer->declared, variable);
    if (is_read)
        add_once(signer->inputs, variable);
    for (int d = 0; is_first && d < variable->rank; d++)
        sign_expression(signer, variable->shape[d]);
    if (is_first)
        sign_expression(signer, variable->init);
}

static void sign_section(Signer *signer, const ThSection *section, bool is_read)
{
    if (!section)
        return;
    sign_variable(signer, section->variable, is_read);
    g_string_append_printf(signer->text, "%u", section->slices);
    for (int d = 0; d < section->variable->rank; d++) {
        sign_expression(signer, section->lo[d]);
        sign_expression(signer, section->hi[d]);
    }
}

static void sign_constant(Signer *signer, ThValue value)
{
    if (value.kind == TH_VALUE_STRING)
        g_string_append(signer->text, value.string);
    else if (value.kind == TH_VALUE_REAL || value.kind == TH_VALUE_COMPLEX)
        g_string_append_printf(signer->text, "%a %a", value.real,
                               value.kind == TH_VALUE_COMPLEX ? value.imaginary : 0);
    else if (value.kind < TH_VALUE_FILE)
        g_string_append_printf(signer->text, "%jd", (intmax_t)value.integer);
}

static void sign_expression(Signer *signer, const ThExpr *expression)
{
    g_string_append_printf(signer->text, "(%d ", expression ? (int)expression->op : -1);
    if (!expression)
        return;
    if (expression->op == TH_OP_CONSTANT) {
        sign_constant(signer, expression->constant);
    } else if (expression->op == TH_OP_PARAMETER) {
        sign_variable(signer, &signer->graph->args[expression->slot], true);
    } else if (expression->op == TH_OP_INDEX) {
        g_string_append_printf(signer->text, "%d", expression->slot);
    } else if (expression->op <= TH_OP_REDUCE) {
        g_string_append_printf(signer->text, "%d %d ", expression->reduction, expression->dimension);
        sign_section(signer, expression->section, true);
    } else {
        /* A function's address differs from process to process, but its values do not. */
        if (expression->op == TH_OP_MATH)
            g_string_append_printf(signer->text, "%a", expression->function(0.75));
        sign_expression(signer, expression->left);
        sign_expression(signer, expression->right);
    }
}

static void sign_own_parts(Signer *signer, const ThStep *step)
{
    g_string_append_printf(signer->text, "\n%d %s ", step->kind, step->routine ? step->routine->name : "");
    for (int i = 0; step->routine && step->arguments && i < step->routine->n_args; i++) {
        if (step->routine->args[i].intent == TH_INTENT_OUT && step->arguments[i] &&
            step->arguments[i]->op == TH_OP_SECTION)
            sign_section(signer, step->arguments[i]->section, false);
        else
            sign_expression(signer, step->arguments[i]);
    }
    sign_section(signer, step->target, false);
    sign_expression(signer, step->value);
    sign_expression(signer, step->test);
    for (size_t i = 0; i < G_N_ELEMENTS(step->range); i++)
        sign_expression(signer, step->range[i]);
}

static ThDigest sign(const ThStep *step, GPtrArray *inputs)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) declared = g_ptr_array_new();
    Signer signer = {step->owner->graph, text, inputs, declared};

    for (const ThReducer *reducer = step->reducers; reducer < step->reducers + step->n_reducers; reducer++) {
        g_string_append_printf(text, "%d ", reducer->operation);
        sign_variable(&signer, reducer->part, true);
        sign_section(&signer, reducer->target, false);
    }
    for (; step; step = step->owner->block) {
        sign_own_parts(&signer, step);
        g_string_append_c(text,
                          step->owner->block && step->owner->block->bodies[1] == step->owner ? 'e' : 't');
    }
    return th_digest_of_text(text->str);
}

ThDigest th_sign_step(const ThStep *step)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();

    return sign(step, inputs);
}

GPtrArray *th_list_step_inputs(const ThStep *step)
{
    GPtrArray *inputs = g_ptr_array_new();

    sign(step, inputs);
    return inputs;
}

ThDigest th_sign_settings(const ThPlan *plan, const ThRoutine *routine)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_compiled = th_routine_is_compiled(routine);
    char digest[TH_DIGEST_TEXT_BYTES];

    g_string_append_printf(text, "%d\n", routine->needs.cores);
    for (int i = 0; i < routine->n_dependencies; i++)
        g_string_append_printf(text, "%d %s\n", routine->dependencies[i].kind, routine->dependencies[i].name);
    for (int i = 0; is_compiled && i < plan->n_build_options; i++) {
        const ThBuildOption *option = &plan->build_options[i];
        g_string_append_printf(text, "%u %s\n", option->languages,
                               option->kind == TH_OPTION_INCLUDE ? "" : option->text);
    }
    for (int i = 0; is_compiled && i < plan->n_libraries; i++)
        g_string_append_printf(text, "%s\n", plan->libraries[i].name);
    for (int i = 0; !is_compiled && i < plan->n_attachments; i++)
        g_string_append_printf(text, "%s\n", plan->attachments[i].name);
    for (guint i = 0; i < plan->setups->len; i++)
        g_string_append(text, th_digest_format(th_sign_step(plan->setups->pdata[i]), digest));
    return th_digest_of_text(text->str);
}
