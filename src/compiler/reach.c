/* One source leads to another if it names a symbol that the other defines, or a module of Fortran's, whose
 * constants leave no symbol. What cannot be told counts as reached. */
#include "compiler/reach.h"

#include "compiler/dependencies.h"
#include "compiler/linkage.h"
#include "compiler/stamps.h"
#include "effects/symbols.h"
#include "model/architecture.h"
#include "sorting.h"

#include <glib/gi18n.h>

#define GROUP "reach"
#define OPENERS_GROUP "dlopen"
#define COMMON_KEY "common"
#define LONGEST_COMMAND ((gsize)64 * 1024)

typedef struct {
    const ThSource *source;
    GHashTable *paths;   /* As the compilers' host has them. */
    GHashTable *symbols; /* NULL if they could not be read. */
    GHashTable *words;   /* Of its own files, in lower case. */
    GPtrArray *modules;
    GPtrArray *ingredients;
} Unit;

struct ThReach {
    GPtrArray *units;
};

static void free_unit(void *data)
{
    Unit *unit = data;

    g_hash_table_unref(unit->paths);
    g_clear_pointer(&unit->symbols, g_hash_table_unref);
    g_hash_table_unref(unit->words);
    g_ptr_array_unref(unit->modules);
    g_ptr_array_unref(unit->ingredients);
    g_free(unit);
}

void th_reach_free(ThReach *reach)
{
    g_ptr_array_unref(reach->units);
    g_free(reach);
}

static GPtrArray *units_of(ThBuilder *builder)
{
    if (!builder->reach) {
        builder->reach = g_new(ThReach, 1);
        builder->reach->units = g_ptr_array_new_with_free_func(free_unit);
    }
    return builder->reach->units;
}

/* As the builder's dependencies have them: those of another host are marked, unless they are copies of ours.
 */
static void add_path(const ThBuilder *builder, GHashTable *paths, const char *path)
{
    g_autofree char *mirror = th_build_dir_path_of(builder->build_dir, "");

    if (builder->toolchain->shell && g_str_has_prefix(path, mirror))
        g_hash_table_add(paths, g_strdup(path + strlen(mirror)));
    else if (!th_build_dir_holds(builder->build_dir, path))
        g_hash_table_add(paths, g_strconcat(builder->toolchain->shell ? TH_REMOTE_MARK : "", path, NULL));
}

void th_reach_add_source(ThBuilder *builder, const ThSource *source, GHashTable *paths)
{
    Unit *unit = g_new(Unit, 1);
    g_autofree char *path = th_absolute_path(source->path);
    GHashTableIter each;
    void *read;

    *unit = (Unit){source,
                   th_path_set_new(),
                   NULL,
                   th_path_set_new(),
                   g_ptr_array_new_with_free_func(g_free),
                   th_ingredients_new()};
    for (g_hash_table_iter_init(&each, paths); g_hash_table_iter_next(&each, &read, NULL);)
        add_path(builder, unit->paths, read);
    /* Another host's compiler does not list all of these, and its build is to count as the same. */
    th_add_possible_includes(unit->paths, path, builder->include_directories);
    g_hash_table_add(unit->paths, g_steal_pointer(&path));
    g_ptr_array_add(units_of(builder), unit);
}

void th_reach_add_symbols(ThBuilder *builder, const char *object)
{
    const GPtrArray *units = builder->reach ? builder->reach->units : NULL;
    Unit *unit = units ? units->pdata[units->len - 1] : NULL;

    if (unit && !unit->symbols)
        unit->symbols = th_read_symbols(object);
}

