/* Resolving the names in an expression, and giving it a type. */
#include "language/checker.h"

#include <glib/gi18n.h>

ThParse *th_parse_attribute(ThChecker *checker, const ThElement *element, const char *attribute,
                            ThGrammar grammar)
{
    const char *text = th_element_get(element, attribute);
    ThParse *parse = text ? th_parse(text, grammar) : NULL;

    checker->element = element;
    checker->attribute = attribute;
    if (parse && parse->error)
        th_report_error(checker->diagnostics,
                        (ThSite){element, attribute, parse->error_start, parse->error_end}, "%s",
                        parse->error);
    return parse;
}

ThExpr *th_new_expr(ThChecker *checker, ThOp op, ThValueKind kind)
{
    ThExpr *expr = th_plan_new0(checker->plan, ThExpr, 1);

    expr->op = op;
    expr->kind = kind;
    return expr;
}

ThExpr *th_new_constant(ThChecker *checker, ThValue value)
{
    ThExpr *expr =
        th_new_expr(checker, TH_OP_CONSTANT, value.kind == TH_VALUE_LARGE ? TH_VALUE_INTEGER : value.kind);

    expr->constant = value;
    return expr;
}

ThSite th_site_of_name(const ThChecker *checker, const ThSyntax *syntax)
{
    ThSite site = th_site_of(checker, syntax);

    site.end = site.start + (int)strlen(syntax->text);
    return site;
}

/* Returns NULL for a name that is unknown, or whose declaration is wrong. */
static const ThSymbol *look_up(ThChecker *checker, const ThSyntax *syntax)
{
    const ThSymbol *symbol = g_hash_table_lookup(checker->names, syntax->text);
    ThSite site = th_site_of_name(checker, syntax);

    if (!symbol && g_hash_table_contains(checker->routines, syntax->text)) {
        th_report_error(checker->diagnostics, site, _("'%s' is a routine, and is called with brackets"),
                        syntax->text);
    } else if (!symbol) {
        th_report_error(checker->diagnostics, site, _("unknown name '%s'"), syntax->text);
        th_suggest_key(checker->diagnostics, syntax->text, checker->names);
    } else if (!checker->step && symbol->declaration && !th_is_parameter(symbol->declaration)) {
        th_report_error(checker->diagnostics, site,
                        checker->element->tag == TH_TAG_SETUP
                            ? _("a setup's scalars may name only scalar 'in' args, and '%s' is not one")
                            : _("an arg's shape may name only scalar 'in' args, and '%s' is not one"),
                        syntax->text);
    } else if (symbol->is_index || symbol->declaration) {
        return symbol;
    }
    return NULL;
}

static bool is_variable(const ThSymbol *symbol)
{
    return symbol && symbol->declaration && !th_is_parameter(symbol->declaration);
}

bool th_names_variable(const ThChecker *checker, const char *name)
{
    return is_variable(g_hash_table_lookup(checker->names, name));
}

bool th_names_array(const ThChecker *checker, const ThSyntax *syntax)
{
    const ThSymbol *symbol =
        syntax->kind == TH_SYNTAX_NAME ? g_hash_table_lookup(checker->names, syntax->text) : NULL;
    int rank = is_variable(symbol) ? symbol->declaration->rank : 0;

    for (const ThSyntax *subscript = syntax->first; subscript; subscript = subscript->next)
        rank -= subscript->kind != TH_SYNTAX_SLICE;
    return rank > 0;
}

static int outermost_level(const ThStep *step, int variable_depth)
{
    int level = TH_NEVER_CONCURRENT;

    for (;; step = step->owner->block) {
        int depth = step->owner->depth;
        if (!step->is_barrier)
            level = 2 * depth + 1;
        if (depth == variable_depth)
            return level;
        if (step->owner->block->kind == TH_STEP_FAN || step->owner->block->kind == TH_STEP_PIPE)
            level = 2 * depth;
    }
}

static bool check_bound(ThChecker *checker, const ThSyntax *syntax, ThExpr **bound)
{
    return syntax->kind == TH_SYNTAX_BLANK || (*bound = th_check_integer(checker, syntax));
}

static bool check_subscripts(ThChecker *checker, const ThSyntax *syntax, ThSection *section)
{
    const ThSyntax *subscript = syntax->first;
    bool sound = true;

    for (int d = 0; d < section->variable->rank; d++, subscript = subscript ? subscript->next : NULL) {
        if (subscript && subscript->kind != TH_SYNTAX_SLICE) {
            sound &= check_bound(checker, subscript, &section->lo[d]);
            continue;
        }
        section->slices |= 1U << d;
        section->rank++;
        if (subscript) {
            sound &= check_bound(checker, subscript->first, &section->lo[d]);
            sound &= check_bound(checker, subscript->last, &section->hi[d]);
        }
    }
    return sound;
}

static ThExpr *report_extra_subscripts(ThChecker *checker, const ThSyntax *syntax, int rank)
{
    if (rank == 0)
        return th_reject(checker, syntax, _("'%s' is a scalar, and takes no subscripts"), syntax->text);
    return th_reject(checker, syntax, _("'%s' has rank %d, but is given %d subscripts"), syntax->text, rank,
                     syntax->n_children);
}

