/* Listing, digesting, naming and storing ingredients. */
#include "reuse/ingredients.h"

#include <glib/gi18n.h>

GPtrArray *th_ingredients_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void th_add_ingredient(GPtrArray *ingredients, ThIngredientKind kind, const char *name, ThDigest digest)
{
    ThIngredient *ingredient = g_malloc(sizeof *ingredient + strlen(name) + 1);

    *ingredient = (ThIngredient){kind, digest};
    memcpy(ingredient->name, name, strlen(name) + 1);
    g_ptr_array_add(ingredients, ingredient);
}

char *th_name_from_program(const ThPlan *plan, const char *path)
{
    g_autofree char *program = g_canonicalize_filename(plan->path, NULL);
    g_autofree char *file = g_canonicalize_filename(path, NULL);
    size_t common = 0;

    for (size_t i = 0; program[i] && program[i] == file[i]; i++)
        common = program[i] == '/' ? i + 1 : common;
    if (common <= 1)
        return g_steal_pointer(&file);
    GString *name = g_string_new(NULL);
    for (const char *next = program + common; (next = strchr(next, '/')); next++)
        g_string_append(name, "../");
    return g_string_free(g_string_append(name, file + common), FALSE);
}

void th_add_file_ingredient(GPtrArray *ingredients, const ThPlan *plan, const char *path)
{
    g_autofree char *name = th_name_from_program(plan, path);
    ThDigest digest;

    th_add_ingredient(ingredients, TH_INGREDIENT_FILE, name,
                      th_digest_file(path, &digest, NULL, NULL) == 0 ? digest : th_random_contents_id());
}

static int compare_ingredients(const void *a, const void *b)
{
    const ThIngredient *first = *(ThIngredient *const *)a, *second = *(ThIngredient *const *)b;
    int order = strcmp(first->name, second->name);

    return order != 0 ? order : memcmp(&first->digest, &second->digest, sizeof first->digest);
}

ThDigest th_digest_ingredients(GPtrArray *ingredients, bool is_platform)
{
    ThDigester *digester = th_digester_new();

    g_ptr_array_sort(ingredients, compare_ingredients);
    for (guint i = 0; i < ingredients->len; i++) {
        const ThIngredient *ingredient = ingredients->pdata[i];
        if ((ingredient->kind == TH_INGREDIENT_PLATFORM) != is_platform ||
            (i > 0 && compare_ingredients(&ingredients->pdata[i - 1], &ingredients->pdata[i]) == 0))
            continue;
        th_digester_add(ingredient->name, strlen(ingredient->name) + 1, digester);
        th_digester_add(&ingredient->digest, sizeof ingredient->digest, digester);
    }
    return th_digester_finish(digester);
}

char *th_describe_ingredient(const ThIngredient *ingredient)
{
    static const char *const sorts[][2] = {
        {"declaration:", N_("its declaration")},
        {"script:", N_("its script")},
        {"cores:", N_("its cores or threads")},
        {"order:", N_("the order of the sources")},
        {"flags:", N_("the flags")},
        {"compilers:", N_("the compilers")},
        {"libraries:", N_("the libraries")},
        {"shared:", N_("the shared libraries")},
        {"headers:", N_("the system's headers in %s")},
        {"setups:", N_("the setups")},
        {"interpreter:", N_("its interpreter")},
        {"packages:", N_("Python's installed packages")},
        {"module:", N_("the Python module %s")},
        {"command:", N_("the command %s")},
        {"env:", N_("the environment variable %s")},
        {"file:", "%s"},
    };

    for (size_t i = 0; ingredient->kind != TH_INGREDIENT_FILE && i < G_N_ELEMENTS(sorts); i++) {
        if (g_str_has_prefix(ingredient->name, sorts[i][0]))
            return g_strdup_printf(_(sorts[i][1]), ingredient->name + strlen(sorts[i][0]));
    }
    return g_filename_display_name(ingredient->name);
}

/* A name may have any bytes. */
void th_ingredients_save(const GPtrArray *ingredients, GKeyFile *file, const char *group, const char *key)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char digest[TH_DIGEST_TEXT_BYTES];

    for (guint i = 0; i < ingredients->len; i++) {
        const ThIngredient *ingredient = ingredients->pdata[i];
        g_string_append_printf(text, "%s%d%s", i > 0 ? " " : "", ingredient->kind,
                               th_digest_format(ingredient->digest, digest));
        g_string_append_uri_escaped(text, ingredient->name, "/:", FALSE);
    }
    g_key_file_set_value(file, group, key, text->str);
}

bool th_ingredients_load(GPtrArray *ingredients, GKeyFile *file, const char *group, const char *key)
{
    g_autofree char *text = g_key_file_get_value(file, group, key, NULL);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
    ThDigest digest;

    for (char **word = words; *word; word++) {
        int kind = g_ascii_digit_value(**word);
        g_autofree char *name = kind >= 0 && kind <= TH_INGREDIENT_FILE && th_digest_parse(*word + 1, &digest)
                                    ? g_uri_unescape_string(*word + TH_DIGEST_TEXT_BYTES, NULL)
                                    : NULL;
        if (!name)
            return false;
        th_add_ingredient(ingredients, (ThIngredientKind)kind, name, digest);
    }
    return text != NULL;
}
