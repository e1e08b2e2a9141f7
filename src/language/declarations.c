#include "language/checker.h"
#include "language/lexer.h"
#include "language/literal.h"
#include "model/architecture.h"
#include "model/vocabulary.h"
#include "protocol/messages.h"

#include <glib/gi18n.h>

#define LONGEST_TIME_LIMIT 1e8

const char *const th_intent_names[] = {"in", "out", "inout", NULL};
const char *const th_language_names[] = {"c", "fortran", NULL};

const char *th_check_name(ThChecker *checker, const ThElement *element, const char *attribute)
{
    const char *name = th_element_get(element, attribute);
    ThSite site = {element, attribute, 0, name ? (int)strlen(name) : 0};

    if (!name || th_is_name(name))
        return name;
    if (th_is_identifier(name))
        th_report_error(checker->diagnostics, site, _("'%s' is a reserved word"), name);
    else
        th_report_error(checker->diagnostics, site,
                        _("'%s' is not a name: use letters, digits and '_', and do not start with a digit"),
                        name);
    return NULL;
}

ThSymbol *th_declare(ThChecker *checker, const ThElement *element, const char *attribute)
{
    const char *name = th_check_name(checker, element, attribute);
    const ThSymbol *other = name ? g_hash_table_lookup(checker->names, name) : NULL;

    if (other)
        th_report_error(checker->diagnostics, th_site(element, attribute),
                        _("'%s' is already declared, at line %d"), name, other->element->line);
    if (!name || other)
        return NULL;

    ThSymbol *symbol = g_new0(ThSymbol, 1);
    symbol->element = element;
    g_hash_table_insert(checker->names, (char *)name, symbol);
    return symbol;
}

static const char *description_of(ThChecker *checker, const ThElement *element)
{
    const ThElement *description = th_element_child(element, TH_TAG_DESCRIPTION);
    char *text = description ? (char *)th_plan_strdup(checker->plan, description->text) : NULL;

    return text ? g_strstrip(text) : NULL;
}

static int check_type(ThChecker *checker, const ThElement *element, const char *attribute)
{
    static const char *const habits[][2] = {
        {"double", "float64"}, {"float", "float32"}, {"int", "int32"},   {"integer", "int32"},
        {"long", "int64"},     {"real", "float32"},  {"char", "string"}, {"complex", "complex128"}};
    const char *name = th_element_get(element, attribute);

    for (size_t i = 0; name && i < G_N_ELEMENTS(habits); i++) {
        if (g_ascii_strcasecmp(name, habits[i][0]) == 0) {
            th_report_error(checker->diagnostics, (ThSite){element, attribute, 0, (int)strlen(name)},
                            _("'%s' is not a type: types have NumPy's names"), name)
                ->suggestion = g_strdup(habits[i][1]);
            return -1;
        }
    }
    return th_check_choice(element, attribute, th_type_names, -1, checker->diagnostics);
}

bool th_check_declaration(ThChecker *checker, const ThElement *element, ThDeclaration *declaration)
{
    bool is_arg = element->tag == TH_TAG_ARG;
    int type = check_type(checker, element, "type");
    int intent = is_arg
                     ? th_check_choice(element, "intent", th_intent_names, TH_INTENT_IN, checker->diagnostics)
                     : TH_INTENT_INOUT;
    const char *name = th_element_get(element, "name");

    *declaration = (ThDeclaration){
        .name = th_plan_strdup(checker->plan, name ? name : ""),
        .description = description_of(checker, element),
        .shape_text = th_plan_strdup(checker->plan, th_element_get(element, "shape")),
        .line = element->line,
        .type = (ThType)MAX(type, 0),
        .intent = (ThIntent)MAX(intent, 0),
        /* Until its shape is checked, it is enough to know that it has one. */
        .rank = th_element_get(element, "shape") ? 1 : 0,
    };
    if (type == TH_STRING && !th_is_parameter(declaration)) {
        th_report_error(checker->diagnostics, th_site(element, "type"),
                        _("a string can only be a scalar 'in' arg"));
        return false;
    }
    return type >= 0 && intent >= 0;
}