static ThSection *new_section(ThChecker *checker, ThDeclaration *variable, bool writes)
{
    ThSection *section = th_plan_new0(checker->plan, ThSection, 1);

    *section = (ThSection){
        .variable = variable,
        .step = checker->step,
        .writes = writes,
        .serial = checker->plan->sections->len,
        .outermost_level = outermost_level(checker->step, variable->depth),
    };
    g_ptr_array_add(checker->plan->sections, section);
    return section;
}

void th_note_resizing(ThChecker *checker, const ThSyntax *syntax, const ThSection *section)
{
    if (!section->size_access || syntax->n_children > 0)
        return;
    ((ThSection *)checker->plan->sections->pdata[section->size_access->serial])->writes = true;
    g_hash_table_remove(checker->unsized, section->variable);
}

ThExpr *th_check_extent(ThChecker *checker, const ThSyntax *syntax)
{
    if (syntax->kind != TH_SYNTAX_NAME || syntax->n_children > 0)
        return th_reject(checker, syntax, _("extent takes the name of an array, without subscripts"));

    const ThSymbol *symbol = g_hash_table_lookup(checker->names, syntax->text);
    bool is_beside = is_variable(symbol) && checker->element->parent->tag == TH_TAG_ROUTINE;
    if (!is_beside && !(symbol = look_up(checker, syntax)))
        return NULL;
    if (!is_variable(symbol) || symbol->declaration->rank == 0)
        return th_reject(checker, syntax, _("'%s' is a scalar, but an array is needed here"), syntax->text);

    ThExpr *expr = th_new_expr(checker, TH_OP_EXTENT, TH_VALUE_INTEGER);
    expr->section = th_plan_new0(checker->plan, ThSection, 1);
    expr->section->variable = symbol->declaration;
    if (symbol->declaration->is_open)
        expr->section->size_access = new_section(checker, symbol->declaration, false);
    return expr;
}

static ThExpr *make_section(ThChecker *checker, const ThSyntax *syntax, ThDeclaration *variable, bool writes)
{
    if (syntax->n_children > variable->rank)
        return report_extra_subscripts(checker, syntax, variable->rank);

    ThSection *section = new_section(checker, variable, writes);
    if (variable->is_open)
        section->size_access = new_section(checker, variable, false);
    if (!check_subscripts(checker, syntax, section))
        return NULL;

    ThMention mention = {section, th_site_of(checker, syntax), syntax->n_children == 0};
    g_array_append_val(checker->mentions, mention);
    g_array_append_val(checker->all_mentions, mention);
    variable->contested |= writes && section->outermost_level != TH_NEVER_CONCURRENT;
    th_foresee_section(checker, syntax, section);

    ThExpr *expr = th_new_expr(checker, TH_OP_SECTION, th_type_kind(variable->type));
    expr->section = section;
    return expr;
}

ThExpr *th_check_section(ThChecker *checker, const ThSyntax *syntax, bool writes)
{
    if (syntax->kind == TH_SYNTAX_CALL && g_hash_table_contains(checker->names, syntax->text))
        return th_reject(checker, syntax, _("subscripts go in square brackets, as in %s[i]"), syntax->text);
    if (syntax->kind != TH_SYNTAX_NAME)
        return th_reject(checker, syntax, _("expected a variable, or a section of one"));

    const ThSymbol *symbol = look_up(checker, syntax);
    if (!symbol)
        return NULL;
    if (writes && symbol->is_index)
        return th_reject(checker, syntax, _("'%s' is an index, and is read-only"), syntax->text);
    if (writes && symbol->declaration->intent == TH_INTENT_IN)
        return th_reject(checker, syntax, _("'%s' is an 'in' arg, and is read-only"), syntax->text);
    if (!is_variable(symbol))
        return th_reject(checker, syntax, _("'%s' is a scalar, but an array is needed here"), syntax->text);
    return make_section(checker, syntax, symbol->declaration, writes);
}

static ThExpr *check_name(ThChecker *checker, const ThSyntax *syntax)
{
    const ThSymbol *symbol = look_up(checker, syntax);

    if (!symbol)
        return NULL;
    if (is_variable(symbol)) {
        ThExpr *expr = make_section(checker, syntax, symbol->declaration, false);
        if (expr && expr->section->rank > 0)
            return th_reject(checker, syntax,
                             _("this section of '%s' is an array, but one value is needed here"),
                             syntax->text);
        return expr;
    }
    if (syntax->n_children > 0)
        return report_extra_subscripts(checker, syntax, 0);

    if (symbol->is_index) {
        ThExpr *index = th_new_expr(checker, TH_OP_INDEX, TH_VALUE_INTEGER);
        index->slot = symbol->depth;
        return index;
    }
    ThExpr *parameter = th_new_expr(checker, TH_OP_PARAMETER, th_type_kind(symbol->declaration->type));
    parameter->slot = symbol->declaration->slot;
    symbol->declaration->gives_extent |= !checker->step;
    return parameter;
}

