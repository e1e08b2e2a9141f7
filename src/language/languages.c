/* What C, Fortran, Python and the shell each ask of a routine and its args. */
#include "language/checker.h"
#include "language/lexer.h"

#include <glib/gi18n.h>

#define LONGEST_STRING_BUFFER 1000000
/* A script goes to bash as one word of its command, which Linux limits to 128 KiB. */
#define LONGEST_SCRIPT 100000

const char *const th_language_names[] = {"c", "fortran", "python", "shell", NULL};

const char *th_routine_symbol(const ThElement *routine)
{
    return th_element_text_of(routine, th_element_get(routine, "symbol") ? "symbol" : "name");
}

ThLanguage th_routine_language(const ThElement *routine)
{
    static const ThLanguage languages[] = {TH_LANGUAGE_C, TH_LANGUAGE_FORTRAN, TH_LANGUAGE_PYTHON,
                                           TH_LANGUAGE_SHELL};

    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        if (g_str_equal(th_element_text_of(routine, "language"), th_language_names[i]))
            return languages[i];
    }
    return TH_LANGUAGE_C;
}

static size_t count_common_blanks(char **lines)
{
    const char *first = NULL;
    size_t common = 0;

    for (; *lines; lines++) {
        size_t n_blanks = strspn(*lines, " \t"), same = 0;
        if ((*lines)[n_blanks] == '\0')
            continue;
        while (first && same < common && (*lines)[same] == first[same])
            same++;
        common = first ? same : n_blanks;
        first = first ? first : *lines;
    }
    return common;
}

char *th_script_text(const ThElement *script)
{
    g_auto(GStrv) lines = g_strsplit(script && script->text ? script->text : "", "\n", -1);
    size_t common = count_common_blanks(lines);
    GString *text = g_string_new(NULL);

    for (char **line = lines; *line; line++) {
        if (text->len > 0 || (*line)[strspn(*line, " \t")] != '\0')
            g_string_append_printf(text, "%s\n", *line + MIN(common, strspn(*line, " \t")));
    }
    return g_strchomp(g_string_free(text, FALSE));
}

/* A variable of such a name would change how the script runs, or would not keep its value. */
static bool is_special_to_shell(const char *name)
{
    return g_regex_match_simple(
        "^(_|BASH.*|COMP_.*|COMPREPLY|COPROC|HIST.*|LC_.*|LD_.*|PS[0-4]|PROMPT_.*|READLINE_.*|THENCE_.*|"
        "thence_.*_|"
        "CDPATH|CHILD_MAX|COLUMNS|DIRSTACK|ENV|EPOCH(REALTIME|SECONDS)|E?UID|EXECIGNORE|FUNC(NAME|NEST)|"
        "GLOBIGNORE|GROUPS|"
        "HOME|HOST(FILE|NAME|TYPE)|IFS|LANG|LANGUAGE|LINENO|LINES|MACHTYPE|MAPFILE|(OLD)?PWD|OPT(ARG|ERR|IND)"
        "|OSTYPE|PATH|"
        "PIPESTATUS|POSIXLY_CORRECT|PPID|S?RANDOM|REPLY|SECONDS|SHELL(OPTS)?|SHLVL|TIMEFORMAT|TMOUT|TMPDIR|"
        "auto_resume|histchars)$",
        name, 0, 0);
}

static void check_script_arg(ThChecker *checker, const ThElement *element, const ThDeclaration *arg)
{
    bool is_npy = g_strcmp0(arg->suffix, ".npy") == 0;

    if (is_special_to_shell(arg->name))
        th_report_error(checker->diagnostics, th_site(element, "name"),
                        _("the shell treats the variable '%s' specially; give the arg another name"),
                        arg->name);
    if (th_type_is_number(arg->type) && arg->suffix && !is_npy && !g_str_equal(arg->suffix, ".csv"))
        th_report_error(checker->diagnostics, th_site(element, "suffix"),
                        _("a script has numbers in a .csv or a .npy file"));
    else if (th_type_is_number(arg->type) && arg->rank > 2 && !is_npy)
        th_report_error(checker->diagnostics, th_site(element, "shape"),
                        _("a .csv file cannot hold an array of rank %d; give the arg suffix=\".npy\""),
                        arg->rank);
}

static void check_compiled_arg(ThChecker *checker, const ThElement *element, const ThRoutine *routine,
                               ThDeclaration *arg)
{
    guint64 length = 0;

    if (arg->type == TH_STRING && arg->intent != TH_INTENT_IN &&
        !g_ascii_string_to_unsigned(th_element_text_of(element, "length"), 10, 1, LONGEST_STRING_BUFFER,
                                    &length, NULL))
        th_report_error(checker->diagnostics, th_site(element, "length"),
                        _("a string that C or Fortran writes needs a 'length', in bytes from 1 to %d"),
                        LONGEST_STRING_BUFFER);
    arg->length = (int64_t)length;
    if (!th_type_is_number(arg->type) && arg->rank == TH_MAX_RANK && routine->language == TH_LANGUAGE_FORTRAN)
        th_report_error(checker->diagnostics, th_site(element, "shape"),
                        _("the rank is %d, and the limit is %d"), arg->rank, TH_MAX_RANK - 1);
}