static void read_words(Unit *unit, const char *text, gsize length)
{
    static const char *const prefixes[] = {"procedure", "subroutine", "function", NULL};
    bool follows_module = false, follows_submodule = false;

    for (const char *next = text, *end; next < text + length; next = end + 1) {
        for (end = next; end < text + length && (g_ascii_isalnum(*end) || *end == '_');)
            end++;
        if (end == next)
            continue;
        char *word = g_ascii_strdown(next, end - next);
        if (follows_submodule || (follows_module && !g_strv_contains(prefixes, word)))
            g_ptr_array_add(unit->modules, g_strdup(word));
        follows_module = unit->source->language == TH_LANGUAGE_FORTRAN && g_str_equal(word, "module") &&
                         !strchr("\r\n", *end);
        /* A submodule has its ancestors' constants. Its own name ends the line. */
        follows_submodule = (follows_submodule || g_str_equal(word, "submodule")) && !strchr("\r\n", *end);
        g_hash_table_add(unit->words, word);
    }
}

/* Runs a command on many paths of the compilers' host. Its errors are dropped. */
static void ask_about(ThBuilder *builder, const char *command, const GPtrArray *paths, GString *answer)
{
    g_autofree char *script = g_strconcat(command, " -- \"$@\" 2>/dev/null", NULL);

    for (guint next = 0; next < paths->len;) {
        g_autoptr(GString) line = g_string_new("env LC_ALL=C sh -c");
        th_script_add(line, script);
        for (th_script_add(line, "sh"); next < paths->len && line->len < LONGEST_COMMAND; next++)
            th_script_add(line, paths->pdata[next]);
        th_build_dir_run(builder->build_dir, line->str, answer);
    }
}

/* The user's files on this machine go by their contents. The others, which are the system's or another
 * host's, go by their sizes and their dates. Returns the first kind, and adds the others to `system`, unless
 * that is NULL. */
static GPtrArray *add_files(ThBuilder *builder, GHashTable *paths, const char *title, GPtrArray *ingredients,
                            GPtrArray *system)
{
    g_autofree char **list = (char **)g_hash_table_get_keys_as_array(paths, NULL);
    g_autoptr(GPtrArray) here = th_existing_files(list);
    g_autoptr(GPtrArray) stamped = g_ptr_array_new();
    g_autoptr(GString) stamps = g_string_new(NULL);
    GPtrArray *own = g_ptr_array_new_with_free_func(g_free);
    const char *sysroot = builder->toolchain->sysroot;

    for (guint i = 0; i < here->len; i++) {
        char *path = here->pdata[i];
        if (!th_is_system_path(path) && !(sysroot && g_str_has_prefix(path, sysroot))) {
            th_add_file_ingredient(ingredients, builder->plan, path);
            g_ptr_array_add(own, g_strdup(path));
        } else if (!builder->toolchain->shell && !g_str_has_suffix(path, "mod")) {
            g_ptr_array_add(stamped, path);
        }
    }
    for (char **path = list; *path; path++) {
        if (g_str_has_prefix(*path, TH_REMOTE_MARK))
            g_ptr_array_add(stamped, *path + strlen(TH_REMOTE_MARK));
    }
    g_ptr_array_sort(stamped, th_compare_strings);
    for (guint i = 0; system && i < stamped->len; i++)
        g_ptr_array_add(system, g_strdup(stamped->pdata[i]));
    ask_about(builder, "stat -L -c '%F %s %Y'", stamped, stamps);
    g_string_replace(stamps, "\n", " ", 0);
    g_autoptr(GRegex) others = g_regex_new("directory \\d+ \\d+ ", G_REGEX_RAW, 0, NULL);
    g_autofree char *files = g_regex_replace_literal(others, stamps->str, -1, 0, "", 0, NULL);
    th_add_ingredient(ingredients, TH_INGREDIENT_PLATFORM, title, th_digest_of_text(files));
    return own;
}