bool th_check_shape(ThChecker *checker, const ThElement *element, ThDeclaration *declaration)
{
    g_autoptr(ThParse) parse = th_parse_attribute(checker, element, "shape", TH_GRAMMAR_SHAPE);

    if (!parse || !parse->root)
        return !parse;
    if (parse->root->n_children > TH_MAX_RANK)
        return th_reject(checker, parse->root, _("the rank is %d, and the limit is %d"),
                         parse->root->n_children, TH_MAX_RANK);

    declaration->rank = 0;
    for (const ThSyntax *extent = parse->root->first; extent; extent = extent->next, declaration->rank++) {
        if (extent->kind != TH_SYNTAX_BLANK)
            declaration->shape[declaration->rank] = th_check_integer(checker, extent);
        else if (element->parent->tag != TH_TAG_ROUTINE)
            th_report_error(checker->diagnostics, th_site_of(checker, extent),
                            _("only a routine's arg may have '*' as an extent"));
    }
    return true;
}

ThStep *th_making_of(ThChecker *checker, const ThDeclaration *declaration, ThBody *body)
{
    ThStep *step = th_plan_new0(checker->plan, ThStep, 1);

    *step = (ThStep){
        .kind = TH_STEP_ENTRY,
        .id = declaration->name,
        .line = declaration->line,
        .owner = body,
        .reach = th_plan_new0(checker->plan, ThSpan, 1),
        .n_reach = 1,
        .is_barrier = true,
    };
    step->reach[0].hi = G_MAXINT;
    return step;
}

static void check_default(ThChecker *checker, const ThElement *element, ThDeclaration *arg)
{
    ThSite site = th_site(element, "default");
    ThValue value;

    arg->default_text = th_plan_strdup(checker->plan, th_element_get(element, "default"));
    if (!arg->default_text)
        return;
    if (element->parent->tag == TH_TAG_ROUTINE) {
        th_report_error(checker->diagnostics, site, _("a routine's arg has no default"));
    } else if (arg->rank > 0 || arg->intent == TH_INTENT_OUT) {
        th_report_error(checker->diagnostics, site, _("only a scalar input can have a default"));
    } else {
        g_autofree char *refusal = th_parse_literal(arg->default_text, arg->type, &value);
        if (refusal)
            th_report_error(checker->diagnostics, site, "%s", refusal);
    }
}

/* Declares them all before any shape, which may name a later one. Returns whether all have a type and rank.
 */
static bool check_args(ThChecker *checker, const ThElement *parent, ThDeclaration **args, int *n_args)
{
    int count = th_element_count(parent, TH_TAG_ARG);
    g_autofree ThSymbol **symbols = g_new0(ThSymbol *, count + 1);
    bool sound = true;

    *args = th_plan_new0(checker->plan, ThDeclaration, count);
    TH_FOR_CHILDREN (element, parent) {
        if (element->tag != TH_TAG_ARG)
            continue;
        ThDeclaration *arg = &(*args)[*n_args];
        ThSymbol *symbol = symbols[*n_args] = th_declare(checker, element, "name");
        bool declared = th_check_declaration(checker, element, arg);
        arg->slot = (*n_args)++;
        if (declared)
            check_default(checker, element, arg);
        if (declared && symbol)
            symbol->declaration = arg;
        sound &= declared;
    }

    int slot = 0;
    TH_FOR_CHILDREN (element, parent) {
        if (element->tag != TH_TAG_ARG)
            continue;
        if (!th_check_shape(checker, element, &(*args)[slot])) {
            sound = false;
            if (symbols[slot])
                symbols[slot]->declaration = NULL;
        }
        slot++;
    }
    return sound;
}

static const char *check_identifier(ThChecker *checker, const ThElement *element, const char *attribute)
{
    const char *text = th_element_get(element, attribute);

    if (text && !th_is_identifier(text))
        th_report_error(checker->diagnostics, th_site(element, attribute),
                        _("'%s' is not a name in C or in Fortran"), text);
    return th_plan_strdup(checker->plan, text);
}

