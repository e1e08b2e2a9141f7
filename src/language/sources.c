/* Checking the sources, libraries and build options that a program names. */
#include "language/checker.h"
#include "language/lexer.h"
#include "model/architecture.h"
#include "model/paths.h"
#include "model/vocabulary.h"

#include <glib/gi18n.h>
#include <stdlib.h>

#define ALL_LANGUAGES ((1U << TH_N_COMPILED_LANGUAGES) - 1)

const char *const th_source_language_names[] = {"c", "fortran", "c++", NULL};

int th_source_language(const char *path)
{
    static const char *const fortran[] = {".f", ".for", ".ftn", ".fpp", ".f90", ".f95", ".f03", ".f08", NULL};
    static const char *const cxx[] = {".cc", ".cpp", ".cxx", ".c++", ".C", NULL};
    const char *extension = strrchr(path, '.') ? strrchr(path, '.') : "";
    g_autofree char *lower_case = g_ascii_strdown(extension, -1);

    if (g_strv_contains(fortran, lower_case))
        return TH_LANGUAGE_FORTRAN;
    if (g_strv_contains(cxx, extension))
        return TH_LANGUAGE_CXX;
    if (g_str_equal(extension, ".py"))
        return TH_LANGUAGE_PYTHON;
    return g_str_equal(extension, ".c") ? TH_LANGUAGE_C : -1;
}

static const char *check_architectures(ThChecker *checker, const ThElement *element)
{
    const char *list = th_element_get(element, "arch");
    g_auto(GStrv) names = th_architectures_split(list ? list : "");

    if (list && !names[0])
        th_report_error(checker->diagnostics, th_site(element, "arch"),
                        _("arch needs a name, such as x86_64"));
    for (char **name = names; *name; name++) {
        if (g_strv_contains(th_known_architectures, *name))
            continue;
        th_report_warning(checker->diagnostics, th_site(element, "arch"),
                          _("'%s' is no architecture that Thence knows"), *name);
        th_suggest(checker->diagnostics, *name, th_known_architectures);
    }
    return th_plan_strdup(checker->plan, list);
}

/* A pattern may match any number, so the list doubles whenever its length is a power of two. */
static ThSource *extend_sources(ThPlan *plan, ThSource **sources, int *count)
{
    if ((*count & (*count - 1)) == 0) {
        ThSource *larger = th_plan_new0(plan, ThSource, MAX(2 * *count, 1));
        for (int i = 0; i < *count; i++)
            larger[i] = (*sources)[i];
        *sources = larger;
    }
    return &(*sources)[(*count)++];
}

