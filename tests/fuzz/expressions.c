/* The input is an attribute's text. It is parsed by each grammar, and checked in a program where it parses.
 */
#include "targets.h"

#include "language/check.h"
#include "language/parser.h"

#define PROGRAM                                                                                              \
    "<program version='1'>"                                                                                  \
    "<arg name='n' type='int32' default='4'/><arg name='s' type='string' default='s'/>"                      \
    "<arg name='a' type='float64' shape='n, 3' intent='inout'/>"                                             \
    "<routine name='f' returns='float64'><arg name='m' type='int64'/><arg name='t' type='string'/>"          \
    "<arg name='u' type='float64' shape='m' intent='inout'/></routine>"                                      \
    "<graph><variable name='x' type='float64'/><variable name='k' type='int8'/>"                             \
    "<variable name='v' type='uint64' shape='8'/>"                                                           \
    "<fan id='fan' index='i' range='0:4'>%s</fan></graph></program>"

static const char *const steps[] = {
    [TH_GRAMMAR_EXPRESSION] = "<if id='if' test='%s'><then/></if>",
    [TH_GRAMMAR_CALL] = "<node id='node' call='%s'/>",
    [TH_GRAMMAR_RANGE] = "<fan id='inner' index='j' range='%s'><node id='node' call='v[j] = j'/></fan>",
    [TH_GRAMMAR_SHAPE] = "<variable name='w' type='int8' shape='%s'/><node id='node' call='k = max(w)'/>",
};

static bool check(const char *text, ThGrammar grammar)
{
    g_autofree char *step = g_markup_printf_escaped(steps[grammar], text);
    g_autofree char *program = g_strdup_printf(PROGRAM, step);
    g_autoptr(ThDocument) document = th_document_parse("p.thence", program, strlen(program), NULL);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new("p.thence");
    g_autoptr(ThPlan) plan = document ? th_check(document, diagnostics) : NULL;
    g_autofree char *report = th_diagnostics_to_string(diagnostics);

    g_assert_true(g_utf8_validate(report, -1, NULL));
    return plan != NULL;
}

bool fuzz_expressions(const char *bytes, size_t length)
{
    /* The XML parser hands over nothing but UTF-8. */
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)length);
    bool accepted = false;

    for (ThGrammar grammar = 0; grammar < G_N_ELEMENTS(steps); grammar++) {
        g_autoptr(ThParse) parse = th_parse(text, grammar);
        g_assert_true(parse->root ? !parse->error : g_utf8_validate(parse->error, -1, NULL));
        accepted |= parse->root && check(text, grammar);
    }
    return accepted;
}
