/* From a body's arcs to its order.
 *
 * A depth-first search finds cycles, and its reverse postorder is the order of the steps. In that order all
 * that a step leads to forms a few runs of positions, so reachability takes a short list for each step and
 * not a matrix (Agrawal, Borgida and Jagadish, 1989). */
#include "language/checker.h"

#include <glib/gi18n.h>

typedef struct {
    int from, to;
    const ThElement *element;
} Arc;

typedef enum { UNSEEN, OPEN, CLOSED } Mark;

typedef struct {
    ThChecker *checker;
    ThStep *steps;
    int n_steps;
    GArray *arcs;   /* Sorted by `from`, and then by `to`. */
    int *first_arc; /* By step, and one more. */
    bool sound;
} Graph;

static int find_end(Graph *graph, const ThElement *arc, const char *attribute, GHashTable *numbers)
{
    ThChecker *checker = graph->checker;
    const char *id = th_element_get(arc, attribute);
    int number = id ? GPOINTER_TO_INT(g_hash_table_lookup(numbers, id)) : 0;

    graph->sound &= number > 0;
    if (number > 0 || !id)
        return number;

    const ThElement *step = g_hash_table_lookup(checker->ids, id);
    ThSite site = {arc, attribute, 0, (int)strlen(id)};
    if (step) {
        th_report_error(checker->diagnostics, site,
                        _("an arc joins two steps of one body, but '%s' is in another"), id)
            ->other_line = step->line;
    } else {
        th_report_error(checker->diagnostics, site, _("no step has the id '%s'"), id);
        th_suggest_key(checker->diagnostics, id, numbers);
    }
    return 0;
}

static int compare_arcs(const void *a, const void *b)
{
    const Arc *first = a, *second = b;
    return first->from != second->from ? first->from - second->from : first->to - second->to;
}

static void read_arcs(Graph *graph, const ThElement *parent)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree bool *has_arc_in = g_new0(bool, graph->n_steps);

    for (int i = graph->n_steps - 1; i > 0; i--)
        g_hash_table_insert(numbers, (char *)graph->steps[i].id, GINT_TO_POINTER(i));
    TH_FOR_CHILDREN (element, parent) {
        if (element->tag != TH_TAG_ARC)
            continue;
        Arc arc = {.from = find_end(graph, element, "from", numbers), .element = element};
        arc.to = find_end(graph, element, "to", numbers);
        if (arc.from > 0 && arc.to > 0) {
            g_array_append_val(graph->arcs, arc);
            has_arc_in[arc.to] = true;
        }
    }
    for (int i = 1; i < graph->n_steps; i++) {
        Arc arc = {0, i, NULL};
        if (!has_arc_in[i])
            g_array_append_val(graph->arcs, arc);
    }

    g_array_sort(graph->arcs, compare_arcs);
    for (guint i = 0; i < graph->arcs->len; i++)
        graph->first_arc[g_array_index(graph->arcs, Arc, i).from + 1]++;
    for (int i = 0; i < graph->n_steps; i++)
        graph->first_arc[i + 1] += graph->first_arc[i];
}

static void report_cycle(Graph *graph, const Arc *arc, const int *path, int length)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int first = length - 1;

    while (first > 0 && path[first] != arc->to)
        first--;
    for (int i = first; i < length; i++)
        g_string_append_printf(names, "%s -> ", graph->steps[path[i]].id);
    g_string_append(names, graph->steps[arc->to].id);
    th_report_error(graph->checker->diagnostics, th_site(arc->element, NULL), _("the arcs form a cycle: %s"),
                    names->str);
}

