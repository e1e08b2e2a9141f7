/* Bringing a declaration up to date with what an import has found. */
#include "import/source-facts.h"
#include "language/check.h"

/* A shape names other args, so it holds only while they are all there. */
static void keep_declared(ThHistory *history, ThElement *arg, const ThElement *former, bool keeps_names)
{
    const ThElement *description = th_element_child(former, TH_TAG_DESCRIPTION);
    const char *guessed = th_element_text_of(arg, "guessed");
    bool keeps_shape = strstr(guessed, "shape") && keeps_names;

    if (strstr(guessed, "intent")) {
        th_edit_set(history, arg, "intent", th_element_get(former, "intent"));
        th_edit_settle_guess(history, arg, "intent");
    }
    if (keeps_shape) {
        th_edit_set(history, arg, "shape", th_element_get(former, "shape"));
        th_edit_settle_guess(history, arg, "shape");
    }
    if (description && description->text)
        th_edit_describe(history, arg, description->text);
}

bool th_edit_redeclare(ThHistory *history, ThElement *routine, const ThImport *import)
{
    const ThElement *defined =
        th_find_imported(import->additions, th_routine_symbol(routine), th_element_get(routine, "module"));
    g_autoptr(GHashTable) former_args = g_hash_table_new(g_str_hash, g_str_equal);
    bool keeps_names = true;

    if (!defined)
        return false;
    for (ThElement *arg; (arg = th_element_child(routine, TH_TAG_ARG));) {
        g_hash_table_insert(former_args, (char *)th_element_text_of(arg, "name"), arg);
        keeps_names &= th_element_find(defined, TH_TAG_ARG, "name", th_element_text_of(arg, "name")) != NULL;
        th_edit_take_out(history, arg);
    }
    th_edit_set(history, routine, "returns", th_element_get(defined, "returns"));
    TH_FOR_CHILDREN (found, defined) {
        const ThElement *former = g_hash_table_lookup(former_args, th_element_text_of(found, "name"));
        ThElement *arg = th_element_copy(found);
        th_edit_place(history, arg, routine);
        if (former)
            keep_declared(history, arg, former, keeps_names);
    }
    return true;
}

void th_edit_settle_guess(ThHistory *history, ThElement *arg, const char *attribute)
{
    g_auto(GStrv) guesses = g_strsplit(th_element_text_of(arg, "guessed"), " ", -1);
    g_autoptr(GString) left = g_string_new(NULL);

    for (char **guess = guesses; *guess; guess++) {
        if (!g_str_equal(*guess, attribute))
            g_string_append_printf(left, "%s%s", left->len > 0 ? " " : "", *guess);
    }
    th_edit_set(history, arg, "guessed", left->len > 0 ? left->str : NULL);
}