static void describe_unit(ThBuilder *builder, Unit *unit)
{
    g_autofree char *title = g_strconcat("headers:", unit->source->name, NULL);
    g_autoptr(GPtrArray) own = add_files(builder, unit->paths, title, unit->ingredients, NULL);
    g_auto(GStrv) flags = th_builder_flags(builder, unit->source->language);
    g_autofree char *words = g_strjoinv("\n", flags);

    read_words(unit, words, strlen(words));
    read_words(unit, builder->compile_flags->str, builder->compile_flags->len);
    for (guint i = 0; i < own->len; i++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(own->pdata[i], FALSE, NULL);
        if (file && g_mapped_file_get_length(file) > 0 && !g_str_has_suffix(own->pdata[i], "mod"))
            read_words(unit, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    }
}

static void add_flags(ThBuilder *builder, GPtrArray *ingredients)
{
    g_autoptr(GString) flags = g_string_new(NULL), compilers = g_string_new(NULL);
    g_auto(GStrv) searched = th_include_directories();

    for (const ThBuildOption *option = builder->plan->build_options;
         option < builder->plan->build_options + builder->plan->n_build_options; option++) {
        g_autofree char *place =
            option->kind == TH_OPTION_INCLUDE ? th_name_from_program(builder->plan, option->text) : NULL;
        if (th_architecture_is_among(builder->toolchain->architecture, option->architectures))
            g_string_append_printf(flags, "%d %u %s\n", option->kind, option->languages,
                                   place ? place : option->text);
    }
    for (int i = 0; i < builder->plan->n_libraries; i++)
        g_string_append_printf(flags, "%s\n", builder->plan->libraries[i].name);
    for (char **path = searched; *path; path++)
        g_string_append_printf(flags, "%s\n", *path);
    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        g_autofree char *compiler = th_toolchain_command(builder->toolchain, (ThLanguage)language);
        /* It may be a script that adds flags. */
        g_autofree char *question =
            g_strconcat("env LC_ALL=C sh -c 'md5sum <\"$(command -v \"$0\")\"; \"$0\" \"$@\"' ", compiler,
                        " --version", NULL);
        g_string_append_printf(
            flags, "%s\n", builder->toolchain->flags[language] ? builder->toolchain->flags[language] : "");
        g_string_append_printf(compilers, "%s\n", builder->languages >> language & 1 ? compiler : "");
        if (builder->languages >> language & 1)
            th_build_dir_run(builder->build_dir, question, compilers);
    }
    g_string_append(flags, builder->toolchain->is_for_debugging ? "debugging" : "");
    th_add_ingredient(ingredients, TH_INGREDIENT_PORTABLE, "flags:", th_digest_of_text(flags->str));
    th_add_ingredient(ingredients, TH_INGREDIENT_PLATFORM, "compilers:", th_digest_of_text(compilers->str));
}

/* What is not any one source's: the flags, the files that those name, and the libraries. Returns the symbols
 * that the libraries may take from the sources, as LAPACK does a tuned ILAENV. */
static char **describe_common(ThBuilder *builder, const GPtrArray *units, GPtrArray *ingredients)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) needed = g_string_new(NULL);
    GHashTableIter each;
    void *path;

    for (g_hash_table_iter_init(&each, builder->dependencies); g_hash_table_iter_next(&each, &path, NULL);) {
        bool is_of_a_source = false;
        for (guint i = 0; i < units->len && !is_of_a_source; i++)
            is_of_a_source = g_hash_table_contains(((Unit *)units->pdata[i])->paths, path);
        if (!is_of_a_source)
            g_hash_table_add(paths, path);
    }
    add_flags(builder, ingredients);
    g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *own = add_files(builder, paths, "libraries:", ingredients, libraries);
    for (guint i = 0; builder->toolchain->shell && i < own->len; i++) {
        g_autofree char *local = own->pdata[i];
        own->pdata[i] =
            g_str_has_suffix(local, ".a") ? th_build_dir_path_of(builder->build_dir, local) : g_strdup(local);
    }
    ask_about(builder, "nm -u -P", own, needed);
    g_ptr_array_extend_and_steal(libraries, own);
    /* A shared library finds even its own routines by name. */
    ask_about(builder, "list() { readelf -rWD \"$@\" | awk '$5 != \"\" { print $5 }' | sort -u; }; list",
              libraries, needed);
    return g_strsplit_set(needed->str, " @\n", -1);
}

