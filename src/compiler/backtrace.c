#include "compiler/backtrace.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <glib/gi18n.h>
#include <stdbool.h>

#define MOST_LINES 16

/* A run of equal lines, as from a recursion, is shown once. */
static void add_line(GPtrArray *lines, char *line)
{
    if (lines->len > 0 && g_str_equal(lines->pdata[lines->len - 1], line))
        g_free(line);
    else
        g_ptr_array_add(lines, line);
}

static void add_place(GPtrArray *lines, const char *function, const char *path, int line)
{
    g_autofree char *file = path ? g_path_get_basename(path) : NULL;

    /* Stubs and shims are ours. */
    if (function && !g_str_has_prefix(function, "thence_"))
        add_line(lines, file ? g_strdup_printf("%s (%s:%d)", function, file, line) : g_strdup(function));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

/* One frame may be several functions, each inlined in the next. */
static void add_frame(GPtrArray *lines, Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias), *innermost = NULL, *scopes = NULL;
    Dwarf_Files *files = NULL;
    int line = 0;
    const char *path = dwfl_lineinfo(dwfl_module_getsrc(module, address), NULL, &line, NULL, NULL, NULL);
    int n_scopes = unit && dwarf_getscopes(unit, address - bias, &innermost) > 0
                       ? dwarf_getscopes_die(innermost, &scopes)
                       : 0;
    bool is_named = false;

    if (n_scopes > 0)
        dwarf_getsrcfiles(unit, &files, NULL);
    for (int i = 0; i < n_scopes && !is_named; i++) {
        is_named = dwarf_tag(&scopes[i]) == DW_TAG_subprogram;
        if (!is_named && dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        add_place(lines, dwarf_diename(&scopes[i]), path, line);
        path = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        line = (int)number_of(&scopes[i], DW_AT_call_line);
    }
    if (!is_named)
        add_place(lines, dwfl_module_addrname(module, address), path, line);
    free(innermost);
    free(scopes);
}

/* Of a run of frames in other libraries, only the one that the program called means anything to its author.
 */
static GPtrArray *list_lines(Dwfl_Module *module, char **frames)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (char **frame = frames; frame[0] && frame[1]; frame++) {
        char *symbol = strchr(*frame, ' ');
        if (**frame == '+' && module) {
            add_frame(lines, module, g_ascii_strtoull(*frame + 1, NULL, 16));
        } else if (symbol && frame[1][0] == '+') {
            *symbol++ = '\0';
            add_line(lines, *symbol ? g_strdup_printf("%s (%s)", symbol, *frame) : g_strdup(*frame));
        }
    }
    return lines;
}

/* The library has its own. The usual search would ask servers on the network. */
static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *path,
                        const char *link, GElf_Word checksum, char **found)
{
    return -1;
}

char *th_explain_backtrace(const char *library, const char *frames)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(session, "", library, -1, 0, true);
    g_autofree char *valid = g_utf8_make_valid(frames, -1);
    g_auto(GStrv) split = g_strsplit(valid, "\n", -1);
    GString *text = g_string_new(NULL);

    dwfl_report_end(session, NULL, NULL);
    g_autoptr(GPtrArray) lines = list_lines(module, split);
    for (guint i = 0; i < MIN(lines->len, MOST_LINES); i++)
        g_string_append_printf(text, i == 0 ? _("\n  in %s") : _("\n  called from %s"),
                               (char *)lines->pdata[i]);
    dwfl_end(session);
    return g_string_free(text, FALSE);
}