static double check_time_limit(const ThElement *element, ThDiagnostics *diagnostics)
{
    const char *text = th_element_get(element, "time-limit");
    char *end = NULL;
    double seconds = text ? g_ascii_strtod(text, &end) : 0;

    if (!text || (seconds > 0 && seconds <= LONGEST_TIME_LIMIT && end[strspn(end, " ")] == '\0'))
        return seconds;
    th_report_error(diagnostics, th_site(element, "time-limit"),
                    _("a time limit is a number of seconds, above 0 and up to 1e8"));
    return 0;
}

static bool check_routine(ThChecker *checker, const ThElement *element, ThRoutine *routine)
{
    ThDiagnostics *diagnostics = checker->diagnostics;
    int language = th_check_choice(element, "language", th_language_names, TH_LANGUAGE_C, diagnostics);
    int result = check_type(checker, element, "returns");
    const char *symbol = check_identifier(checker, element, "symbol");

    routine->line = element->line;
    routine->language = (ThLanguage)MAX(language, 0);
    routine->symbol = symbol ? symbol : routine->name;
    routine->module = check_identifier(checker, element, "module");
    routine->pure = th_check_flag(element, "pure", diagnostics);
    routine->local = th_check_flag(element, "local", diagnostics);
    routine->time_limit = check_time_limit(element, diagnostics);
    routine->returns = th_element_get(element, "returns") != NULL;
    routine->result = (ThType)MAX(result, 0);

    if (routine->pure && routine->local)
        th_report_error(diagnostics, th_site(element, "local"), _("a routine cannot be both pure and local"));
    if (routine->module && language == TH_LANGUAGE_C)
        th_report_error(diagnostics, th_site(element, "module"), _("a module needs language=\"fortran\""));
    if (result == TH_STRING)
        th_report_error(diagnostics, th_site(element, "returns"),
                        _("a string can only be a scalar 'in' arg"));

    bool sound = check_args(checker, element, &routine->args, &routine->n_args);
    g_hash_table_remove_all(checker->names);
    if (routine->n_args > TH_MAX_ARGUMENTS)
        th_report_error(diagnostics, th_site(element, NULL), _("a routine may have at most %d args"),
                        TH_MAX_ARGUMENTS);
    return sound && (!routine->returns || (result >= 0 && result != TH_STRING));
}

static void add_routine(ThChecker *checker, const ThElement *element)
{
    ThPlan *plan = checker->plan;
    ThRoutine *routine = &plan->routines[plan->n_routines];

    routine->number = plan->n_routines++;
    routine->name = th_plan_strdup(plan, th_check_name(checker, element, "name"));
    bool sound = check_routine(checker, element, routine);
    if (routine->name &&
        !g_hash_table_insert(checker->routines, (char *)routine->name, sound ? routine : NULL))
        th_report_error(checker->diagnostics, th_site(element, "name"), _("routine '%s' is declared twice"),
                        routine->name);
}

static const char *check_architectures(ThChecker *checker, const ThElement *element)
{
    const char *list = th_element_get(element, "arch");
    g_auto(GStrv) names = th_architectures_split(list ? list : "");

    if (list && !names[0])
        th_report_error(checker->diagnostics, th_site(element, "arch"),
                        _("arch needs a name, such as x86_64"));
    for (char **name = names; *name; name++) {
        if (g_strv_contains(th_known_architectures, *name))
            continue;
        th_report_warning(checker->diagnostics, th_site(element, "arch"),
                          _("'%s' is no architecture that Thence knows"), *name);
        th_suggest(checker->diagnostics, *name, th_known_architectures);
    }
    return th_plan_strdup(checker->plan, list);
}