static bool defines(const Unit *unit, const char *name)
{
    const ThObjectSymbol *symbol = unit->symbols ? g_hash_table_lookup(unit->symbols, name) : NULL;

    return symbol && symbol->kind != TH_SYMBOL_UNDEFINED && !symbol->is_local;
}

static gboolean starts_with(void *name, void *symbol, void *prefix)
{
    return g_str_has_prefix(name, prefix);
}

/* It may look a name up, or walk a section to which any source has added. */
static bool leads_everywhere(const Unit *unit)
{
    return !unit->symbols || g_hash_table_contains(unit->symbols, "dlsym") ||
           g_hash_table_find(unit->symbols, starts_with, "__start_");
}

static gboolean is_defined_by_both(void *name, void *symbol, void *other)
{
    return ((ThObjectSymbol *)symbol)->kind != TH_SYMBOL_UNDEFINED && !((ThObjectSymbol *)symbol)->is_local &&
           defines(other, name);
}

/* Of two weak definitions, the linker takes the first. */
static void add_order(const GPtrArray *units, guint place)
{
    Unit *unit = units->pdata[place];

    for (guint i = 0; unit->symbols && i < place; i++) {
        const Unit *earlier = units->pdata[i];
        if (g_hash_table_find(unit->symbols, is_defined_by_both, (void *)earlier))
            th_add_ingredient(unit->ingredients, TH_INGREDIENT_PLATFORM,
                              "order:", th_digest_of_text(earlier->source->name));
    }
}

static bool leads_to(const Unit *unit, const Unit *other)
{
    GHashTableIter each;
    void *name, *symbol;

    for (guint i = 0; unit->source->language == TH_LANGUAGE_FORTRAN && i < other->modules->len; i++) {
        if (g_hash_table_contains(unit->words, other->modules->pdata[i]))
            return true;
    }
    for (g_hash_table_iter_init(&each, unit->symbols); g_hash_table_iter_next(&each, &name, &symbol);) {
        if (!((ThObjectSymbol *)symbol)->is_local && defines(other, name) && !g_str_equal(name, "main"))
            return true;
    }
    return false;
}

/* It may run when the library is loaded, or when a library calls it. */
static bool is_always_reached(const Unit *unit, char **needed)
{
    bool is_reached = !unit->symbols || g_hash_table_find(unit->symbols, starts_with, "_GLOBAL__sub_I") ||
                      (unit->source->language != TH_LANGUAGE_FORTRAN &&
                       (g_hash_table_contains(unit->words, "constructor") ||
                        g_hash_table_contains(unit->words, "__constructor__")));

    for (; *needed && !is_reached; needed++)
        is_reached = defines(unit, *needed);
    return is_reached;
}

/* Those that its stub names. A shim, or the stub of a routine that is passed, may name any in its module. */
static bool is_named_by(ThBuilder *builder, const Unit *unit, const ThRoutine *routine)
{
    const ThLinkage *linkage = builder->linkages->pdata[routine->number];
    g_autofree char *name = th_routine_link_name(builder, routine);
    bool is_named = defines(unit, name) || (linkage && defines(unit, linkage->link_name)) ||
                    (routine->module && unit->source->language == TH_LANGUAGE_FORTRAN &&
                     (!linkage || linkage->uses_shim));

    for (guint i = 0; linkage && i < linkage->blocks->len; i++) {
        const ThLinkedBlock *block = &g_array_index(linkage->blocks, ThLinkedBlock, i);
        is_named |= block->symbol && defines(unit, block->symbol);
    }
    for (guint i = 0; linkage && i < linkage->parameters->len; i++) {
        const ThLinkedParameter *parameter = th_linked_parameter(linkage, i);
        is_named = is_named || (parameter->callback && (defines(unit, parameter->callback_name) ||
                                                        is_named_by(builder, unit, parameter->callback)));
    }
    return is_named;
}

static void mark_reached(const GPtrArray *units, const bool *edges, guint unit, bool *is_reached)
{
    if (is_reached[unit])
        return;
    is_reached[unit] = true;
    for (guint other = 0; other < units->len; other++) {
        if (edges[unit * units->len + other])
            mark_reached(units, edges, other, is_reached);
    }
}

