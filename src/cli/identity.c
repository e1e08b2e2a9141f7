/* Taking digests of a run's program, its inputs and its build. */
#include "cli/identity.h"

#include "model/document.h"

static void add_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const ThAttribute *)a)->name, ((const ThAttribute *)b)->name);
}

static void add_element(GChecksum *checksum, ThElement *element)
{
    static const char *const left_out[] = {"x",     "y",      "time-limit", "retries", "guessed",
                                           "cores", "memory", "gpus",       NULL};

    if (element->tag == TH_TAG_DESCRIPTION || element->tag == TH_TAG_DEPENDS ||
        th_tag_is_for_build(element->tag))
        return;
    add_text(checksum, element->name);
    g_array_sort(element->attributes, compare_names);
    for (guint i = 0; element->parent && i < element->attributes->len; i++) {
        const ThAttribute *attribute = &g_array_index(element->attributes, ThAttribute, i);
        if (g_strv_contains(left_out, attribute->name))
            continue;
        add_text(checksum, attribute->name);
        add_text(checksum, attribute->value);
    }
    TH_FOR_CHILDREN (child, element)
        add_element(checksum, child);
    add_text(checksum, "/");
}

static void add_bytes(const void *bytes, size_t count, void *checksum)
{
    g_checksum_update(checksum, bytes, (gssize)count);
}

/* An input that cannot be read will fail the run. */
static void add_arg(GChecksum *checksum, const ThBindings *bindings, int arg)
{
    const ThArray *array = bindings->inputs[arg];

    if (th_is_parameter(&bindings->plan->args[arg]) && array->type <= TH_STRING) {
        g_autoptr(GString) value = g_string_new(NULL);
        th_append_value(value, bindings->parameters[arg]);
        add_text(checksum, value->str);
    } else if (array) {
        g_autofree char *shape = th_format_shape(array->view.rank, array->view.extents);
        add_text(checksum, shape);
        add_text(checksum, array->column_major ? "F" : "C");
        th_array_pour(array, add_bytes, checksum, NULL);
    }
}

static void add_sources(GChecksum *checksum, const ThPlan *plan, const ThProgramFiles *files)
{
    for (int i = 0; i < plan->n_python_sources; i++)
        g_checksum_update(checksum, files->python_sources[i]->handle.bytes, sizeof(ThCell));
    for (int i = 0; i < plan->n_attachments; i++)
        g_checksum_update(checksum, files->attachments[i]->handle.bytes, sizeof(ThCell));
    for (int i = 0; i < plan->n_routines; i++) {
        const char *script = plan->routines[i].script;
        if (script)
            add_text(checksum, script + strspn(script, "\n"));
    }
    for (int i = 0; i < plan->n_sources; i++) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(plan->sources[i].path, &text, NULL, NULL))
            add_text(checksum, text);
    }
    for (int i = 0; i < plan->n_build_options; i++) {
        if (plan->build_options[i].kind != TH_OPTION_INCLUDE)
            add_text(checksum, plan->build_options[i].text);
    }
}

static void add_programs(GChecksum *checksum, const ThPlan *plan, const char *program_text)
{
    for (guint i = 0; i <= plan->other_files->len; i++) {
        g_autoptr(ThDocument) document =
            i == 0 ? th_document_parse(plan->path, program_text, strlen(program_text), NULL)
                   : th_document_load(plan->other_files->pdata[i - 1], NULL);
        if (document)
            add_element(checksum, document->root);
    }
}

static void add_input(GStrvBuilder *digests, const char *name, const void *contents, gsize length)
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, contents, length);
    g_autofree char *input = g_strconcat(digest, " ", name, NULL);

    g_strv_builder_add(digests, input);
}

/* They go by their names alone, since the program may have been moved. The system's own files are left out,
 * since it may be resumed on another machine. */
static void add_files_of(GStrvBuilder *digests, const ThTarget *target)
{
    g_autoptr(GPtrArray) files = th_existing_files(target->build->library->dependencies);
    const char *sysroot = target->toolchain.sysroot;

    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        bool is_own = !th_is_system_path(path) && !(sysroot && g_str_has_prefix(path, sysroot));
        g_autoptr(GMappedFile) file = is_own ? g_mapped_file_new(path, FALSE, NULL) : NULL;
        if (file)
            add_input(digests, strrchr(path, '/') + 1, g_mapped_file_get_contents(file),
                      g_mapped_file_get_length(file));
    }
}

static void add_build_inputs(GStrvBuilder *digests, const ThDeployment *deployment)
{
    static const char *const settings[] = {"CFLAGS", "CXXFLAGS", "FFLAGS"};
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) libraries = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        const char *flags = g_getenv(settings[i]) ? g_getenv(settings[i]) : "";
        add_input(digests, settings[i], flags, strlen(flags));
    }
    for (int i = 0; i < deployment->plan->n_libraries; i++)
        g_string_append_printf(libraries, "%s\n", deployment->plan->libraries[i].name);
    add_input(digests, "<library>", libraries->str, libraries->len);
    for (guint i = 0; i < deployment->targets->len; i++) {
        const ThTarget *target = deployment->targets->pdata[i];
        if (target->build && target->build->library && g_hash_table_add(builds, (void *)target->build))
            add_files_of(digests, target);
    }
}

char **th_identify_run(const char *program_text, const ThBindings *bindings, const ThProgramFiles *files,
                       const ThDeployment *deployment)
{
    const ThPlan *plan = bindings->plan;
    g_autoptr(GStrvBuilder) digests = g_strv_builder_new();

    for (int i = 0; i <= plan->n_args + 1; i++) {
        g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
        if (i > plan->n_args)
            add_sources(checksum, plan, files);
        else if (i > 0)
            add_arg(checksum, bindings, i - 1);
        else
            add_programs(checksum, plan, program_text);
        g_strv_builder_add(digests, g_checksum_get_string(checksum));
    }
    add_build_inputs(digests, deployment);
    return g_strv_builder_end(digests);
}