/* Later steps are visited first, so that those which no arc orders keep the order of the file. */
static void number_steps(Graph *graph)
{
    g_autofree Mark *marks = g_new0(Mark, graph->n_steps);
    g_autofree int *path = g_new(int, graph->n_steps);
    g_autofree int *arcs_left = g_memdup2(graph->first_arc + 1, (gsize)graph->n_steps * sizeof(int));
    int position = graph->n_steps;
    int reported_until = 0;

    /* Only steps on or after a cycle are out of the entry's reach. */
    for (int root = 0; root < graph->n_steps; root++) {
        int length = 0;
        if (marks[root] == UNSEEN)
            marks[path[length++] = root] = OPEN;
        while (length > 0) {
            int step = path[length - 1];
            if (arcs_left[step] == graph->first_arc[step]) {
                marks[path[--length]] = CLOSED;
                graph->steps[step].position = step == 0 ? 0 : --position;
                reported_until = MIN(reported_until, length);
                continue;
            }
            const Arc *arc = &g_array_index(graph->arcs, Arc, --arcs_left[step]);
            if (marks[arc->to] == UNSEEN) {
                marks[path[length++] = arc->to] = OPEN;
            } else if (marks[arc->to] == OPEN && reported_until <= 1) {
                /* One report serves all the cycles that share its path. */
                report_cycle(graph, arc, path, length);
                reported_until = length;
                graph->sound = false;
            }
        }
    }
}

static int compare_integers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void link_successors(Graph *graph, int number)
{
    ThStep *step = &graph->steps[number];
    const Arc *arcs = (const Arc *)graph->arcs->data;
    int first = graph->first_arc[number];
    int end = graph->first_arc[number + 1];

    step->successors = th_plan_new0(graph->checker->plan, int, end - first);
    for (int i = first; i < end; i++) {
        if (i > first && arcs[i].to == arcs[i - 1].to)
            continue;
        step->successors[step->n_successors++] = graph->steps[arcs[i].to].position;
        graph->steps[arcs[i].to].n_predecessors++;
    }
    qsort(step->successors, (size_t)step->n_successors, sizeof(int), compare_integers);
}

static int compare_spans(const void *a, const void *b)
{
    return (int)(((const ThSpan *)a)->lo - ((const ThSpan *)b)->lo);
}

static void find_reach(ThPlan *plan, ThStep *step, GArray *spans)
{
    ThSpan own = {step->position, step->position + 1};

    g_array_set_size(spans, 0);
    g_array_append_val(spans, own);
    for (int i = 0; i < step->n_successors; i++) {
        const ThStep *successor = step->owner->steps[step->successors[i]];
        g_array_append_vals(spans, successor->reach, (guint)successor->n_reach);
    }
    g_array_sort(spans, compare_spans);

    ThSpan *merged = (ThSpan *)spans->data;
    int last = 0;
    for (guint i = 1; i < spans->len; i++) {
        if (merged[i].lo <= merged[last].hi)
            merged[last].hi = MAX(merged[last].hi, merged[i].hi);
        else
            merged[++last] = merged[i];
    }
    step->n_reach = last + 1;
    step->reach =
        memcpy(th_plan_new0(plan, ThSpan, step->n_reach), merged, (size_t)step->n_reach * sizeof(ThSpan));
}

/* A step is a barrier if it leads to all later steps, and all earlier ones lead to it and to those. */
static void find_barriers(ThBody *body)
{
    int64_t reached_by_all = 0;

    for (int i = 0; i < body->n_steps; i++) {
        ThStep *step = body->steps[i];
        ThSpan tail = step->reach[step->n_reach - 1];
        reached_by_all = MAX(reached_by_all, tail.hi == body->n_steps ? tail.lo : body->n_steps);
        step->is_barrier = reached_by_all <= i;
    }
}

bool th_order_steps(ThChecker *checker, const ThElement *parent, ThBody *body, ThStep *steps,
                    GPtrArray *elements)
{
    g_autoptr(GArray) arcs = g_array_new(FALSE, FALSE, sizeof(Arc));
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(ThSpan));
    g_autofree int *first_arc = g_new0(int, elements->len + 1);
    g_autofree void **in_file_order = g_memdup2(elements->pdata, elements->len * sizeof(void *));
    Graph graph = {checker, steps, (int)elements->len, arcs, first_arc, true};

    read_arcs(&graph, parent);
    number_steps(&graph);

    body->n_steps = graph.n_steps;
    body->steps = th_plan_new0(checker->plan, ThStep *, graph.n_steps);
    for (int i = 0; i < graph.n_steps; i++) {
        body->steps[steps[i].position] = &steps[i];
        elements->pdata[steps[i].position] = in_file_order[i];
        link_successors(&graph, i);
    }
    if (!graph.sound)
        return false;

    for (int i = graph.n_steps - 1; i >= 0; i--)
        find_reach(checker->plan, body->steps[i], spans);
    find_barriers(body);
    return true;
}