static void note_routine(ThBuilder *builder, const ThRoutine *routine, const bool *edges,
                         const bool *is_always, GKeyFile *notes)
{
    const GPtrArray *units = units_of(builder);
    g_autofree bool *is_reached = g_new0(bool, units->len + 1);
    g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree char *key = g_strdup_printf("routine-%d", routine->number);

    for (guint i = 0; i < units->len; i++) {
        if (is_always[i] || is_named_by(builder, units->pdata[i], routine))
            mark_reached(units, edges, i, is_reached);
    }
    /* The list ends with -1, since it may not be empty. */
    for (int i = 0; i <= (int)units->len; i++) {
        if (i == (int)units->len || is_reached[i])
            g_array_append_vals(reached, &(int){i == (int)units->len ? -1 : i}, 1);
    }
    g_key_file_set_integer_list(notes, GROUP, key, (int *)(void *)reached->data, reached->len);
    for (guint i = 0; i < units->len; i++) {
        const Unit *unit = units->pdata[i];
        if (is_reached[i] && unit->symbols && g_hash_table_contains(unit->symbols, "dlopen"))
            g_key_file_set_boolean(notes, OPENERS_GROUP, key, TRUE);
    }
}

void th_note_reach(ThBuilder *builder, GKeyFile *notes)
{
    const GPtrArray *units = units_of(builder);
    g_autoptr(GPtrArray) common = th_ingredients_new();
    g_auto(GStrv) needed = describe_common(builder, units, common);
    g_autofree bool *edges = g_new0(bool, (gsize)units->len * units->len + 1);
    g_autofree bool *is_always = g_new0(bool, units->len + 1);

    th_ingredients_save(common, notes, GROUP, COMMON_KEY);
    for (guint i = 0; i < units->len; i++) {
        g_autofree char *key = g_strdup_printf("source-%u", i);
        describe_unit(builder, units->pdata[i]);
        add_order(units, i);
        th_ingredients_save(((Unit *)units->pdata[i])->ingredients, notes, GROUP, key);
        is_always[i] = is_always_reached(units->pdata[i], needed);
    }
    for (guint from = 0; from < units->len; from++) {
        bool leads_to_all = leads_everywhere(units->pdata[from]);
        for (guint to = 0; to < units->len; to++)
            edges[from * units->len + to] = leads_to_all || leads_to(units->pdata[from], units->pdata[to]);
    }
    for (const ThRoutine *routine = builder->plan->routines;
         routine < builder->plan->routines + builder->plan->n_routines; routine++) {
        if (th_routine_is_compiled(routine))
            note_routine(builder, routine, edges, is_always, notes);
    }
}

bool th_has_noted_reach(GKeyFile *notes)
{
    return g_key_file_has_group(notes, GROUP);
}

bool th_read_reach(const ThBuiltFile *library, const ThRoutine *routine, GPtrArray *ingredients,
                   bool *opens_libraries)
{
    g_autoptr(GKeyFile) notes = g_key_file_new();
    g_autofree char *key = g_strdup_printf("routine-%d", routine->number);
    gsize count = 0;
    g_autofree int *reached =
        !library->is_in_doubt && g_key_file_load_from_data(notes, library->notes, strlen(library->notes),
                                                           G_KEY_FILE_NONE, NULL)
            ? g_key_file_get_integer_list(notes, GROUP, key, &count, NULL)
            : NULL;
    bool is_known = reached && th_ingredients_load(ingredients, notes, GROUP, COMMON_KEY);

    *opens_libraries = g_key_file_get_boolean(notes, OPENERS_GROUP, key, NULL);
    for (gsize i = 0; is_known && i + 1 < count; i++) {
        g_autofree char *source = g_strdup_printf("source-%d", reached[i]);
        is_known = th_ingredients_load(ingredients, notes, GROUP, source);
    }
    return is_known;
}
