/* Matching a call's arguments to its routine's args, and making the variant of the routine that the call
 * needs. A routine that is passed brings its static args along: in `solve(residual(k), x)`, k is one more arg
 * of the variant. */
#include "language/checker.h"
#include "language/lexer.h"
#include "protocol/messages.h"

#include <glib/gi18n.h>

typedef struct {
    ThChecker *checker;
    ThRoutine routine;
    GString *text;
    GArray *args;
    GPtrArray *arguments;
} Variant;

const ThDeclaration *th_result_arg(const ThRoutine *routine)
{
    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        if (arg->binding.is_result && !arg->binding.member)
            return arg;
    }
    return NULL;
}

/* Returns its slot, or -1. */
static int find_static_arg(ThLanguage language, const ThDeclaration *args, int n_args,
                           const char *static_name)
{
    int slot = n_args - 1;

    while (slot >= 0 && !th_are_one_name(language, args[slot].binding.static_name, static_name))
        slot--;
    return slot;
}

static bool is_filled_by(const ThRoutine *setup, const char *static_name)
{
    return setup && find_static_arg(setup->language, setup->args, setup->n_args, static_name) >= 0;
}

/* The arg that the variant has already for the same static data, or -1. */
static int find_shared(const Variant *variant, const ThDeclaration *arg)
{
    return find_static_arg(variant->routine.language, (const ThDeclaration *)variant->args->data,
                           (int)variant->args->len, arg->binding.static_name);
}

static bool is_filled_by_setup(const ThChecker *checker, const char *static_name)
{
    for (guint i = 0; i < checker->files->len; i++) {
        const ThChecker *file = checker->files->pdata[i];
        TH_FOR_CHILDREN (setup, file->document->root) {
            const char *call = setup->tag == TH_TAG_SETUP ? th_element_text_of(setup, "call") : "";
            ThToken first = th_next_token(call, 0);
            g_autofree char *name = g_strndup(call + first.start, (gsize)(first.end - first.start));
            if (is_filled_by(g_hash_table_lookup(file->routines, name), static_name))
                return true;
        }
    }
    return false;
}

/* Static data can stay where they are if all the calls are in one process, or every process fills them. */
static bool may_be_left_out(const ThChecker *checker, const ThRoutine *routine, const ThDeclaration *arg)
{
    const char *static_name = arg->binding.static_name;

    return arg->binding.is_optional ||
           (static_name && (routine->local || is_filled_by_setup(checker, static_name)));
}

static void report_count(ThChecker *checker, const ThSyntax *call, const char *const *names, int n_names)
{
    g_autoptr(GString) list = g_string_new(NULL);
    int count = 0;

    for (int i = 0; i < n_names; i++) {
        if (names[i])
            g_string_append_printf(list, "%s%s", count++ > 0 ? ", " : "", names[i]);
    }
    th_report_error(checker->diagnostics, th_site_of(checker, call),
                    ngettext("%s(%s) takes %d arg, but is given %d", "%s(%s) takes %d args, but is given %d",
                             (unsigned long)count),
                    call->text, list->str, count, call->n_children);
}

static void report_stray(ThChecker *checker, const ThSyntax *call, const ThSyntax *stray,
                         const char *const *names, int n_names)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    bool follows_keyword = false;

    for (const ThSyntax *given = call->first; given && given != stray; given = given->next)
        follows_keyword |= given->keyword != NULL;
    for (int i = 0; i < n_names; i++) {
        if (names[i])
            g_ptr_array_add(known, (char *)names[i]);
    }
    g_ptr_array_add(known, NULL);
    if (!stray->keyword && !follows_keyword) {
        report_count(checker, call, names, n_names);
    } else if (!stray->keyword) {
        th_report_error(checker->diagnostics, th_site_of(checker, stray),
                        _("after an argument with a keyword, each needs one"));
    } else if (g_strv_contains((const char *const *)known->pdata, stray->keyword->text)) {
        th_report_error(checker->diagnostics, th_site_of(checker, stray->keyword),
                        _("arg '%s' is given twice"), stray->keyword->text);
    } else {
        th_report_error(checker->diagnostics, th_site_of(checker, stray->keyword), _("'%s' has no arg '%s'"),
                        call->text, stray->keyword->text);
        th_suggest(checker->diagnostics, stray->keyword->text, (const char *const *)known->pdata);
    }
}