ThExpr *th_require_number(ThChecker *checker, const ThSyntax *syntax, ThExpr *expr)
{
    if (expr && expr->kind == TH_VALUE_COMPLEX)
        return th_reject(checker, syntax,
                         _("complex values can only be passed and copied; compute in a routine"));
    if (expr && expr->kind == TH_VALUE_STRING)
        return th_reject(checker, syntax,
                         _("a string can only be passed to a routine, or compared with another by == or !="));
    if (expr && !th_kind_is_number(expr->kind))
        return th_reject(checker, syntax, _("a file or an object can only be passed and copied"));
    return expr;
}

ThExpr *th_check_number(ThChecker *checker, const ThSyntax *syntax)
{
    return th_require_number(checker, syntax, th_check_value(checker, syntax));
}

static ThValueKind result_kind(ThOp op, const ThExpr *left, const ThExpr *right)
{
    if (op == TH_OP_MATH)
        return TH_VALUE_REAL;
    if (op == TH_OP_NEGATE || op == TH_OP_ABS || (op >= TH_OP_ADD && op <= TH_OP_MAX))
        return right ? MAX(left->kind, right->kind) : left->kind;
    return TH_VALUE_INTEGER;
}

ThExpr *th_new_operation(ThChecker *checker, ThOp op, ThExpr *left, ThExpr *right)
{
    ThExpr *expr = th_new_expr(checker, op, result_kind(op, left, right));

    expr->left = left;
    expr->right = right;
    return expr;
}

ThExpr *th_check_operation(ThChecker *checker, const ThSyntax *syntax, ThOp op)
{
    ThExpr *result = th_check_value(checker, syntax->first);

    if (result && result->kind == TH_VALUE_STRING && (op == TH_OP_EQUAL || op == TH_OP_NOT_EQUAL)) {
        ThExpr *other = th_check_stored(checker, syntax->last, TH_STRING, _("the left side"));
        return other ? th_new_operation(checker, op, result, other) : NULL;
    }
    result = th_require_number(checker, syntax->first, result);
    if (syntax->n_children == 1)
        return result ? th_new_operation(checker, op, result, NULL) : NULL;
    for (const ThSyntax *operand = syntax->first->next; operand; operand = operand->next) {
        ThExpr *right = th_check_number(checker, operand);
        result = result && right ? th_new_operation(checker, op, result, right) : NULL;
    }
    return result;
}

ThExpr *th_check_value(ThChecker *checker, const ThSyntax *syntax)
{
    if (syntax->kind == TH_SYNTAX_NAME)
        return check_name(checker, syntax);
    if (syntax->kind == TH_SYNTAX_CALL)
        return th_check_function(checker, syntax);
    if (syntax->kind == TH_SYNTAX_OPERATION)
        return th_check_operation(checker, syntax, syntax->op);

    ThValue value = syntax->number;
    if (syntax->kind == TH_SYNTAX_STRING)
        value = (ThValue){TH_VALUE_STRING, .string = th_plan_strdup(checker->plan, syntax->text)};
    return th_new_constant(checker, value);
}

ThExpr *th_check_integer(ThChecker *checker, const ThSyntax *syntax)
{
    ThExpr *expr = th_check_number(checker, syntax);

    if (expr && expr->kind == TH_VALUE_REAL)
        return th_reject(checker, syntax,
                         _("this is a real, but an integer is needed; floor or ceil gives one"));
    if (expr)
        th_foresee_value(checker, syntax, expr, TH_STRING);
    return expr;
}

bool th_check_storable(ThChecker *checker, const ThSyntax *syntax, ThValueKind kind, ThType type,
                       const char *what)
{
    const char *name = th_type_names[type];

    if (th_kind_is_storable(kind, type))
        return true;
    if (kind == TH_VALUE_FILE)
        return th_reject(checker, syntax, _("%s is %s, but this is a file"), what, name);
    if (kind == TH_VALUE_OBJECT)
        return th_reject(checker, syntax, _("%s is %s, but this is an object"), what, name);
    if (type == TH_STRING)
        return th_reject(checker, syntax, _("%s is a string, but this is a number"), what);
    if (!th_type_is_number(type) && kind != TH_VALUE_STRING)
        return th_reject(checker, syntax, _("%s is %s, but this is a number"), what, name);
    if (kind == TH_VALUE_STRING)
        return th_reject(checker, syntax, _("%s is %s, but this is a string"), what, name);
    if (kind == TH_VALUE_COMPLEX)
        return th_reject(checker, syntax, _("%s is %s, but this is complex"), what, name);
    return th_reject(checker, syntax, _("%s is %s, but this is a real; floor or ceil gives an integer"), what,
                     name);
}

ThExpr *th_check_stored(ThChecker *checker, const ThSyntax *syntax, ThType type, const char *what)
{
    ThExpr *expr = th_check_value(checker, syntax);

    if (!expr || !th_check_storable(checker, syntax, expr->kind, type, what))
        return NULL;
    th_foresee_value(checker, syntax, expr, type);
    return expr;
}