static void add_source(ThChecker *checker, const ThElement *element, const char *name, GHashTable *paths)
{
    static const char *const fortran[] = {".f", ".for", ".ftn", ".fpp", ".f90", ".f95", ".f03", ".f08", NULL};
    ThPlan *plan = checker->plan;
    ThSite site = {element, "file", 0, (int)strlen(name)};
    const char *extension = strrchr(name, '.') ? strrchr(name, '.') : "";
    g_autofree char *lower_case = g_ascii_strdown(extension, -1);
    g_autofree char *directory = g_path_get_dirname(plan->path);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, NULL);
    bool is_fortran = g_strv_contains(fortran, lower_case);

    if (!is_fortran && !g_str_equal(extension, ".c"))
        th_report_error(checker->diagnostics, site,
                        _("'%s' is neither C nor Fortran: a source ends in .c, .f, .f90 or the like"), name);
    else if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        th_report_error(checker->diagnostics, site, _("there is no file '%s'"), path);
    else if (!g_hash_table_add(paths, g_canonicalize_filename(path, NULL)))
        th_report_error(checker->diagnostics, site, _("'%s' is listed twice"), name);

    plan->sources[plan->n_sources++] =
        (ThSource){th_plan_strdup(plan, name), th_plan_strdup(plan, path), element->line,
                   is_fortran ? TH_LANGUAGE_FORTRAN : TH_LANGUAGE_C, check_architectures(checker, element)};
}

static void add_library(ThChecker *checker, const ThElement *element, const char *name)
{
    ThPlan *plan = checker->plan;

    if (!g_regex_match_simple("^\\w[\\w.+-]*$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        th_report_error(checker->diagnostics, th_site(element, "name"),
                        _("'%s' is not a library's name: give it as for pkg-config, or as it follows -l"),
                        name);
    plan->libraries[plan->n_libraries++] =
        (ThLibrary){th_plan_strdup(plan, name), element->line, check_architectures(checker, element)};
}

static void check_program(ThChecker *checker, const ThElement *program)
{
    ThPlan *plan = checker->plan;
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    plan->name = th_plan_strdup(plan, th_element_get(program, "name"));
    plan->description = description_of(checker, program);
    plan->routines = th_plan_new0(plan, ThRoutine, th_element_count(program, TH_TAG_ROUTINE));
    plan->sources = th_plan_new0(plan, ThSource, th_element_count(program, TH_TAG_SOURCE));
    plan->libraries = th_plan_new0(plan, ThLibrary, th_element_count(program, TH_TAG_LIBRARY));

    TH_FOR_CHILDREN (element, program) {
        if (element->tag == TH_TAG_ROUTINE)
            add_routine(checker, element);
        else if (element->tag == TH_TAG_SOURCE && th_element_get(element, "file"))
            add_source(checker, element, th_element_get(element, "file"), paths);
        else if (element->tag == TH_TAG_LIBRARY && th_element_get(element, "name"))
            add_library(checker, element, th_element_get(element, "name"));
    }
    check_args(checker, program, &plan->args, &plan->n_args);
    if (th_element_child(program, TH_TAG_GRAPH))
        th_check_graph(checker, th_element_child(program, TH_TAG_GRAPH));
}

/* An array's elements are dropped once all the steps that name it are unfolded. */
static void list_uses(const ThPlan *plan)
{
    for (guint i = 0; i < plan->sections->len; i++) {
        ThSection *section = plan->sections->pdata[i];
        ThDeclaration *variable = section->variable;
        const ThStep *user = th_step_enclosing(section->step, variable->depth);
        ThStep *step = user->owner->steps[user->position];

        if (variable->rank == 0 || step->kind == TH_STEP_ENTRY ||
            (variable->depth == 0 && variable->slot < plan->n_args && variable->intent != TH_INTENT_IN))
            continue;
        section->next_use = step->uses;
        step->uses = section;
        variable->n_uses++;
    }
}

ThPlan *th_check(const ThDocument *document, ThDiagnostics *diagnostics)
{
    g_autoptr(ThPlan) plan = th_plan_new(document->path);
    g_autoptr(GHashTable) routines = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) mentions = g_array_new(FALSE, FALSE, sizeof(ThMention));
    ThChecker checker = {plan, diagnostics, routines, ids, names, .mentions = mentions};

    if (th_check_vocabulary(document->root, TH_TAG_PROGRAM, diagnostics))
        check_program(&checker, document->root);
    if (diagnostics->n_errors > 0)
        return NULL;
    th_prove_independence(plan->sections);
    list_uses(plan);
    return g_steal_pointer(&plan);
}
