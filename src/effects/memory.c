/* Interning, comparing and naming pieces of static memory. */
#include "effects/memory.h"

#include <glib/gi18n.h>

static guint hash_memory(const void *data)
{
    const ThMemory *memory = data;

    return g_direct_hash(memory->name) * 31 + g_direct_hash(memory->member) * 7 +
           g_direct_hash(memory->writer) + (guint)memory->start * 2 + memory->is_target;
}

static gboolean are_equal(const void *first, const void *second)
{
    const ThMemory *a = first, *b = second;

    return a->kind == b->kind && a->name == b->name && a->member == b->member && a->start == b->start &&
           a->end == b->end && a->is_target == b->is_target && a->writer == b->writer;
}

/* Builds for several hosts go on in threads. */
const ThMemory *th_memory_intern(ThMemory memory)
{
    static GMutex lock;
    static GHashTable *all;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);

    memory.name = g_intern_string(memory.name ? memory.name : "");
    memory.member = g_intern_string(memory.member ? memory.member : "");
    memory.writer = g_intern_string(memory.writer ? memory.writer : "");
    if (!all)
        all = g_hash_table_new(hash_memory, are_equal);
    ThMemory *interned = g_hash_table_lookup(all, &memory);
    if (!interned)
        g_hash_table_add(all, interned = g_memdup2(&memory, sizeof memory));
    return interned;
}

/* Each routine may give the members of a COMMON block names of its own. */
bool th_memory_overlaps(const ThMemory *a, const ThMemory *b)
{
    if (a->kind != b->kind || a->name != b->name || a->is_target != b->is_target)
        return false;
    if (a->kind == TH_MEMORY_ARGUMENT && a->start != b->start)
        return false;
    return a->member == b->member || !a->member[0] || !b->member[0] ||
           (a->kind == TH_MEMORY_STATIC && a->start < b->end && b->start < a->end);
}

/* The last of the names in it, each of which follows its length. */
static char *demangle(const char *name)
{
    const char *last = name;
    size_t length = strlen(name);

    for (const char *next = name; *next;) {
        char *start;
        size_t count = g_ascii_isdigit(*next) ? g_ascii_strtoull(next, &start, 10) : 0;
        if (count == 0 || count > strlen(start)) {
            next++;
            continue;
        }
        last = start;
        length = count;
        next = start + count;
    }
    return g_strndup(last, length);
}

char *th_memory_describe(const ThMemory *memory)
{
    if (memory->kind == TH_MEMORY_GENERATOR)
        return g_strdup_printf(_("the generator of %s"), memory->name);
    if (memory->kind == TH_MEMORY_PROCESS)
        return g_strdup_printf(_(memory->name), memory->member);

    g_autofree char *symbol = g_strndup(memory->name, strcspn(memory->name, "@."));
    const char *in_module = g_str_has_prefix(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
    const char *mark = !memory->member[0] ? "" : in_module ? "%" : ".";
    /* The parts of an array's descriptor are no concern of the user's. */
    if (in_module &&
        g_strv_contains((const char *[]){"data", "dim", "dtype", "offset", "span", NULL}, memory->member))
        return th_memory_describe(&(ThMemory){memory->kind, memory->name, ""});
    if (in_module)
        return g_strdup_printf(_("'%s%s%s' of module '%.*s'"), in_module + strlen("_MOD_"), mark,
                               memory->member, (int)(in_module - symbol - 2), symbol + 2);
    if (g_str_equal(symbol, "__BLNK__"))
        return g_strdup_printf(_("'%s' of the blank COMMON block"), memory->member);
    if (g_str_has_suffix(symbol, "_") && memory->member[0])
        return g_strdup_printf(_("'%s' of COMMON /%.*s/"), memory->member, (int)strlen(symbol) - 1, symbol);
    g_autofree char *name = g_str_has_prefix(symbol, "_Z") ? demangle(symbol) : g_strdup(symbol);
    return g_strdup_printf(_("the static variable '%s%s%s'"), name, mark, memory->member);
}

char *th_memory_to_string(const ThMemory *memory)
{
    return g_strdup_printf("%d|%s|%s|%d|%d|%d|%s", memory->kind, memory->name, memory->member, memory->start,
                           memory->end, memory->is_target, memory->writer);
}

const ThMemory *th_memory_from_string(const char *text)
{
    g_auto(GStrv) fields = g_strsplit(text, "|", -1);

    if (g_strv_length(fields) != 7)
        return NULL;
    return th_memory_intern((ThMemory){(ThMemoryKind)g_ascii_strtoll(fields[0], NULL, 10), fields[1],
                                       fields[2], (int)g_ascii_strtoll(fields[3], NULL, 10),
                                       (int)g_ascii_strtoll(fields[4], NULL, 10), fields[5][0] == '1',
                                       fields[6]});
}
