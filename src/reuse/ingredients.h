/* An *ingredient* is one thing that goes into a routine's code, with a name by which --explain can tell of
 * it. */
#pragma once

#include "base/digest.h"
#include "plan/plan.h"

typedef enum {
    TH_INGREDIENT_PORTABLE,
    TH_INGREDIENT_PLATFORM, /* It differs between architectures, though the code is the same. */
    TH_INGREDIENT_FILE,     /* It is portable, and its name is its path from the program's directory. */
} ThIngredientKind;

typedef struct {
    ThIngredientKind kind;
    ThDigest digest;
    char name[]; /* Unless it is a file's: a word for its sort, a colon, and any more. */
} ThIngredient;

GPtrArray *th_ingredients_new(void);
void th_add_ingredient(GPtrArray *ingredients, ThIngredientKind kind, const char *name, ThDigest digest);
/* One that cannot be read gets a digest that no other run will have. */
void th_add_file_ingredient(GPtrArray *ingredients, const ThPlan *plan, const char *path);
/* A path from the program's directory, if it is within that or near it, so that a project may move. */
char *th_name_from_program(const ThPlan *plan, const char *path);

/* Of those that are of the platform, or of the others. Their order does not count. */
ThDigest th_digest_ingredients(GPtrArray *ingredients, bool is_platform);
/* "square.c", "the compilers" */
char *th_describe_ingredient(const ThIngredient *ingredient);

/* Loading adds to the list, and returns false if the key is absent or is damaged. */
void th_ingredients_save(const GPtrArray *ingredients, GKeyFile *file, const char *group, const char *key);
bool th_ingredients_load(GPtrArray *ingredients, GKeyFile *file, const char *group, const char *key);