/* `paths` go to the file that listed each. Two files may share a source, and it is built once. */
static void add_source(ThChecker *checker, const ThElement *element, const char *name, GHashTable *paths)
{
    ThPlan *plan = checker->plan;
    ThSite site = {element, "file", 0, (int)strlen(th_element_get(element, "file"))};
    g_autofree char *path = th_path_from(checker->path, name);
    g_autofree char *real_path = realpath(path, NULL);
    const ThChecker *lister = real_path ? g_hash_table_lookup(paths, real_path) : NULL;
    int language = th_source_language(name);

    if (language < 0)
        th_report_error(checker->diagnostics, site,
                        _("'%s' is neither C, C++, Fortran nor Python: a source ends in .c, .cpp, .f, .f90, "
                          ".py or the like"),
                        name);
    else if (!real_path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        th_report_error(checker->diagnostics, site, _("there is no file '%s'"), path);
    else if (lister == checker)
        th_report_error(checker->diagnostics, site, _("'%s' is listed twice"), name);
    else if (!lister)
        *(language == TH_LANGUAGE_PYTHON
              ? extend_sources(plan, &plan->python_sources, &plan->n_python_sources)
              : extend_sources(plan, &plan->sources, &plan->n_sources)) =
            (ThSource){th_plan_strdup(plan, name),
                       th_plan_strdup(plan, path),
                       checker->path,
                       element->line,
                       (ThLanguage)language,
                       th_plan_strdup(plan, th_element_get(element, "arch"))};
    if (real_path)
        g_hash_table_insert(paths, g_steal_pointer(&real_path), checker);
}

/* A pattern passes over what is no source, and over a file that is listed by name, which may have an arch. */
static void add_sources(ThChecker *checker, const ThElement *element, const char *written, GHashTable *paths)
{
    check_architectures(checker, element);
    if (!th_is_pattern(checker->path, written)) {
        add_source(checker, element, written, paths);
        return;
    }

    g_auto(GStrv) names = th_expand_pattern(checker->path, written);
    bool has_match = false;
    for (char **name = names; *name; name++) {
        g_autofree char *path = th_path_from(checker->path, *name);
        g_autofree char *real_path = th_real_path(path);
        if (th_source_language(*name) < 0)
            continue;
        has_match = true;
        if (!g_hash_table_contains(paths, real_path) &&
            !th_element_find(element->parent, TH_TAG_SOURCE, "file", *name))
            add_source(checker, element, *name, paths);
    }
    if (!has_match)
        th_report_error(checker->diagnostics, th_site(element, "file"), _("no source matches '%s'"), written);
}

/* Its name is its place in a script's directory. */
static void add_attachment(ThChecker *checker, const ThElement *element, const char *written)
{
    ThPlan *plan = checker->plan;
    ThSite site = {element, "file", 0, (int)strlen(written)};
    g_autofree char *rooted = g_canonicalize_filename(written, "/attachments");
    const char *name = g_str_has_prefix(rooted, "/attachments/") ? rooted + strlen("/attachments/") : NULL;
    g_autofree char *path = th_path_from(checker->path, written);
    g_autofree char *real_path = th_real_path(path);

    if (!name || g_path_is_absolute(written) || g_str_has_prefix(written, "../")) {
        th_report_error(checker->diagnostics, site,
                        _("an attachment must lie within its program's directory; make a link there to '%s'"),
                        written);
        return;
    }
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        th_report_error(checker->diagnostics, site, _("there is no file '%s'"), path);
    for (const ThSource *other = plan->attachments; other < plan->attachments + plan->n_attachments;
         other++) {
        g_autofree char *other_path = g_str_equal(other->name, name) ? th_real_path(other->path) : NULL;
        if (other_path && !g_str_equal(other_path, real_path))
            th_report_error(checker->diagnostics, site, _("%s attaches another file as '%s'"),
                            other->declared_in, name);
        if (other_path)
            return;
    }
    plan->attachments[plan->n_attachments++] =
        (ThSource){th_plan_strdup(plan, name), th_plan_strdup(plan, path), checker->path, element->line};
}

static void add_library(ThChecker *checker, const ThElement *element)
{
    ThPlan *plan = checker->plan;
    const char *name = th_element_get(element, "name"), *file = th_element_get(element, "file");
    g_autofree char *path = file ? th_path_from(checker->path, file) : NULL;

    if (!name == !file)
        th_report_error(checker->diagnostics, th_site(element, NULL),
                        _("a <library> needs either a 'name' or a 'file'"));
    else if (file && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        th_report_error(checker->diagnostics, th_site(element, "file"), _("there is no file '%s'"), path);
    else if (name && !g_regex_match_simple("^\\w[\\w.+-]*$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        th_report_error(checker->diagnostics, th_site(element, "name"),
                        _("'%s' is not a library's name: give it as for pkg-config, or as it follows -l; or "
                          "give its path as 'file'"),
                        name);
    plan->libraries[plan->n_libraries++] =
        (ThLibrary){th_plan_strdup(plan, file ? file : name), checker->path, element->line,
                    check_architectures(checker, element), th_plan_strdup(plan, path)};
}

static void add_option(ThChecker *checker, const ThElement *element, ThBuildOptionKind kind, const char *text,
                       unsigned languages)
{
    ThPlan *plan = checker->plan;

    plan->build_options[plan->n_build_options++] =
        (ThBuildOption){kind,          th_plan_strdup(plan, text),
                        languages,     check_architectures(checker, element),
                        checker->path, element->line};
}

/* The directory may be on other hosts alone. */
static void add_include(ThChecker *checker, const ThElement *element, const char *name)
{
    g_autofree char *path = th_path_from(checker->path, name);

    if (!g_file_test(path, G_FILE_TEST_IS_DIR) && !th_element_get(element, "arch"))
        th_report_warning(checker->diagnostics, th_site(element, "directory"),
                          _("there is no directory '%s'"), path);
    add_option(checker, element, TH_OPTION_INCLUDE, path, ALL_LANGUAGES);
}

static void add_define(ThChecker *checker, const ThElement *element, const char *name)
{
    const char *value = th_element_get(element, "value");
    g_autofree char *definition = g_strconcat(name, value ? "=" : NULL, value, NULL);

    if (!th_is_identifier(name))
        th_report_error(checker->diagnostics, th_site(element, "name"),
                        _("'%s' is not a name in C or in Fortran"), name);
    add_option(checker, element, TH_OPTION_DEFINE, definition, ALL_LANGUAGES);
}

static void add_flags(ThChecker *checker, const ThElement *element, const char *flags)
{
    int language = th_check_choice(element, "language", th_source_language_names, -1, checker->diagnostics);
    g_autoptr(GError) error = NULL;

    if (!g_shell_parse_argv(flags, NULL, NULL, &error) && error->code != G_SHELL_ERROR_EMPTY_STRING)
        th_report_error(checker->diagnostics, th_site(element, "value"),
                        _("a quote in the flags is not closed"));
    add_option(checker, element, TH_OPTION_FLAGS, flags, language < 0 ? ALL_LANGUAGES : 1U << language);
}

void th_check_sources(ThChecker *checker, GHashTable *paths)
{
    TH_FOR_CHILDREN (element, checker->document->root) {
        const char *name = th_element_get(element, "name");
        if (element->tag == TH_TAG_SOURCE && th_element_get(element, "file"))
            add_sources(checker, element, th_element_get(element, "file"), paths);
        else if (element->tag == TH_TAG_ATTACH && th_element_get(element, "file"))
            add_attachment(checker, element, th_element_get(element, "file"));
        else if (element->tag == TH_TAG_LIBRARY)
            add_library(checker, element);
        else if (element->tag == TH_TAG_INCLUDE && th_element_get(element, "directory"))
            add_include(checker, element, th_element_get(element, "directory"));
        else if (element->tag == TH_TAG_DEFINE && name)
            add_define(checker, element, name);
        else if (element->tag == TH_TAG_FLAGS && th_element_get(element, "value"))
            add_flags(checker, element, th_element_get(element, "value"));
    }
}
