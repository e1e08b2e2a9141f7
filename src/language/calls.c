/* Checking a node: a call of a routine or a graph, an assignment or a copy. */
#include "language/checker.h"

#include <glib/gi18n.h>

static char *describe_arg(const ThRoutine *routine, const ThDeclaration *arg)
{
    return g_strdup_printf(_("arg '%s' of '%s'"), arg->name, routine->name);
}

/* Fortran takes only 1 for true. */
ThExpr *th_check_parameter(ThChecker *checker, const ThSyntax *syntax, const ThRoutine *routine,
                           const ThDeclaration *arg)
{
    g_autofree char *what = describe_arg(routine, arg);
    ThExpr *expr = th_check_stored(checker, syntax, arg->type, what);

    return expr && arg->is_logical
               ? th_new_operation(checker, TH_OP_NOT_EQUAL, expr, th_new_constant(checker, th_integer(0)))
               : expr;
}

bool th_check_section_fits(ThChecker *checker, const ThSyntax *syntax, const ThSection *section,
                           const ThRoutine *routine, const ThDeclaration *arg)
{
    g_autofree char *what = describe_arg(routine, arg);

    if (section->variable->type != arg->type)
        return th_reject(checker, syntax, _("'%s' is %s, but %s is %s"), syntax->text,
                         th_type_names[section->variable->type], what, th_type_names[arg->type]);
    if (section->rank != arg->rank)
        return th_reject(checker, syntax, _("this section of '%s' has rank %d, but %s has rank %d"),
                         syntax->text, section->rank, what, arg->rank);
    for (int d = 0; arg->is_open && d < arg->rank; d++) {
        if (!arg->shape[d] &&
            (syntax->n_children > 0 || !section->variable->is_open || section->variable->shape[d]))
            return th_reject(
                checker, syntax,
                _("%s finds its own size, so it takes all of a variable with '*' in the same places"), what);
    }
    return true;
}

/* C and Fortran get most of their arrays ready made. */
static bool is_sized_by_call(const ThSyntax *syntax, const ThDeclaration *variable, const ThRoutine *routine,
                             const ThDeclaration *arg)
{
    bool is_sized = !routine->graph && arg->intent == TH_INTENT_OUT && variable->is_open &&
                    syntax->n_children == 0 &&
                    (!th_routine_is_compiled(routine) || arg->type == TH_FILE || th_finds_its_size(arg));

    for (int d = 0; d < arg->rank; d++)
        is_sized &= variable->shape[d] || !arg->shape[d];
    return is_sized;
}

static ThExpr *check_argument(ThChecker *checker, const ThSyntax *syntax, ThStep *step,
                              const ThDeclaration *arg)
{
    const ThRoutine *routine = step->routine;
    g_autofree char *what = describe_arg(routine, arg);

    if (th_is_parameter(arg))
        return th_check_parameter(checker, syntax, routine, arg);
    if (syntax->kind != TH_SYNTAX_NAME && arg->rank > 0)
        return th_reject(checker, syntax, _("%s is an array, so it takes a section of a variable"), what);
    if (syntax->kind != TH_SYNTAX_NAME)
        return th_reject(checker, syntax, _("%s is written to, so it takes a variable or an element"), what);

    ThExpr *expr = th_check_section(checker, syntax, arg->intent != TH_INTENT_IN);
    if (!expr || !th_check_section_fits(checker, syntax, expr->section, routine, arg))
        return NULL;
    bool is_sized = is_sized_by_call(syntax, expr->section->variable, routine, arg);
    step->sizes_outputs |= is_sized;
    if (arg->is_open || is_sized)
        th_note_resizing(checker, syntax, expr->section);
    return expr;
}

static void check_result(ThChecker *checker, const ThSyntax *target, const ThSyntax *call, const ThStep *step)
{
    g_autofree char *what = g_strdup_printf("'%s'", target->text);

    if (!step->routine->returns)
        th_report_error(checker->diagnostics, th_site_of(checker, call), _("'%s' returns nothing to store"),
                        call->text);
    else if (step->target->rank > 0)
        th_report_error(checker->diagnostics, th_site_of(checker, target),
                        _("what a routine returns goes in a scalar or in one element"));
    else
        th_check_storable(checker, call, th_type_kind(step->routine->result), step->target->variable->type,
                          what);
}

static void check_call(ThChecker *checker, const ThSyntax *target, const ThSyntax *call, ThStep *step)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    const ThRoutine *routine = th_check_callee(checker, call, &target, arguments);

    if (!routine)
        return;
    step->kind = routine->graph ? TH_STEP_GRAPH : TH_STEP_CALL;
    step->routine = routine;
    if (step->target)
        check_result(checker, target, call, step);
    step->arguments = th_plan_new0(checker->plan, ThExpr *, routine->n_args);
    for (int i = 0; i < routine->n_args; i++)
        step->arguments[i] = check_argument(checker, arguments->pdata[i], step, &routine->args[i]);
}

