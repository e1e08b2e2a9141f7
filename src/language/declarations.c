/* Checking the declarations of args, variables and routines, and their shapes. */
#include "language/checker.h"
#include "language/lexer.h"
#include "language/literal.h"
#include "model/vocabulary.h"
#include "protocol/messages.h"

#include <glib/gi18n.h>

#define LONGEST_TIME_LIMIT 1e8
#define MOST_RETRIES 100
#define MOST_CORES 1000000

const char *const th_intent_names[] = {"in", "out", "inout", NULL};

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
        th_report_error(checker->diagnostics, th_site(element, attribute), _("'%s' is already declared"),
                        name)
            ->other_line = other->element->line;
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

    /* No value is passed for a routine, so any type will do. */
    if (g_strcmp0(name, "logical") == 0 ||
        (g_strcmp0(name, "routine") == 0 && element->parent->tag == TH_TAG_ROUTINE))
        return TH_INT32;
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
        .is_logical = g_strcmp0(th_element_get(element, "type"), "logical") == 0,
        .is_result = is_arg && intent != TH_INTENT_IN,
        /* Until its shape is checked, it is enough to know that it has one. */
        .rank = th_element_get(element, "shape") ? 1 : 0,
    };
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
        bool is_least = extent->kind == TH_SYNTAX_AT_LEAST;
        declaration->may_exceed |= (unsigned)is_least << declaration->rank;
        if (is_least && element->parent->tag != TH_TAG_ROUTINE)
            return th_reject(checker, extent, _("only a routine's arg may have '>=' before an extent"));
        if (extent->kind != TH_SYNTAX_BLANK)
            declaration->shape[declaration->rank] =
                th_check_integer(checker, is_least ? extent->first : extent);
        else if (element->parent->tag == TH_TAG_PROGRAM && declaration->intent != TH_INTENT_OUT)
            th_report_error(
                checker->diagnostics, th_site_of(checker, extent),
                _("an input cannot have '*' as an extent; name a scalar input, which takes its size"));
        else if (element->parent->tag != TH_TAG_ROUTINE)
            declaration->is_open = true;
    }
    if (declaration->is_open)
        g_hash_table_insert(checker->unsized, declaration, (void *)element);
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
    } else if (arg->intent == TH_INTENT_OUT) {
        th_report_error(checker->diagnostics, site, _("only an input can have a default"));
    } else if (arg->type <= TH_STRING) {
        g_autoptr(ThArray) array = NULL;
        g_autofree char *refusal = arg->rank > 0 ? th_parse_array(arg->default_text, arg, &array)
                                                 : th_parse_scalar(arg->default_text, arg, &value);
        if (refusal)
            th_report_error(checker->diagnostics, site, "%s", refusal);
    }
}

static void check_guesses(ThChecker *checker, const ThElement *element)
{
    const char *guessed = th_element_get(element, "guessed");

    if (!guessed)
        return;
    const char *shape = th_element_get(element, "shape"), *intent = th_element_get(element, "intent");
    g_autoptr(GString) guesses = g_string_new(NULL);
    if (strstr(guessed, "type"))
        g_string_printf(guesses, "type=\"%s\"", th_element_text_of(element, "type"));
    for (const char *const *other = (const char *[]){"length", "lower", NULL}; *other; other++) {
        if (strstr(guessed, *other))
            g_string_append_printf(guesses, "%s%s=\"%s\"", guesses->len > 0 ? " " : "", *other,
                                   th_element_text_of(element, *other));
    }
    if (strstr(guessed, "shape") || (!strstr(guessed, "intent") && guesses->len == 0))
        g_string_append_printf(guesses, "%sshape=\"%s\"", guesses->len > 0 ? " " : "", shape ? shape : "");
    if (strstr(guessed, "intent"))
        g_string_append_printf(guesses, "%sintent=\"%s\"", guesses->len > 0 ? " " : "",
                               intent ? intent : "in");
    th_report_warning(checker->diagnostics, th_site(element, "guessed"),
                      _("this was guessed of arg '%s': %s; check it, and then remove the mark"),
                      th_element_text_of(element, "name"), guesses->str);
}