static void report_missing(ThChecker *checker, const ThSyntax *call, const ThDeclaration *arg, bool is_passed)
{
    ThSite site = th_site_of(checker, call);

    if (is_passed)
        th_report_error(checker->diagnostics, site,
                        _("'%1$s' has static data, which must be passed with it, as in %1$s(%2$s = %2$s)"),
                        call->text, arg->name);
    else
        th_report_error(checker->diagnostics, site, _("'%s' is given nothing for its arg '%s'"), call->text,
                        arg->name);
}

/* Of a routine that is passed to a `taker`, only the static args are given. Returns NULL after an error. */
static const ThSyntax **match(ThChecker *checker, const ThSyntax *call, const ThRoutine *routine,
                              const Variant *taker)
{
    bool is_passed = taker != NULL;
    g_autofree const char **names = g_new0(const char *, routine->n_args + 1);
    g_autofree const ThSyntax **matches = g_new0(const ThSyntax *, routine->n_args + 1);
    const ThDeclaration *result = th_result_arg(routine);
    bool is_fixed = !is_passed && !(call->last && call->last->keyword);

    for (int i = 0; i < routine->n_args; i++) {
        const ThDeclaration *arg = &routine->args[i];
        if (is_passed ? arg->binding.static_name != NULL : !result || arg->slot != result->slot)
            names[arg->slot] = arg->name;
        is_fixed &= !arg->binding.is_optional;
    }
    const ThSyntax *stray = th_match_arguments(call, names, routine->n_args, matches);
    if (stray) {
        report_stray(checker, call, stray, names, routine->n_args);
        return NULL;
    }
    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        if (!names[arg->slot] || matches[arg->slot] || may_be_left_out(checker, routine, arg) ||
            (taker && find_shared(taker, arg) >= 0))
            continue;
        if (is_fixed)
            report_count(checker, call, names, routine->n_args);
        else
            report_missing(checker, call, arg, is_passed);
        return NULL;
    }
    return g_steal_pointer(&matches);
}

/* `slots` give each declared arg's place in the variant. Sets `lacking` to one that has none. */
static ThExpr *move_expr(ThPlan *plan, ThExpr *expr, const int *slots, int *lacking)
{
    if (!expr || expr->op == TH_OP_CONSTANT)
        return expr;

    ThExpr *moved = th_plan_new0(plan, ThExpr, 1);
    *moved = *expr;
    if (expr->op > TH_OP_REDUCE) {
        moved->left = move_expr(plan, expr->left, slots, lacking);
        moved->right = move_expr(plan, expr->right, slots, lacking);
        return moved;
    }
    int slot = expr->op == TH_OP_PARAMETER ? expr->slot : expr->section->variable->slot;
    if (slots[slot] < 0)
        *lacking = slot;
    if (expr->op == TH_OP_PARAMETER) {
        moved->slot = slots[slot];
    } else {
        moved->section = th_plan_new0(plan, ThSection, 1);
        moved->section->variable = th_plan_new0(plan, ThDeclaration, 1);
        moved->section->variable->slot = slots[slot];
    }
    return moved;
}

/* An extent that depends on an arg that is left out is no longer known, so it takes any. */
static bool move_arg(Variant *variant, const ThSyntax *call, const ThRoutine *owner, ThDeclaration *arg,
                     const int *slots)
{
    ThPlan *plan = variant->checker->plan;
    ThExpr **lower = arg->binding.lower;
    int lacking = -1;

    arg->slot = slots[arg->slot];
    for (int d = 0; d < arg->rank; d++) {
        int unknown = -1;
        arg->shape[d] = move_expr(plan, arg->shape[d], slots, &unknown);
        arg->shape[d] = unknown < 0 ? arg->shape[d] : NULL;
    }
    arg->binding.lower = lower ? th_plan_new0(plan, ThExpr *, arg->rank) : NULL;
    for (int d = 0; lower && d < arg->rank; d++)
        arg->binding.lower[d] = move_expr(plan, lower[d], slots, &lacking);
    return lacking < 0 || th_reject(variant->checker, call,
                                    _("the lower bounds of arg '%s' need arg '%s', which is not given"),
                                    arg->name, owner->args[lacking].name);
}

static bool are_written_alike(const ThChecker *checker, const ThSyntax *one, const ThSyntax *other)
{
    const char *text = th_element_get(checker->element, checker->attribute);
    int length = one->end - one->start;

    return length == other->end - other->start &&
           strncmp(text + one->start, text + other->start, (size_t)length) == 0;
}

