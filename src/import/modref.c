/* Reading what GCC's pass "modref" has found of how a function uses memory and its args. */
#include "import/source-facts.h"

char *th_modref_of(const ThSourceFacts *facts, const char *link_name)
{
    g_autofree char *heading = g_strdup_printf(" (%s, funcdef_no=", link_name);
    const char *start = strstr(facts->effects, heading);
    const char *next = start ? strstr(start, "\n;; Function ") : NULL;
    const char *summary = start ? strstr(start, "modref done with result: tracked") : NULL;

    if (!summary || (next && summary > next))
        return NULL;
    /* The summary is indented, and the code that follows it is not. */
    const char *end = summary;
    while ((end = strchrnul(end, '\n'))[0] && end[1] == ' ')
        end++;
    return g_strndup(summary, (gsize)(end - summary));
}

/* Of a routine that may do anything, GCC says nothing. Only stores through its args may be listed. */
bool th_modref_is_pure(const char *effects)
{
    return effects && strstr(effects, "stores:") && !strstr(effects, "Side effects") &&
           !strstr(effects, "Global memory written") &&
           !g_regex_match_simple("stores:(\n   .*)*\n +(Every|access:(?! Parm))", effects, G_REGEX_RAW, 0);
}

ThUse th_modref_use(const char *effects, int arg)
{
    g_autofree char *label = g_strdup_printf("parm %d flags:", arg);
    g_autofree char *kill = g_strdup_printf("  Parm %d param offset:0 offset:0 ", arg);
    const char *line = effects ? strstr(effects, label) : NULL;
    g_autofree char *flags = line ? g_strndup(line, strcspn(line, "\n")) : g_strdup("");
    /* The flags leave out what follows from a function's storing nothing at all. */
    bool stores_nothing = th_modref_is_pure(effects) && !strstr(effects, "stores:\n   ");

    if (strstr(flags, "unused"))
        return (ThUse){0};
    return (ThUse){!strstr(flags, "no_direct_read"), !stores_nothing && !strstr(flags, "no_direct_clobber"),
                   line && strstr(effects, kill)};
}
