/* Asking a host's shell about its shared libraries, its bash, and what routines say that they depend on. */
#include "reuse/codes.h"

#include "model/paths.h"

#include <glib/gi18n.h>

/* The system's own libraries are many and large, and change only with their dates, so those stand for them.
 */
static const char functions[] =
    "export LC_ALL=C\n"
    "contents() { printf 'thence watch=%s\\n' \"$1\" >&3; md5sum <\"$1\"; }\n"
    "libraries() {\n"
    "  ldd \"$1\" 2>/dev/null | sed -n 's|^\\s*\\(.* => \\)\\?\\(/.*\\) (0x.*|\\2|p' | sort | {\n"
    "    set --\n"
    "    while IFS= read -r path; do\n"
    "      case $path in /lib*|/usr/lib*) set -- \"$@\" \"$path\";; *) contents \"$path\";; esac\n"
    "    done\n"
    "    [ $# = 0 ] || stat -L -c '%s %Y' \"$@\"\n"
    "  }\n"
    "}\n"
    "tree() {\n"
    "  find -L \"$1\" -printf 'thence watch=%p\\n' >&3 &&\n"
    "  cd \"$1\" && find -L . | sort && find -L . -type f -print0 | sort -z | xargs -0r md5sum\n"
    "}\n"
    "tell() { key=$1; shift; said=$(\"$@\") && echo \"thence $key=$(echo \"$said\" | md5sum)\"; }\n"
    "exec 3>&1\n";

/* Each of these has the name in $1. */
static const char *const questions[TH_N_DEPENDENCY_KINDS] = {
    [TH_DEPENDS_ON_COMMAND] =
        "found=$(bash --norc -c 'type -P -- \"$0\"' \"$1\") && tell digest contents \"$found\" && "
        "tell libraries libraries \"$found\"",
    [TH_DEPENDS_ON_FILE] = "if [ -d \"$1\" ]; then tell digest tree \"$1\"; else [ -f \"$1\" ] && tell "
                           "digest contents \"$1\"; fi",
    [TH_DEPENDS_ON_ENV] = "echo \"thence digest=$(printenv \"$1\" | md5sum)\"",
};

/* Bash runs that file before any script. */
static const char bash_question[] = "describe() { stat -L -c '%s %Y' \"$(command -v \"$1\")\" && { [ ! -f "
                                    "\"${BASH_ENV-}\" ] || contents \"$BASH_ENV\"; }; }\n"
                                    "tell digest describe \"$1\"";

typedef struct {
    ThCodes *codes;
    ThTarget *target;
    GHashTable *answers; /* By question, so that each is asked once. */
} Asker;

/* Returns false if the script has failed. */
static bool ask(Asker *asker, ThShell *shell, const char *question, const char *name, const char *key,
                ThDigest *digest)
{
    g_autoptr(GString) script = g_string_new("(set --");

    th_script_add(script, name);
    /* The variable is the user's to depend on. */
    g_string_append_printf(script, "\n%s%s)\n", question == questions[TH_DEPENDS_ON_ENV] ? "" : functions,
                           question);
    if (!g_hash_table_contains(asker->answers, script->str))
        g_hash_table_insert(asker->answers, g_strdup(script->str),
                            th_codes_ask(asker->codes, shell, script->str));
    const char *said = g_hash_table_lookup(asker->answers, script->str);
    const char *answer = said ? th_target_answer(asker->target, said, key) : NULL;

    return answer && th_digest_parse(answer, digest);
}

static void doubt(ThRecipe *recipe, char *why)
{
    g_free(recipe->doubt);
    recipe->doubt = why;
}

/* A path that is relative is from the program, and so names a file of this machine. */
static void add_dependency(Asker *asker, const ThDependency *dependency, ThRecipe *recipe)
{
    static const char *const sorts[TH_N_DEPENDENCY_KINDS] = {"command:", "file:", "env:"};
    bool is_path = dependency->kind == TH_DEPENDS_ON_FILE || strchr(dependency->name, '/');
    bool is_here = is_path && !g_path_is_absolute(dependency->name);
    g_autofree char *program = g_canonicalize_filename(dependency->declared_in, NULL);
    g_autofree char *name = is_here ? th_path_from(program, dependency->name) : g_strdup(dependency->name);
    g_autofree char *title = g_strconcat(sorts[dependency->kind], dependency->name, NULL);
    ThShell *shell = is_here ? NULL : asker->target->shell;
    ThDigest digest;

    if (!ask(asker, shell, questions[dependency->kind], name, "digest", &digest)) {
        doubt(recipe, g_strdup_printf(shell ? _("it depends on %1$s, which %2$s cannot find or read")
                                            : _("it depends on %1$s, which cannot be found or read"),
                                      dependency->name, asker->target->host->name));
        return;
    }
    th_add_ingredient(recipe->ingredients, TH_INGREDIENT_PORTABLE, title, digest);
    if (is_here && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        th_add_file_ingredient(recipe->ingredients, asker->codes->plan, name);
    if (ask(asker, shell, questions[dependency->kind], name, "libraries", &digest))
        th_add_ingredient(recipe->ingredients, TH_INGREDIENT_PLATFORM, "shared:", digest);
}

static void add_platform(Asker *asker, const char *title, const char *question, const char *name,
                         ThRecipe *recipe)
{
    ThDigest digest;

    if (ask(asker, asker->target->shell, question, name, "digest", &digest))
        th_add_ingredient(recipe->ingredients, TH_INGREDIENT_PLATFORM, title, digest);
    else
        doubt(recipe, g_strdup_printf(_("%s did not say what it has installed"), asker->target->host->name));
}

void th_add_surroundings(ThCodes *codes, ThTarget *target, ThRecipe *recipes)
{
    g_autoptr(GHashTable) answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Asker asker = {codes, target, answers};

    for (int i = 0; i < codes->plan->n_routines; i++) {
        const ThRoutine *routine = &codes->plan->routines[i];
        if (!recipes[i].ingredients)
            continue;
        if (routine->language == TH_LANGUAGE_SHELL)
            add_platform(&asker, "interpreter:", bash_question, "bash", &recipes[i]);
        /* The build has told of an emulated host's libraries. */
        else if (th_routine_is_compiled(routine) && target->library && !target->emulator)
            add_platform(&asker, "shared:", "tell digest libraries \"$1\"", target->library, &recipes[i]);
        for (int k = 0; k < routine->n_dependencies; k++)
            add_dependency(&asker, &routine->dependencies[k], &recipes[i]);
    }
}