/* Routines in one call that have the same static data share one arg for them. */
static bool share_arg(Variant *variant, const ThSyntax *call, const ThDeclaration *arg, const ThSyntax *given,
                      int slot)
{
    ThDeclaration *shared = &g_array_index(variant->args, ThDeclaration, slot);

    if (given && !are_written_alike(variant->checker, given, variant->arguments->pdata[slot]))
        return th_reject(variant->checker, given,
                         _("the call gives '%s' another value already; leave this one out"),
                         arg->binding.static_name);
    if (shared->gives_extent && arg->intent != TH_INTENT_IN)
        return th_reject(variant->checker, call, _("this writes '%s', on which a shape depends"),
                         arg->binding.static_name);
    shared->gives_extent |= arg->gives_extent && shared->intent == TH_INTENT_IN;
    shared->intent = shared->intent == arg->intent ? arg->intent : TH_INTENT_INOUT;
    return true;
}

/* Adds those that are given a value. Returns their slots, or NULL after an error. */
static int *add_args(Variant *variant, const ThSyntax *call, const ThRoutine *owner, const ThSyntax **matches)
{
    g_autofree int *slots = g_new(int, owner->n_args + 1);
    int first = (int)variant->args->len, count = first;

    for (int i = 0; i < owner->n_args; i++) {
        const ThDeclaration *arg = &owner->args[i];
        slots[i] = find_shared(variant, arg);
        if (slots[i] >= 0 && !share_arg(variant, call, arg, matches[i], slots[i]))
            return NULL;
        if (slots[i] < 0 && matches[i] && !arg->binding.is_routine)
            slots[i] = count++;
        /* A shape cannot name what is written. */
        if (slots[i] >= 0 && slots[i] < first &&
            !th_is_parameter(&g_array_index(variant->args, ThDeclaration, slots[i])))
            slots[i] = -1;
    }
    g_string_append_printf(variant->text, "%s(", owner->name);
    for (int i = 0; i < owner->n_args; i++) {
        ThDeclaration arg = owner->args[i];
        if (slots[i] < first)
            continue;
        if (!move_arg(variant, call, owner, &arg, slots))
            return NULL;
        g_string_append_printf(variant->text, "%s,", arg.name);
        if (owner != variant->routine.original) {
            g_autofree char *name = g_strconcat(owner->name, ".", arg.name, NULL);
            arg.name = th_plan_strdup(variant->checker->plan, name);
        }
        g_array_append_val(variant->args, arg);
        g_ptr_array_add(variant->arguments, (ThSyntax *)matches[i]);
    }
    g_string_append_c(variant->text, ')');
    return g_steal_pointer(&slots);
}

/* The variant needs all that a routine which it runs does. */
static void take_over_demands(Variant *variant, const ThRoutine *callback)
{
    ThRoutine *routine = &variant->routine;
    ThDependency *all = th_plan_new0(variant->checker->plan, ThDependency,
                                     routine->n_dependencies + callback->n_dependencies);

    for (int i = 0; i < routine->n_dependencies; i++)
        all[i] = routine->dependencies[i];
    for (int i = 0; i < callback->n_dependencies; i++)
        all[routine->n_dependencies++] = callback->dependencies[i];
    routine->dependencies = all;
    routine->needs.cores = MAX(routine->needs.cores, callback->needs.cores);
    routine->needs.memory = MAX(routine->needs.memory, callback->needs.memory);
    routine->needs.gpus = MAX(routine->needs.gpus, callback->needs.gpus);
    routine->pure &= callback->pure;
    routine->local |= callback->local;
}

