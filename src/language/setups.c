/* A setup's arguments are known before the run: numbers, strings, and the program's inputs as a whole. */
#include "language/checker.h"

#include <glib/gi18n.h>

static ThExpr *check_input(ThChecker *checker, const ThSyntax *syntax, const ThRoutine *routine,
                           const ThDeclaration *arg)
{
    const ThSymbol *symbol =
        syntax->kind == TH_SYNTAX_NAME ? g_hash_table_lookup(checker->names, syntax->text) : NULL;

    if (!symbol || !symbol->declaration || symbol->declaration->intent != TH_INTENT_IN ||
        syntax->n_children > 0)
        return th_reject(checker, syntax,
                         _("an array for a setup must be the whole of an 'in' arg of the program"));

    ThExpr *expr = th_new_expr(checker, TH_OP_SECTION, th_type_kind(arg->type));
    expr->section = th_plan_new0(checker->plan, ThSection, 1);
    *expr->section = (ThSection){.variable = symbol->declaration, .rank = symbol->declaration->rank};
    return th_check_section_fits(checker, syntax, expr->section, routine, arg) ? expr : NULL;
}

static bool names_anything(const ThSyntax *syntax)
{
    for (const ThSyntax *child = syntax->first; child; child = child->next) {
        if (child->kind == TH_SYNTAX_NAME || names_anything(child))
            return true;
    }
    return false;
}

static ThRoutine *check_routine(ThChecker *checker, const ThSyntax *root, GPtrArray *arguments)
{
    const ThSyntax *call = root->first;

    if (root->n_children > 1 || call->kind != TH_SYNTAX_CALL)
        return th_reject(checker, root, _("a setup calls a routine, as in init(n), and stores nothing"));
    if (!g_hash_table_contains(checker->routines, call->text)) {
        th_report_error(checker->diagnostics, th_site_of_name(checker, call), _("unknown routine '%s'"),
                        call->text);
        th_suggest_key(checker->diagnostics, call->text, checker->routines);
        return NULL;
    }
    if (!th_is_first_file(checker) && names_anything(call))
        return th_reject(checker, call,
                         _("this program is a part of another, so its setup can take only constants"));

    const ThRoutine *routine = g_hash_table_lookup(checker->routines, call->text);
    if (routine && (routine->graph || routine->local))
        return th_reject(checker, call,
                         _("a setup runs in every worker, so it can be neither a graph nor local"));

    ThRoutine *callee = th_check_callee(checker, call, &(const ThSyntax *){NULL}, arguments);
    for (int i = 0; callee && i < callee->n_args; i++) {
        if (callee->args[i].intent != TH_INTENT_IN)
            return th_reject(checker, call, _("a setup has only 'in' args, but '%s' writes '%s'"),
                             callee->name, callee->args[i].name);
    }
    return callee;
}

static void check_setup(ThChecker *checker, const ThElement *element)
{
    g_autoptr(ThParse) parse = th_parse_attribute(checker, element, "call", TH_GRAMMAR_CALL);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    ThRoutine *routine = parse && parse->root ? check_routine(checker, parse->root, arguments) : NULL;
    if (!routine)
        return;

    ThStep *step = th_plan_new0(checker->plan, ThStep, 1);
    *step = (ThStep){.kind = TH_STEP_CALL,
                     .id = routine->name,
                     .line = element->line,
                     .owner = th_plan_new0(checker->plan, ThBody, 1),
                     .position = -1,
                     .routine = routine,
                     .arguments = th_plan_new0(checker->plan, ThExpr *, routine->n_args)};
    step->owner->graph = checker->graph;
    routine->sets_up = true;
    g_ptr_array_add(checker->plan->setups, step);

    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++)
        step->arguments[arg->slot] = (arg->rank > 0 ? check_input : th_check_parameter)(
            checker, arguments->pdata[arg->slot], routine, arg);
}

void th_check_setups(ThChecker *checker)
{
    checker->step = NULL;
    TH_FOR_CHILDREN (element, checker->document->root) {
        if (element->tag == TH_TAG_SETUP)
            check_setup(checker, element);
    }
}