static void check_copy(ThChecker *checker, const ThSyntax *source, ThStep *step)
{
    step->kind = TH_STEP_COPY;
    step->value = th_check_section(checker, source, false);
    if (!step->value || !step->target)
        return;

    const ThSection *to = step->target, *from = step->value->section;
    if (to->variable->type != from->variable->type)
        th_report_error(checker->diagnostics, th_site_of(checker, source),
                        _("a copy needs one type, but '%s' is %s and '%s' is %s"), to->variable->name,
                        th_type_names[to->variable->type], from->variable->name,
                        th_type_names[from->variable->type]);
    else if (to->rank != from->rank)
        th_report_error(checker->diagnostics, th_site_of(checker, source),
                        _("a copy needs equal shapes, but this has rank %d and its target rank %d"),
                        from->rank, to->rank);
}

static void check_listing(ThChecker *checker, const ThSyntax *target, const ThSyntax *call, ThStep *step)
{
    step->kind = TH_STEP_COPY;
    step->value = th_check_listing(checker, call);
    if (step->target && (step->target->variable->type != TH_FILE || step->target->rank != 1))
        th_report_error(checker->diagnostics, th_site_of(checker, target),
                        _("a directory's files go in a vector of files"));
    else if (step->target)
        th_note_resizing(checker, target, step->target);
}

static void check_failure_flag(ThChecker *checker, const ThElement *element, ThStep *step, bool calls_routine)
{
    g_autoptr(ThParse) parse = th_parse_attribute(checker, element, "failed", TH_GRAMMAR_EXPRESSION);
    const ThSyntax *syntax = parse && parse->root ? parse->root->first : NULL;
    const ThExpr *flag = syntax ? th_check_section(checker, syntax, true) : NULL;

    if (!flag)
        return;
    if (!calls_routine || step->kind == TH_STEP_GRAPH)
        th_report_error(checker->diagnostics, th_site(element, "failed"),
                        _("only a call of a routine that is not a graph has a failure to take"));
    else if (flag->section->rank > 0 || !th_type_is_integer(flag->section->variable->type))
        th_report_error(checker->diagnostics, th_site_of(checker, syntax),
                        _("a failure is noted in one integer or logical, as in failed=\"bad[i]\""));
    else
        step->failed = flag->section;
}

static void report_no_action(ThChecker *checker, const ThSyntax *value)
{
    if (value->kind == TH_SYNTAX_CALL && !g_strv_contains(th_function_names, value->text))
        th_check_number(checker, value);
    else
        th_report_error(checker->diagnostics, th_site_of(checker, value),
                        _("this does nothing: a node calls a routine, as in f(x), or stores, as in x = 1"));
}

void th_check_node(ThChecker *checker, const ThElement *element, ThStep *step)
{
    g_autoptr(ThParse) parse = th_parse_attribute(checker, element, "call", TH_GRAMMAR_CALL);
    if (!parse || !parse->root)
        return;

    const ThSyntax *value = parse->root->last;
    const ThSyntax *target = parse->root->n_children == 2 ? parse->root->first : NULL;
    bool calls_routine =
        value->kind == TH_SYNTAX_CALL && g_hash_table_contains(checker->routines, value->text);
    const ThRoutine *routine = calls_routine ? g_hash_table_lookup(checker->routines, value->text) : NULL;
    const ThExpr *section =
        target && !(routine && th_result_arg(routine)) ? th_check_section(checker, target, true) : NULL;

    step->target = section ? section->section : NULL;
    if (calls_routine) {
        check_call(checker, target, value, step);
    } else if (!target && value->kind == TH_SYNTAX_CALL && g_str_equal(value->text, "assert")) {
        step->value = th_check_assertion(checker, value);
    } else if (!target) {
        report_no_action(checker, value);
    } else if (value->kind == TH_SYNTAX_CALL && g_str_equal(value->text, "files")) {
        check_listing(checker, target, value, step);
    } else if (th_names_array(checker, value)) {
        check_copy(checker, value, step);
        if (step->target)
            th_note_resizing(checker, target, step->target);
    } else {
        g_autofree char *what = g_strdup_printf("'%s'", step->target ? target->text : "");
        step->value = step->target ? th_check_stored(checker, value, step->target->variable->type, what)
                                   : th_check_value(checker, value);
    }
    check_failure_flag(checker, element, step, calls_routine);
}
