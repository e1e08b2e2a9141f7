/* Checking the attributes that say where C or Fortran has an arg. Whether the code agrees is for the build.
 */
#include "language/checker.h"
#include "model/vocabulary.h"

#include <glib/gi18n.h>

#define NAME "[A-Za-z_][A-Za-z0-9_$]*"
#define MEMBERS "([.%]" NAME ")"

static const char *const binding_attributes[] = {"static", "member",      "lower", "optional",
                                                 "result", "allocatable", NULL};

static const char *check_spelling(ThChecker *checker, const ThElement *element, const char *attribute,
                                  const char *pattern, const char *advice)
{
    char *text = (char *)th_plan_strdup(checker->plan, th_element_get(element, attribute));

    if (text && !g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0))
        th_report_error(checker->diagnostics, th_site(element, attribute), "%s", advice);
    return text ? g_strdelimit(text, "%", '.') : NULL;
}

/* The stub computes it. */
static bool is_simple(const ThExpr *expr)
{
    if (expr->op <= TH_OP_PARAMETER)
        return true;
    if (expr->op == TH_OP_NEGATE)
        return is_simple(expr->left);
    return expr->op >= TH_OP_ADD && expr->op <= TH_OP_DIVIDE && is_simple(expr->left) &&
           is_simple(expr->right);
}

static void check_lower_bounds(ThChecker *checker, const ThElement *element, ThDeclaration *arg)
{
    g_autoptr(ThParse) parse = th_parse_attribute(checker, element, "lower", TH_GRAMMAR_SHAPE);
    int d = 0;

    if (!parse || !parse->root)
        return;
    if (parse->root->n_children != arg->rank) {
        th_report_error(checker->diagnostics, th_site(element, "lower"),
                        _("there must be one lower bound for each extent"));
        return;
    }
    arg->binding.lower = th_plan_new0(checker->plan, ThExpr *, arg->rank);
    for (const ThSyntax *bound = parse->root->first; bound; bound = bound->next, d++) {
        bool is_expression = bound->kind != TH_SYNTAX_BLANK && bound->kind != TH_SYNTAX_AT_LEAST;
        ThExpr *expr = arg->binding.lower[d] = is_expression ? th_check_integer(checker, bound) : NULL;
        if (!is_expression || (expr && !is_simple(expr)))
            th_report_error(checker->diagnostics, th_site_of(checker, bound),
                            _("a lower bound has only whole numbers, scalar 'in' args, and + - * /"));
    }
}

/* Returns the attribute that is at fault, and why; or NULL. */
static const char *find_conflict(const ThDeclaration *arg, const char **why)
{
    const ThBinding *binding = &arg->binding;
    bool is_placed = binding->static_name || binding->member || binding->is_result;

    *why = _("a routine that is passed has only a name, and may be optional");
    if (binding->is_routine &&
        (is_placed || binding->is_allocatable || arg->rank > 0 || arg->intent != TH_INTENT_IN))
        return "type";
    *why = _("static data are no parameter; name a member of them as in static=\"model/grid.dx\"");
    if (binding->static_name && (binding->member || binding->is_result))
        return "static";
    *why = _("a result has intent=\"out\", and is not optional");
    if (binding->is_result && (arg->intent != TH_INTENT_OUT || binding->is_optional))
        return "result";
    *why = _("static data, members and results are numbers or strings");
    return is_placed && arg->type > TH_STRING ? "type" : NULL;
}

void th_check_binding(ThChecker *checker, const ThElement *element, ThDeclaration *arg)
{
    ThDiagnostics *diagnostics = checker->diagnostics;
    bool is_compiled = element->parent->tag == TH_TAG_ROUTINE &&
                       th_routine_language(element->parent) < TH_N_COMPILED_LANGUAGES;
    bool is_routine = g_str_equal(th_element_text_of(element, "type"), "routine");
    const char *why;

    for (const char *const *attribute = binding_attributes; !is_compiled && *attribute; attribute++) {
        if (th_element_get(element, *attribute))
            th_report_error(diagnostics, th_site(element, *attribute),
                            _("only an arg of a routine in C or Fortran may have '%s'"), *attribute);
    }
    if (!is_compiled && is_routine)
        th_report_error(diagnostics, th_site(element, "type"),
                        _("only C and Fortran can be given a routine"));
    if (!is_compiled)
        return;

    arg->binding = (ThBinding){
        check_spelling(checker, element, "static", "^((" NAME "/)?(" NAME ")?/)?" NAME MEMBERS "*$",
                       _("static data are named as module/variable, block/member or global")),
        check_spelling(checker, element, "member", "^" NAME MEMBERS "+$",
                       _("a member is named after its structure, as in point.x")),
        .is_optional = th_check_flag(element, "optional", diagnostics),
        .is_result = th_check_flag(element, "result", diagnostics),
        .is_allocatable = th_check_flag(element, "allocatable", diagnostics),
        .is_routine = is_routine};
    check_lower_bounds(checker, element, arg);
    const char *culprit = find_conflict(arg, &why);
    if (culprit)
        th_report_error(diagnostics, th_site(element, culprit), "%s", why);
}

bool th_are_one_name(ThLanguage language, const char *name, const char *other)
{
    return name && other && (language == TH_LANGUAGE_FORTRAN ? g_ascii_strcasecmp : strcmp)(name, other) == 0;
}

void th_check_bindings(ThChecker *checker, const ThElement *element, const ThRoutine *routine)
{
    const ThDeclaration *arg = routine->args;

    TH_FOR_CHILDREN (child, element) {
        if (child->tag != TH_TAG_ARG)
            continue;
        const ThBinding *binding = &arg->binding;
        const ThDeclaration *twin = routine->args;
        while (twin < arg &&
               !th_are_one_name(routine->language, twin->binding.static_name, binding->static_name) &&
               !th_are_one_name(routine->language, twin->binding.member, binding->member))
            twin++;
        if (twin < arg)
            th_report_error(checker->diagnostics, th_site(child, binding->member ? "member" : "static"),
                            _("arg '%s' stands for the same data"), twin->name);
        if (binding->is_result &&
            (routine->returns || (th_result_arg(routine) && th_result_arg(routine) != arg)))
            th_report_error(checker->diagnostics, th_site(child, "result"),
                            _("the routine has a result already"));
        arg++;
    }
}
