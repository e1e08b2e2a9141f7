/* Following a program's uses and graphs, and copying the routines that they declare. */
#include "editing/borrowed.h"

#include "language/check.h"

#define HOME "home"

typedef struct {
    const ThDocument *program;
    ThDocumentCache *cache;
    GHashTable *used; /* The roots whose routines have been taken. */
    GPtrArray *paths;
} Lenders;

static char *absolute_file(const ThElement *element, const ThDocument *holder)
{
    g_autofree char *path = th_referred_file(element, holder->path);
    return path ? g_canonicalize_filename(path, NULL) : NULL;
}

static const ThDocument *open_lender(Lenders *lenders, const char *path)
{
    g_autofree char *own_path = g_canonicalize_filename(lenders->program->path, NULL);

    if (!path || g_str_equal(path, own_path))
        return path ? lenders->program : NULL;
    if (!g_ptr_array_find_with_equal_func(lenders->paths, path, g_str_equal, NULL)) {
        if (lenders->paths->len == TH_MAX_FILES)
            return NULL;
        g_ptr_array_add(lenders->paths, g_strdup(path));
    }
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? th_document_cache_load(lenders->cache, path, NULL)
                                                     : NULL;
}

static ThElement *copy_routine(Lenders *lenders, const ThElement *routine, const ThDocument *holder,
                               ThElement *parent)
{
    g_autofree char *graph = absolute_file(routine, holder);
    const ThDocument *callee = open_lender(lenders, graph);
    ThElement *copy = th_element_copy_alone(routine);

    copy->line = routine->line;
    th_element_set(copy, "graph", graph);
    TH_FOR_CHILDREN (arg, callee ? callee->root : routine) {
        if (arg->tag == TH_TAG_ARG)
            th_element_insert(copy, th_element_copy(arg), NULL);
    }
    if (th_element_child(routine, TH_TAG_DESCRIPTION))
        th_element_insert(copy, th_element_copy(th_element_child(routine, TH_TAG_DESCRIPTION)), NULL);
    th_element_insert(parent, copy, NULL);
    return copy;
}

static void follow_use(Lenders *lenders, const ThElement *use, const ThDocument *holder, ThElement *parent)
{
    g_autofree char *path = absolute_file(use, holder);
    const ThDocument *lender = open_lender(lenders, path);

    if (!lender || !g_hash_table_add(lenders->used, lender->root))
        return;
    TH_FOR_CHILDREN (routine, lender->root) {
        if (routine->tag == TH_TAG_ROUTINE)
            th_element_set(copy_routine(lenders, routine, lender, parent), HOME, path);
    }
    TH_FOR_CHILDREN (inner, lender->root) {
        if (inner->tag == TH_TAG_USE)
            follow_use(lenders, inner, lender, parent);
    }
}

static void borrow_used(Lenders *lenders, bool shipped, ThElement *borrowed)
{
    TH_FOR_CHILDREN (use, lenders->program->root) {
        if (use->tag != TH_TAG_USE || (th_element_get(use, "file") == NULL) != shipped)
            continue;
        g_autofree char *path = shipped ? NULL : absolute_file(use, lenders->program);
        ThElement *copy = th_element_copy_alone(use);
        th_element_set(copy, "file", path);
        th_element_insert(borrowed, copy, NULL);
        follow_use(lenders, use, lenders->program, copy);
    }
}

void th_borrow_routines(ThDocument *program)
{
    g_autoptr(ThDocumentCache) cache = th_document_cache_new();
    g_ptr_array_unref(th_borrow_routines_with_cache(program, cache));
}

GPtrArray *th_borrow_routines_with_cache(ThDocument *program, ThDocumentCache *cache)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    Lenders lenders = {program, cache, used, g_ptr_array_new_with_free_func(g_free)};
    ThElement *root = program->root;

    g_clear_pointer(&root->borrowed, th_element_free);
    root->borrowed = th_element_new("program");
    g_hash_table_add(used, root);
    TH_FOR_CHILDREN (routine, root) {
        if (routine->tag == TH_TAG_ROUTINE && th_element_get(routine, "graph"))
            copy_routine(&lenders, routine, program, root->borrowed);
    }
    borrow_used(&lenders, false, root->borrowed);
    borrow_used(&lenders, true, root->borrowed);
    return lenders.paths;
}

ThElement *th_find_routine(const ThElement *root, const char *name)
{
    ThElement *own = th_element_find(root, TH_TAG_ROUTINE, "name", name);

    if (!root->borrowed || (own && !th_element_get(own, "graph")))
        return own;
    TH_FOR_SUBTREE (routine, root->borrowed) {
        if (routine->tag == TH_TAG_ROUTINE && g_str_equal(th_element_text_of(routine, "name"), name))
            return routine;
    }
    return own;
}

GPtrArray *th_list_routines(const ThElement *root)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *routines = g_ptr_array_new();

    for (const ThElement *top = root; top; top = top->borrowed) {
        TH_FOR_SUBTREE (routine, top) {
            const char *name = routine->tag == TH_TAG_ROUTINE ? th_element_get(routine, "name") : NULL;
            if (name && g_hash_table_add(names, (char *)name))
                g_ptr_array_add(routines,
                                th_element_get(routine, "graph") ? th_find_routine(root, name) : routine);
        }
    }
    return routines;
}

const char *th_routine_home(const ThElement *routine)
{
    return routine->parent && routine->parent->tag == TH_TAG_USE ? th_element_get(routine, HOME) : NULL;
}
