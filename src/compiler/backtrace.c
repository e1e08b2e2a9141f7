/* Looking up a backtrace's addresses with libdw. */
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

typedef struct {
    GPtrArray *lines;
    Dwarf_Addr address;
    Dwarf_Files *files;
    const char *path; /* With the next, the place in the innermost function that is yet to be listed. */
    int line;
} Search;

/* One frame may be several functions, each inlined in the next. dwarf_getscopes() misses those in Fortran's
 * modules, and those that a procedure contains. Returns whether the outermost has been found. */
static bool add_functions(Search *search, Dwarf_Die *scope)
{
    int tag = dwarf_tag(scope);
    Dwarf_Die child;

    for (int at = dwarf_child(scope, &child); at == 0; at = dwarf_siblingof(&child, &child)) {
        if (add_functions(search, &child))
            return true;
    }
    if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) ||
        dwarf_haspc(scope, search->address) <= 0)
        return false;
    add_place(search->lines, dwarf_diename(scope), search->path, search->line);
    search->path = dwarf_filesrc(search->files, number_of(scope, DW_AT_call_file), NULL, NULL);
    search->line = (int)number_of(scope, DW_AT_call_line);
    return tag == DW_TAG_subprogram;
}

static void add_frame(GPtrArray *lines, Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    Search search = {lines, address - bias};

    search.path = dwfl_lineinfo(dwfl_module_getsrc(module, address), NULL, &search.line, NULL, NULL, NULL);
    if (!unit || dwarf_getsrcfiles(unit, &search.files, NULL) != 0 || !add_functions(&search, unit))
        add_place(lines, dwfl_module_addrname(module, address), search.path, search.line);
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