void th_warn_of_guesses(ThChecker *checker)
{
    TH_FOR_CHILDREN (element, checker->document->root) {
        const ThRoutine *routine =
            element->tag == TH_TAG_ROUTINE
                ? g_hash_table_lookup(checker->routines, th_element_text_of(element, "name"))
                : NULL;
        check_guesses(checker, element);
        for (const ThElement *arg = routine && routine->called ? element->first_child : NULL; arg;
             arg = arg->next)
            check_guesses(checker, arg);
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
        if (declared && symbol)
            symbol->declaration = arg;
        sound &= declared;
    }

    /* A shape that names another arg's extent needs that one's rank. */
    for (int names_extents = 0; names_extents <= 1; names_extents++) {
        int slot = -1;
        TH_FOR_CHILDREN (element, parent) {
            slot += element->tag == TH_TAG_ARG;
            if (element->tag != TH_TAG_ARG ||
                (strstr(th_element_text_of(element, "shape"), "extent") != NULL) != names_extents)
                continue;
            if (!th_check_shape(checker, element, &(*args)[slot])) {
                sound = false;
                if (symbols[slot])
                    symbols[slot]->declaration = NULL;
            } else if (symbols[slot] && symbols[slot]->declaration) {
                check_default(checker, element, &(*args)[slot]);
                th_check_binding(checker, element, &(*args)[slot]);
            }
        }
    }
    return sound;
}

static void check_needs(const ThElement *element, ThRoutine *routine, ThDiagnostics *diagnostics)
{
    ThNeeds *needs = &routine->needs;

    needs->cores = th_check_count(element, "cores", 1, MOST_CORES, 0, diagnostics);
    needs->gpus = th_check_count(element, "gpus", 0, TH_MAX_GPUS, 0, diagnostics);
    needs->memory = th_check_memory(element, diagnostics);
    if (routine->local && th_needs_anything(*needs))
        th_report_error(
            diagnostics, th_site(element, "local"),
            _("a local routine runs beside the slots, so it cannot ask for cores, memory or GPUs"));
}

static void check_dependency(ThChecker *checker, const ThElement *element, ThRoutine *routine)
{
    static const char *const kinds[TH_N_DEPENDENCY_KINDS] = {"command", "file", "env"};

    if (element->attributes->len == 0)
        th_report_error(checker->diagnostics, th_site(element, NULL),
                        _("a <depends> needs a 'command', a 'file' or an 'env'"));
    for (int kind = 0; kind < TH_N_DEPENDENCY_KINDS; kind++) {
        const char *name = th_element_get(element, kinds[kind]);
        if (name && (name[0] == '\0' || strchr(name, '\n')))
            th_report_error(checker->diagnostics, th_site(element, kinds[kind]), _("'%s' needs one name"),
                            kinds[kind]);
        else if (name && kind == TH_DEPENDS_ON_ENV && !th_is_identifier(name))
            th_report_error(checker->diagnostics, th_site(element, kinds[kind]),
                            _("'%s' is not the name of an environment variable"), name);
        else if (name)
            routine->dependencies[routine->n_dependencies++] = (ThDependency){
                (ThDependencyKind)kind, th_plan_strdup(checker->plan, name), routine->declared_in};
    }
}