static const ThRoutine *add_callback(Variant *variant, const ThSyntax *syntax, const ThDeclaration *arg)
{
    ThChecker *checker = variant->checker;
    bool is_name = syntax->kind == TH_SYNTAX_CALL || (syntax->kind == TH_SYNTAX_NAME && !syntax->first);

    if (!is_name)
        return th_reject(checker, syntax, _("arg '%s' of '%s' takes the name of a routine"), arg->name,
                         variant->routine.name);
    if (!g_hash_table_contains(checker->routines, syntax->text)) {
        th_report_error(checker->diagnostics, th_site_of_name(checker, syntax), _("unknown routine '%s'"),
                        syntax->text);
        th_suggest_key(checker->diagnostics, syntax->text, checker->routines);
        return NULL;
    }
    ThRoutine *callback = g_hash_table_lookup(checker->routines, syntax->text);
    if (callback && (callback->graph || !th_routine_is_compiled(callback)))
        return th_reject(checker, syntax,
                         _("only a routine in C or Fortran can be passed, and '%s' is not one"),
                         syntax->text);

    g_autofree const ThSyntax **matches = callback ? match(checker, syntax, callback, variant) : NULL;
    g_string_append_printf(variant->text, " %s=", arg->name);
    g_autofree int *slots = matches ? add_args(variant, syntax, callback, matches) : NULL;
    if (!slots)
        return NULL;
    take_over_demands(variant, callback);
    callback = th_place_routine(checker->plan, callback);
    callback->is_passed = true;
    return callback;
}

static bool are_alike(const ThRoutine *one, const ThRoutine *other)
{
    bool are = one->original == other->original && g_str_equal(one->variant, other->variant);

    for (int i = 0; are && i < one->original->n_args; i++)
        are = one->choices[i].callback == other->choices[i].callback;
    return are;
}

static ThRoutine *place_variant(Variant *variant)
{
    ThPlan *plan = variant->checker->plan;
    ThRoutine *routine = &variant->routine;

    routine->variant = th_plan_strdup(plan, variant->text->str);
    for (ThRoutine *known = plan->routines; known < plan->routines + plan->n_routines; known++) {
        if (known->original && are_alike(known, routine))
            return known;
    }
    routine->n_args = (int)variant->args->len;
    routine->args = th_plan_new0(plan, ThDeclaration, routine->n_args);
    for (int i = 0; i < routine->n_args; i++)
        routine->args[i] = g_array_index(variant->args, ThDeclaration, i);
    routine->is_plain = th_routine_is_plain(routine);
    routine->retries = routine->local ? 0 : routine->retries;
    routine->needs = routine->local ? (ThNeeds){0} : routine->needs;
    routine->number = -1;
    routine->called = true;
    return th_place_routine(plan, routine);
}

static ThRoutine *make_variant(ThChecker *checker, const ThSyntax *call, ThRoutine *declared,
                               const ThSyntax **matches, GPtrArray *arguments)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) args = g_array_new(FALSE, FALSE, sizeof(ThDeclaration));
    ThChoice *choices = th_plan_new0(checker->plan, ThChoice, declared->n_args);
    Variant variant = {checker, *declared, text, args, arguments};

    variant.routine.original = declared;
    variant.routine.choices = choices;
    g_autofree int *slots = add_args(&variant, call, declared, matches);
    for (int i = 0; slots && i < declared->n_args; i++) {
        choices[i].slot = slots[i];
        if (matches[i] && declared->args[i].binding.is_routine &&
            !(choices[i].callback = add_callback(&variant, matches[i], &declared->args[i])))
            return NULL;
    }
    if (args->len > TH_MAX_ARGUMENTS)
        return th_reject(checker, call, _("a routine may have at most %d args"), TH_MAX_ARGUMENTS);
    th_place_routine(checker->plan, declared);
    declared->called = true;
    return slots ? place_variant(&variant) : NULL;
}

ThRoutine *th_check_callee(ThChecker *checker, const ThSyntax *call, const ThSyntax **target,
                           GPtrArray *arguments)
{
    ThRoutine *declared = g_hash_table_lookup(checker->routines, call->text);
    g_autofree const ThSyntax **matches = declared ? match(checker, call, declared, NULL) : NULL;
    const ThDeclaration *result = matches ? th_result_arg(declared) : NULL;
    bool is_as_declared = true;

    if (!matches)
        return NULL;
    if (result && !*target)
        return th_reject(checker, call, _("what '%1$s' returns must be stored, as in y = %1$s(…)"),
                         call->text);
    if (result)
        matches[result->slot] = g_steal_pointer(target);
    for (int i = 0; i < declared->n_args; i++)
        is_as_declared &= matches[i] && !declared->args[i].binding.is_routine;
    if (!is_as_declared)
        return make_variant(checker, call, declared, matches, arguments);
    for (int i = 0; i < declared->n_args; i++)
        g_ptr_array_add(arguments, (ThSyntax *)matches[i]);
    return th_enlist_routine(checker, call->text);
}