static void check_arg(ThChecker *checker, const ThElement *element, ThRoutine *routine, ThDeclaration *arg)
{
    arg->suffix = th_plan_strdup(checker->plan, th_element_get(element, "suffix"));
    if (arg->suffix && strchr(arg->suffix, '/'))
        th_report_error(checker->diagnostics, th_site(element, "suffix"), _("a suffix cannot have a '/'"));
    if (arg->type == TH_OBJECT && routine->language != TH_LANGUAGE_PYTHON)
        th_report_error(checker->diagnostics, th_site(element, "type"),
                        _("only a Python routine can have an object"));
    if (routine->language == TH_LANGUAGE_SHELL)
        check_script_arg(checker, element, arg);
    else if (th_routine_is_compiled(routine))
        check_compiled_arg(checker, element, routine, arg);
}

static void check_result(ThChecker *checker, const ThElement *element, const ThRoutine *routine)
{
    ThSite site = th_site(element, "returns");

    if (routine->result == TH_OBJECT && routine->language != TH_LANGUAGE_PYTHON)
        th_report_error(checker->diagnostics, site, _("only a Python routine can have an object"));
    else if (routine->result == TH_FILE && routine->language != TH_LANGUAGE_SHELL)
        th_report_error(checker->diagnostics, site,
                        _("only a script can return a file; give this routine an 'out' arg"));
}

static void check_script(ThChecker *checker, const ThElement *element, ThRoutine *routine)
{
    const ThElement *script = th_element_child(element, TH_TAG_SCRIPT);
    bool is_shell = routine->language == TH_LANGUAGE_SHELL;

    if (script && !is_shell)
        th_report_error(checker->diagnostics, th_site(script, NULL),
                        _("a <script> needs language=\"shell\""));
    else if (is_shell && !(script && script->text))
        th_report_error(checker->diagnostics, th_site(element, NULL), _("a shell routine needs a <script>"));
    else if (is_shell && strlen(script->text) > LONGEST_SCRIPT)
        th_report_error(checker->diagnostics, th_site(script, NULL),
                        _("a script may have at most %d bytes; put this one in a file, and attach that"),
                        LONGEST_SCRIPT);
    else if (is_shell) {
        g_autofree char *text = th_script_text(script);
        g_autofree char *padding =
            g_strnfill((gsize)CLAMP(script->text_line - 1, 0, LONGEST_SCRIPT / 5), '\n');
        g_autofree char *padded = g_strconcat(padding, text, NULL);
        routine->script = th_plan_strdup(checker->plan, padded);
    }
}

static void check_names(ThChecker *checker, const ThElement *element, ThRoutine *routine)
{
    const char *symbol = th_element_get(element, "symbol"), *module = th_element_get(element, "module");
    bool is_python = routine->language == TH_LANGUAGE_PYTHON;

    routine->symbol = symbol ? th_plan_strdup(checker->plan, symbol) : routine->name;
    routine->module = th_plan_strdup(checker->plan, module);
    if (symbol && !(is_python ? g_regex_match_simple("^\\w+$", symbol, G_REGEX_DOLLAR_ENDONLY, 0)
                              : th_is_identifier(symbol)))
        th_report_error(checker->diagnostics, th_site(element, "symbol"),
                        is_python ? _("'%s' is not a name in Python")
                                  : _("'%s' is not a name in C or in Fortran"),
                        symbol);
    if (module && !is_python && routine->language != TH_LANGUAGE_FORTRAN)
        th_report_error(checker->diagnostics, th_site(element, "module"),
                        _("a module needs language=\"fortran\" or \"python\""));
    else if (module &&
             !(is_python ? g_regex_match_simple("^\\w+(\\.\\w+)*$", module, G_REGEX_DOLLAR_ENDONLY, 0)
                         : th_is_identifier(module)))
        th_report_error(checker->diagnostics, th_site(element, "module"),
                        is_python ? _("'%s' is not a name in Python")
                                  : _("'%s' is not a name in C or in Fortran"),
                        module);
}

bool th_routine_is_plain(const ThRoutine *routine)
{
    bool is_plain = th_routine_is_compiled(routine) && th_type_is_number(routine->result);

    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        is_plain &= th_type_is_number(arg->type) || (arg->type == TH_STRING && th_is_parameter(arg));
        for (int d = 0; d < arg->rank; d++)
            is_plain &= arg->shape[d] || !th_finds_its_size(arg);
    }
    return is_plain;
}

void th_check_for_language(ThChecker *checker, const ThElement *element, ThRoutine *routine)
{
    ThDeclaration *arg = routine->args;

    routine->is_plain = th_routine_is_plain(routine);
    check_names(checker, element, routine);
    check_result(checker, element, routine);
    check_script(checker, element, routine);
    TH_FOR_CHILDREN (child, element) {
        if (child->tag == TH_TAG_ARG)
            check_arg(checker, child, routine, arg++);
    }
}
