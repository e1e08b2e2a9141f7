/* Putting each routine's recipe together from its declaration, its build, its host and the setups. */
#include "reuse/codes.h"

#include "compiler/reach.h"
#include "compiler/stubs.h"
#include "coordinator/reuse/values.h"

#include <glib/gi18n.h>
#include <math.h>

#define DIGESTING_SECONDS 600
/* The times of files lag the clock by up to a tick. */
#define TICK_MICROSECONDS 4000

static void free_watched(void *data)
{
    g_free(((ThContents *)data)->path);
    g_free(data);
}

void th_codes_watch(ThCodes *codes, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
        !g_hash_table_add(codes->watched_paths, g_strdup(path)))
        return;
    ThContents contents = {.bytes = status.st_size,
                           .path = g_strdup(path),
                           .is_input = true,
                           .modified = th_time_modified(&status)};
    /* It may have been read before it was saved. */
    if ((int64_t)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec >= codes->begun)
        contents.bytes = -1;
    g_ptr_array_add(codes->watched, g_memdup2(&contents, sizeof contents));
}

char *th_codes_ask(ThCodes *codes, ThShell *shell, const char *script)
{
    static const char watch[] = "thence watch=";
    g_autoptr(GString) said = g_string_new(NULL);
    ThShell *asked = shell ? shell : th_local_shell();

    if (asked->run(asked, script, DIGESTING_SECONDS, said) != 0)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(said->str, "\n", -1);
    for (char **line = lines; !shell && *line; line++) {
        if (g_str_has_prefix(*line, watch))
            th_codes_watch(codes, *line + strlen(watch));
    }
    return g_string_free(g_steal_pointer(&said), FALSE);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void describe_routine(GString *text, const ThRoutine *routine)
{
    const ThRoutine *declared = th_routine_as_declared(routine);

    /* The file of what a script prints has the routine's name. */
    g_string_append_printf(
        text, "%d %s %s %d %d %d %d\n", routine->language, or_empty(routine->module),
        routine->language == TH_LANGUAGE_SHELL && routine->result != TH_FILE ? "" : routine->symbol,
        routine->returns, routine->result, routine->returns_logical, routine->needs.gpus);
    for (int i = 0; i < declared->n_args; i++) {
        const ThDeclaration *arg = &declared->args[i];
        ThChoice choice = th_routine_choice(routine, i);
        g_string_append_printf(text, "%s %d %d %d [%s] %s %jd %d\n", arg->name, arg->type, arg->is_logical,
                               arg->intent, or_empty(arg->shape_text), or_empty(arg->suffix),
                               (intmax_t)arg->length, choice.slot);
        if (choice.callback)
            describe_routine(text, choice.callback);
    }
    th_describe_bindings(text, routine);
}

void th_add_declared_ingredients(GPtrArray *ingredients, const ThRoutine *routine)
{
    g_autoptr(GString) text = g_string_new(NULL);

    describe_routine(text, routine);
    th_add_ingredient(ingredients, TH_INGREDIENT_PORTABLE, "declaration:", th_digest_of_text(text->str));
    if (routine->script)
        th_add_ingredient(ingredients, TH_INGREDIENT_PORTABLE,
                          "script:", th_digest_of_text(routine->script + strspn(routine->script, "\n")));
}

static bool put_array(ThWriter *words, const ThArray *array)
{
    int64_t count = th_view_count(&array->view);
    bool is_read = true;

    th_put_bytes(words, array->view.extents, (size_t)array->view.rank * sizeof(int64_t));
    if (th_type_is_number(array->type))
        th_put_contents_id(words, th_digest(array->data, (size_t)count * th_type_size(array->type)));
    for (int64_t i = 0; !th_type_is_number(array->type) && i < count; i++)
        is_read &= th_put_by_content(words, array->type, th_interned_at(th_array_element(array, i)));
    return is_read;
}

static void watch_contents(ThContents *contents, void *codes)
{
    ThContents *copy = g_memdup2(contents, sizeof *contents);

    copy->path = g_strdup(contents->path);
    g_ptr_array_add(((ThCodes *)codes)->watched, copy);
}

static void watch_numbers(ThContents *contents, void *codes)
{
    if (contents->holds_numbers)
        watch_contents(contents, codes);
}

/* Their order and their args. Their code is among each routine's own ingredients. */
static ThDigest digest_setups(ThCodes *codes, const GPtrArray *setups)
{
    ThWriter words = {0};
    bool is_read = true;

    for (guint i = 0; i < setups->len; i++) {
        const ThPackedCall *call = setups->pdata[i];
        th_put_string(&words, call->routine->name);
        for (ThArray **array = call->arrays; array < call->arrays + call->routine->n_args; array++) {
            for (int64_t k = 0; (*array)->type > TH_STRING && k < th_view_count(&(*array)->view); k++)
                th_interned_foreach_contents(th_interned_at(th_array_element(*array, k)), watch_contents,
                                             codes);
            is_read &= put_array(&words, *array);
        }
    }
    ThDigest digest =
        is_read ? th_digest(words.words, words.length * sizeof *words.words) : th_random_contents_id();
    th_writer_clear(&words);
    return digest;
}

static void add_attachments(ThCodes *codes, GPtrArray *ingredients)
{
    for (int i = 0; i < codes->plan->n_attachments; i++) {
        const ThInterned *attachment = codes->files->attachments[i];
        g_autofree char *name = g_strconcat("file:", codes->plan->attachments[i].name, NULL);
        ThWriter words = {0};
        bool is_read = th_put_by_content(&words, TH_FILE, attachment);

        th_add_ingredient(ingredients, TH_INGREDIENT_PORTABLE, name,
                          is_read ? th_digest(words.words, words.length * sizeof *words.words)
                                  : th_random_contents_id());
        if (attachment->contents)
            th_add_file_ingredient(ingredients, codes->plan, codes->plan->attachments[i].path);
        th_writer_clear(&words);
    }
}

static void start_recipe(ThCodes *codes, const ThTarget *target, const ThRoutine *routine, ThRecipe *recipe)
{
    bool opens_libraries = false;

    recipe->ingredients = th_ingredients_new();
    th_add_declared_ingredients(recipe->ingredients, routine);
    if (!th_routine_is_compiled(routine))
        add_attachments(codes, recipe->ingredients);
    else if (!target->build->library ||
             !th_read_reach(target->build->library, routine, recipe->ingredients, &opens_libraries))
        recipe->doubt = g_strdup(_("a source was saved while it was being built"));
    else if (opens_libraries && routine->n_dependencies == 0)
        recipe->doubt = g_strdup_printf(
            _("%s may load code that cannot be told in advance; name that with <depends>"), "dlopen");
}

static void *copy_ingredient(const void *data, void *unused)
{
    const ThIngredient *ingredient = data;

    return g_memdup2(ingredient, sizeof *ingredient + strlen(ingredient->name) + 1);
}

static void add_setups(const ThPlan *plan, ThRecipe *recipes, const ThRoutine *routine, ThDigest setups)
{
    ThRecipe *recipe = &recipes[routine->number];

    th_add_ingredient(recipe->ingredients, TH_INGREDIENT_PORTABLE, "setups:", setups);
    for (int i = 0; i < plan->n_routines; i++) {
        if (!plan->routines[i].sets_up || i == routine->number)
            continue;
        g_ptr_array_extend(recipe->ingredients, recipes[i].ingredients, copy_ingredient, NULL);
        if (!recipe->doubt)
            recipe->doubt = g_strdup(recipes[i].doubt);
    }
}

/* Returns them by routine. */
static ThRecipe *find_recipes(ThCodes *codes, ThTarget *target, ThDigest setups)
{
    const ThPlan *plan = codes->plan;
    ThRecipe *recipes = g_new0(ThRecipe, plan->n_routines + 1);

    for (const ThRoutine *routine = plan->routines; routine < plan->routines + plan->n_routines; routine++) {
        if (routine->sets_up || (routine->pure && routine->called && !th_target_omits(target, routine)))
            start_recipe(codes, target, routine, &recipes[routine->number]);
    }
    th_add_surroundings(codes, target, recipes);
    th_add_imports(codes, target, recipes);
    for (int i = 0; plan->setups->len > 0 && i < plan->n_routines; i++) {
        if (recipes[i].ingredients)
            add_setups(plan, recipes, &plan->routines[i], setups);
    }
    return recipes;
}

static void clear_recipe(ThRecipe *recipe)
{
    g_clear_pointer(&recipe->ingredients, g_ptr_array_unref);
    g_clear_pointer(&recipe->doubt, g_free);
}

/* Hosts on this machine with one build and one Python have the same recipes. Returns NULL for the first. */
static ThRecipe *find_shared_recipes(const ThCodes *codes, const GPtrArray *targets, const ThTarget *target)
{
    for (guint i = 0; !target->shell && targets->pdata[i] != target; i++) {
        const ThTarget *other = targets->pdata[i];
        if (!other->shell && other->slots > 0 && target->build == other->build &&
            g_strcmp0(target->interpreter, other->interpreter) == 0)
            return g_hash_table_lookup(codes->by_target, other);
    }
    return NULL;
}

/* The number of threads may change the order of a sum. */
static ThDigest digest_threads(int cores)
{
    static const char *const variables[] = {TH_THREAD_VARIABLES};
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%d", cores);
    for (size_t i = 0; cores == 0 && i < G_N_ELEMENTS(variables); i++)
        g_string_append_printf(text, " %s", or_empty(g_getenv(variables[i])));
    return th_digest_of_text(text->str);
}

static void take_recipe(ThCodes *codes, const ThRoutine *routine, int host, const ThRecipe *found,
                        GString *warnings)
{
    int place = routine->number * codes->n_hosts + host;
    g_autofree char *warning =
        found->doubt
            ? g_strdup_printf(_("%s:%d: warning: the results of routine '%s' are not reused, since %s\n"),
                              routine->declared_in, routine->line, routine->name, found->doubt)
            : NULL;

    codes->recipes[place] = (ThRecipe){g_ptr_array_ref(found->ingredients), g_strdup(found->doubt)};
    codes->codes[place] = (ThCode){!found->doubt, th_digest_ingredients(found->ingredients, false),
                                   th_digest_ingredients(found->ingredients, true)};
    if (warning && !strstr(warnings->str, warning))
        g_string_append(warnings, warning);
}

static void watch_program(ThCodes *codes, const ThProgramFiles *files)
{
    for (int i = 0; i < codes->plan->n_attachments; i++)
        th_interned_foreach_contents(files->attachments[i], watch_contents, codes);
    for (int i = 0; i < codes->plan->n_python_sources; i++)
        th_interned_foreach_contents(files->python_sources[i], watch_contents, codes);
    for (int i = 0; i < codes->plan->n_libraries; i++) {
        if (codes->plan->libraries[i].path)
            th_codes_watch(codes, codes->plan->libraries[i].path);
    }
}

ThCodes *th_codes_new(const ThDeployment *deployment, const ThRunOptions *options)
{
    g_autoptr(GPtrArray) targets = th_deployment_working(deployment);
    ThCodes *codes = g_new(ThCodes, 1);

    *codes = (ThCodes){deployment->plan,
                       options->files,
                       g_hash_table_new(NULL, NULL),
                       g_ptr_array_new_with_free_func(g_free),
                       .watched = g_ptr_array_new_with_free_func(free_watched),
                       .watched_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .begun = (g_get_real_time() - TICK_MICROSECONDS) * 1000};
    th_contents_foreach(watch_numbers, codes);
    watch_program(codes, options->files);
    ThDigest setups = digest_setups(codes, options->setups);
    for (guint i = 0; i < targets->len; i++) {
        ThTarget *target = targets->pdata[i];
        if (target->slots == 0)
            continue;
        ThRecipe *recipes = find_shared_recipes(codes, targets, target);
        if (!recipes)
            g_ptr_array_add(codes->distinct, recipes = find_recipes(codes, target, setups));
        g_hash_table_insert(codes->by_target, target, recipes);
    }
    return codes;
}

void th_codes_assign_to_hosts(ThCodes *codes, const ThPoolModel *pool, GString *warnings)
{
    const ThPlan *plan = codes->plan;
    gsize count = (gsize)plan->n_routines * pool->n_hosts + 1;

    codes->n_hosts = pool->n_hosts;
    codes->recipes = g_new0(ThRecipe, count);
    codes->codes = g_new0(ThCode, count);
    for (guint set = 0; set < codes->distinct->len; set++) {
        const ThRecipe *recipes = codes->distinct->pdata[set];
        for (int i = 0; i < plan->n_routines; i++) {
            if (recipes[i].ingredients)
                th_add_ingredient(recipes[i].ingredients, TH_INGREDIENT_PORTABLE,
                                  "cores:", digest_threads(pool->needs ? pool->needs[i].cores : 0));
        }
    }
    for (int host = 0; host < pool->n_hosts; host++) {
        const ThTarget *target = pool->targets->pdata[host];
        const ThRecipe *recipes =
            g_hash_table_lookup(codes->by_target, target->queue ? target->queue : target);
        for (int i = 0; recipes && i < plan->n_routines; i++) {
            if (plan->routines[i].pure && recipes[i].ingredients &&
                isfinite(*th_costs_given(pool->costs, i, host)))
                take_recipe(codes, &plan->routines[i], host, &recipes[i], warnings);
        }
    }
}

const ThRecipe *th_codes_recipe(const ThCodes *codes, const ThRoutine *routine)
{
    for (int host = 0; host < codes->n_hosts; host++) {
        const ThRecipe *recipe = &codes->recipes[routine->number * codes->n_hosts + host];
        if (recipe->ingredients)
            return recipe;
    }
    return NULL;
}

void th_codes_free(ThCodes *codes)
{
    for (int i = 0; i < codes->plan->n_routines * codes->n_hosts; i++)
        clear_recipe(&codes->recipes[i]);
    for (guint set = 0; set < codes->distinct->len; set++) {
        for (int i = 0; i < codes->plan->n_routines; i++)
            clear_recipe(&((ThRecipe *)codes->distinct->pdata[set])[i]);
    }
    g_ptr_array_unref(codes->distinct);
    g_hash_table_unref(codes->by_target);
    g_free(codes->recipes);
    g_free(codes->codes);
    g_ptr_array_unref(codes->watched);
    g_hash_table_unref(codes->watched_paths);
    g_free(codes);
}