static void check_dependencies(ThChecker *checker, const ThElement *element, ThRoutine *routine)
{
    routine->dependencies = th_plan_new0(checker->plan, ThDependency,
                                         TH_N_DEPENDENCY_KINDS * th_element_count(element, TH_TAG_DEPENDS));
    TH_FOR_CHILDREN (child, element) {
        if (child->tag == TH_TAG_DEPENDS)
            check_dependency(checker, child, routine);
    }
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

    routine->language = th_routine_language(element);
    routine->pure = th_check_flag(element, "pure", diagnostics);
    routine->local = th_check_flag(element, "local", diagnostics);
    routine->time_limit = check_time_limit(element, diagnostics);
    routine->returns = th_element_get(element, "returns") != NULL;
    routine->returns_logical = g_strcmp0(th_element_get(element, "returns"), "logical") == 0;
    routine->result = (ThType)MAX(result, 0);
    routine->retries = th_check_count(element, "retries", 0, MOST_RETRIES, 0, diagnostics);
    check_needs(element, routine, diagnostics);
    check_dependencies(checker, element, routine);

    if (routine->pure && routine->local)
        th_report_error(diagnostics, th_site(element, "local"), _("a routine cannot be both pure and local"));
    if (routine->retries > 0 && routine->local)
        th_report_error(diagnostics, th_site(element, "retries"),
                        _("a call of a local routine must not run twice, so it cannot have retries"));

    bool sound = check_args(checker, element, &routine->args, &routine->n_args);
    g_hash_table_remove_all(checker->names);
    if (routine->n_args > TH_MAX_ARGUMENTS)
        th_report_error(diagnostics, th_site(element, NULL), _("a routine may have at most %d args"),
                        TH_MAX_ARGUMENTS);
    if (language >= 0)
        th_check_for_language(checker, element, routine);
    th_check_bindings(checker, element, routine);
    return sound && (!routine->returns || result >= 0);
}

static bool check_graph_routine(ThChecker *checker, const ThElement *element, ThRoutine *routine)
{
    const ThChecker *callee = g_hash_table_lookup(checker->references, element);

    if (element->attributes->len > 2 || th_element_child(element, TH_TAG_ARG) ||
        th_element_child(element, TH_TAG_DEPENDS))
        th_report_error(checker->diagnostics, th_site(element, "graph"),
                        _("a routine that is a graph has only a name: its args are those of that program"));
    if (!callee || !callee->has_sound_args)
        return false;
    routine->graph = callee->graph;
    routine->args = callee->graph->args;
    routine->n_args = callee->graph->n_args;
    return true;
}

ThRoutine *th_place_routine(ThPlan *plan, ThRoutine *declared)
{
    if (declared->number < 0) {
        declared->number = plan->n_routines++;
        plan->routines[declared->number] = *declared;
    }
    return &plan->routines[declared->number];
}

/* Other files' routines are built only if they are called. */
static void add_routine(ThChecker *checker, const ThElement *element)
{
    ThRoutine *routine = th_plan_new0(checker->plan, ThRoutine, 1);

    *routine = (ThRoutine){.name = th_plan_strdup(checker->plan, th_check_name(checker, element, "name")),
                           .declared_in = checker->path,
                           .line = element->line,
                           .number = -1};
    bool sound =
        (th_element_get(element, "graph") ? check_graph_routine : check_routine)(checker, element, routine);
    if (sound && !routine->graph && th_is_first_file(checker))
        th_place_routine(checker->plan, routine);
    if (routine->name &&
        !g_hash_table_insert(checker->routines, (char *)routine->name, sound ? routine : NULL))
        th_report_error(checker->diagnostics, th_site(element, "name"), _("routine '%s' is declared twice"),
                        routine->name);
}

void th_check_routines(ThChecker *checker)
{
    GHashTable *program_names = checker->names;

    checker->names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    TH_FOR_CHILDREN (element, checker->document->root) {
        if (element->tag == TH_TAG_ROUTINE)
            add_routine(checker, element);
    }
    g_hash_table_unref(checker->names);
    checker->names = program_names;
}

void th_check_program_args(ThChecker *checker)
{
    const ThElement *program = checker->document->root;

    if (th_is_first_file(checker))
        checker->plan->description = description_of(checker, program);
    checker->has_sound_args = check_args(checker, program, &checker->graph->args, &checker->graph->n_args);
}

ThRoutine *th_enlist_routine(ThChecker *checker, const char *name)
{
    ThRoutine *routine = g_hash_table_lookup(checker->routines, name);
    ThGraph *graph = routine ? (ThGraph *)routine->graph : NULL;

    if (graph && graph->number < 0) {
        graph->number = (int)checker->plan->graphs->len;
        g_ptr_array_add(checker->plan->graphs, graph);
    }
    if (!routine)
        return NULL;
    ThRoutine *placed = graph ? routine : th_place_routine(checker->plan, routine);
    placed->called = routine->called = true;
    return placed;
}
