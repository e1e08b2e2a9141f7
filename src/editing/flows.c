/* From each port that reads, a search goes back along the arcs, and out of the blocks, to the nearest steps
 * that may have written the section. */
#include "editing/flows.h"

#include "editing/steps.h"

#define MOST_VISITS_PER_SEARCH 200
#define MOST_PAIRS_PER_VARIABLE 400

/* A step, a branch or the graph. */
typedef struct Vertex {
    ThElement *element;
    GPtrArray *arcs;         /* Those that lead to it, */
    GPtrArray *predecessors; /* and their starts. */
    GPtrArray *last_steps;   /* Of its body: those from which no arc leads. */
    GHashTable *written;     /* The declarations that are written in it. */
    guint visit;
    bool has_successor;
} Vertex;

typedef struct {
    ThFlows *result;
    GHashTable *vertices; /* By element. */
    guint visit;
    int n_visits_left;
    const ThPort *reader;
} Search;

static void free_vertex(void *data)
{
    Vertex *vertex = data;

    g_ptr_array_unref(vertex->arcs);
    g_ptr_array_unref(vertex->predecessors);
    g_ptr_array_unref(vertex->last_steps);
    g_hash_table_unref(vertex->written);
    g_free(vertex);
}

static Vertex *vertex_of(const Search *search, const ThElement *element)
{
    return g_hash_table_lookup(search->vertices, element);
}

static bool is_step_or_branch(const ThElement *element)
{
    return element->tag >= TH_TAG_NODE && element->tag <= TH_TAG_ELSE;
}

static void note_writes(Search *search, ThElement *step)
{
    const GPtrArray *ports = th_ports_of(search->result->ports, step);

    for (guint i = 0; i < ports->len; i++) {
        const ThPort *port = ports->pdata[i];
        if (!port->is_written || !port->declaration || port->kind == TH_PORT_TERMINAL)
            continue;
        for (Vertex *around = vertex_of(search, step);
             around && g_hash_table_add(around->written, port->declaration);)
            around = vertex_of(search, around->element->parent);
    }
}

static Vertex *add_vertices(Search *search, ThElement *element)
{
    Vertex *vertex = g_new(Vertex, 1);
    g_autoptr(GHashTable) by_id = element->first_child ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;

    *vertex = (Vertex){element, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                       g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(search->vertices, element, vertex);
    note_writes(search, element);
    for (ThElement *step = element->tag == TH_TAG_NODE ? NULL : element->last_child; step;
         step = step->previous) {
        if (is_step_or_branch(step))
            g_hash_table_insert(by_id, (char *)th_element_text_of(step, "id"), add_vertices(search, step));
    }
    TH_FOR_CHILDREN (arc, element) {
        Vertex *from =
            arc->tag == TH_TAG_ARC ? g_hash_table_lookup(by_id, th_element_text_of(arc, "from")) : NULL;
        Vertex *to = from ? g_hash_table_lookup(by_id, th_element_text_of(arc, "to")) : NULL;
        if (!to)
            continue;
        g_ptr_array_add(to->arcs, arc);
        g_ptr_array_add(to->predecessors, from);
        from->has_successor = true;
    }
    TH_FOR_CHILDREN (step, element) {
        if (vertex_of(search, step) && !vertex_of(search, step)->has_successor)
            g_ptr_array_add(vertex->last_steps, vertex_of(search, step));
    }
    return vertex;
}

static ThPort *find_port(const Search *search, const ThElement *step, ThPortKind kind)
{
    const GPtrArray *ports = th_ports_of(search->result->ports, step);

    for (guint i = 0; i < ports->len; i++) {
        ThPort *port = ports->pdata[i];
        if (port->kind == kind && port->is_written && port->declaration == search->reader->declaration)
            return port;
    }
    return NULL;
}

static bool add_flow(Search *search, const ThPort *from, ThElement *arc)
{
    g_array_append_vals(search->result->flows, &(ThFlow){from, search->reader, arc}, 1);
    return true;
}

static bool search_back(Search *search, const GPtrArray *vertices, const GPtrArray *arcs, ThElement *arc);

static bool search_within(Search *search, const Vertex *vertex, ThElement *arc)
{
    const GPtrArray *ports = th_ports_of(search->result->ports, vertex->element);
    const ThPort *handed_on = find_port(search, vertex->element, TH_PORT_TURN_END);
    bool has_found = false;

    if (handed_on)
        return add_flow(search, handed_on, arc);
    for (guint i = 0; i < ports->len; i++) {
        const ThPort *port = ports->pdata[i];
        if (port->is_written && port->declaration == search->reader->declaration &&
            th_ports_may_overlap(search->result->ports, port, search->reader))
            has_found = add_flow(search, port, arc);
    }
    return search_back(search, vertex->last_steps, NULL, arc) || has_found;
}

/* What they wrote has been written over, or has come by way of the writer. */
static void pass_over_predecessors(Search *search, const Vertex *writer)
{
    for (guint i = 0; i < writer->predecessors->len; i++) {
        Vertex *vertex = writer->predecessors->pdata[i];
        if (vertex->visit == search->visit || --search->n_visits_left < 0)
            continue;
        vertex->visit = search->visit;
        pass_over_predecessors(search, vertex);
    }
}

/* The flows belong to `arcs`, one for each vertex; or without those, to `arc`. Direct ones are found first.
 */
static bool search_back(Search *search, const GPtrArray *vertices, const GPtrArray *arcs, ThElement *arc)
{
    g_autoptr(GPtrArray) passed = g_ptr_array_new();
    g_autoptr(GPtrArray) writers = g_ptr_array_new();

    for (guint i = 0; i < vertices->len; i++) {
        Vertex *vertex = vertices->pdata[i];
        if (vertex->visit == search->visit || --search->n_visits_left < 0)
            continue;
        vertex->visit = search->visit;
        if (g_hash_table_contains(vertex->written, search->reader->declaration) &&
            search_within(search, vertex, arcs ? arcs->pdata[i] : arc))
            g_ptr_array_add(writers, vertex);
        else
            g_ptr_array_extend(passed, vertex->predecessors, NULL, NULL);
    }
    for (guint i = 0; i < writers->len && passed->len > 0; i++)
        pass_over_predecessors(search, writers->pdata[i]);
    return (passed->len > 0 && search_back(search, passed, NULL, arcs ? NULL : arc)) || writers->len > 0;
}

static bool is_declared_in(const ThElement *declaration, const ThElement *block)
{
    return declaration == block || declaration->parent == block;
}

/* Where a turn gets the reader's variable, if earlier turns write that. */
static const ThPort *find_turn_start(Search *search, const Vertex *block)
{
    ThElement *loop = block->element, *declaration = search->reader->declaration;

    if ((loop->tag != TH_TAG_LOOP && loop->tag != TH_TAG_PIPE) || is_declared_in(declaration, loop) ||
        !g_hash_table_contains(block->written, declaration))
        return NULL;
    if (!find_port(search, loop, TH_PORT_TURN_START)) {
        th_ports_add_passage(search->result->ports, TH_PORT_TURN_START, loop, declaration);
        th_ports_add_passage(search->result->ports, TH_PORT_TURN_END, loop, declaration);
    }
    return find_port(search, loop, TH_PORT_TURN_START);
}

static void find_sources(Search *search, const ThPort *reader)
{
    const Vertex *vertex = vertex_of(search, reader->step);
    bool is_at_end = reader->kind == TH_PORT_TERMINAL || reader->kind >= TH_PORT_TURN_END;

    search->reader = reader;
    search->visit++;
    search->n_visits_left = MOST_VISITS_PER_SEARCH;
    if (is_at_end) {
        search_back(search, vertex->last_steps, NULL, NULL);
        return;
    }
    if (reader->kind == TH_PORT_HEADER && find_turn_start(search, vertex))
        return;
    for (const Vertex *block; (block = vertex_of(search, vertex->element->parent)); vertex = block) {
        if (g_hash_table_contains(block->written, reader->declaration) &&
            (search_back(search, vertex->predecessors, vertex->arcs, NULL) || search->n_visits_left < 0))
            return;
        const ThPort *source = block->element->tag == TH_TAG_GRAPH
                                   ? find_port(search, block->element, TH_PORT_TERMINAL)
                                   : find_turn_start(search, block);
        if ((source && add_flow(search, source, NULL)) || is_declared_in(reader->declaration, block->element))
            return;
    }
}

/* Inner steps go first, since their reads give a loop its ports. */
static void find_all_sources(Search *search, const ThElement *step)
{
    TH_FOR_CHILDREN (inner, step) {
        if (vertex_of(search, inner))
            find_all_sources(search, inner);
    }
    for (guint i = 0; i < th_ports_of(search->result->ports, step)->len; i++) {
        const ThPort *port = th_ports_of(search->result->ports, step)->pdata[i];
        if (!port->is_written && port->declaration)
            find_sources(search, port);
    }
}

/* It says yes if it runs out of visits. */
static bool follows(Search *search, const Vertex *later, const Vertex *earlier)
{
    for (guint i = 0; i < later->predecessors->len; i++) {
        Vertex *vertex = later->predecessors->pdata[i];
        if (vertex->visit == search->visit)
            continue;
        vertex->visit = search->visit;
        if (vertex == earlier || --search->n_visits_left < 0 || follows(search, vertex, earlier))
            return true;
    }
    return false;
}

static bool are_unordered(Search *search, const Vertex *one, const Vertex *other)
{
    search->n_visits_left = MOST_VISITS_PER_SEARCH;
    search->visit++;
    if (follows(search, one, other))
        return false;
    search->visit++;
    return !follows(search, other, one);
}

static void note_if_unordered(Search *search, GHashTable *pairs, const ThPort *writer, const ThPort *reader)
{
    ThElement *from = writer->step, *to = reader->step;

    if (!th_find_siblings(&from, &to) ||
        !are_unordered(search, vertex_of(search, from), vertex_of(search, to)) ||
        !th_ports_may_overlap(search->result->ports, writer, reader))
        return;
    if (g_hash_table_add(pairs, g_strdup_printf("%p %p", (void *)MIN(from, to), (void *)MAX(from, to))))
        g_array_append_vals(search->result->unordered, &(ThFlow){writer, reader}, 1);
}

static void find_unordered(Search *search, const ThElement *graph)
{
    g_autoptr(GHashTable) readers =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) n_pairs = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) writers = g_ptr_array_new();

    TH_FOR_SUBTREE (step, graph) {
        const GPtrArray *ports = th_ports_of(search->result->ports, step);
        for (guint i = 0; i < ports->len; i++) {
            ThPort *port = ports->pdata[i];
            if (!port->declaration || !port->syntax)
                continue;
            if (!g_hash_table_contains(readers, port->declaration))
                g_hash_table_insert(readers, port->declaration, g_ptr_array_new());
            g_ptr_array_add(port->is_written ? writers : g_hash_table_lookup(readers, port->declaration),
                            port);
        }
    }
    for (guint i = 0; i < writers->len; i++) {
        const ThPort *writer = writers->pdata[i];
        const GPtrArray *list = g_hash_table_lookup(readers, writer->declaration);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(n_pairs, list));
        for (guint j = 0; j < list->len && count < MOST_PAIRS_PER_VARIABLE; j++, count++)
            note_if_unordered(search, pairs, writer, list->pdata[j]);
        g_hash_table_insert(n_pairs, (void *)list, GUINT_TO_POINTER(count));
    }
}

static void add_partner(ThFlows *flows, const ThPort *port, const ThPort *partner)
{
    if (!g_hash_table_contains(flows->partners, port))
        g_hash_table_insert(flows->partners, (void *)port, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(flows->partners, port), (void *)partner);
}

const GPtrArray *th_flows_partners(const ThFlows *flows, const ThPort *port)
{
    return g_hash_table_lookup(flows->partners, port);
}

ThFlows *th_flows_new(ThElement *graph)
{
    g_autoptr(GHashTable) vertices = g_hash_table_new_full(NULL, NULL, NULL, free_vertex);
    ThFlows *result = g_new(ThFlows, 1);
    Search search = {result, vertices};

    *result = (ThFlows){th_ports_new(graph), g_array_new(FALSE, FALSE, sizeof(ThFlow)),
                        g_array_new(FALSE, FALSE, sizeof(ThFlow)),
                        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    add_vertices(&search, graph);
    /* The first pass gives the loops their ports, so that in the second the flows out of them start there. */
    for (int pass = 0; pass < 2; pass++) {
        g_array_set_size(result->flows, 0);
        find_all_sources(&search, graph);
    }
    for (guint i = 0; i < result->flows->len; i++) {
        const ThFlow *flow = &g_array_index(result->flows, ThFlow, i);
        add_partner(result, flow->from, flow->to);
        add_partner(result, flow->to, flow->from);
    }
    find_unordered(&search, graph);
    return result;
}

void th_flows_free(ThFlows *flows)
{
    th_ports_free(flows->ports);
    g_array_unref(flows->flows);
    g_array_unref(flows->unordered);
    g_hash_table_unref(flows->partners);
    g_free(flows);
}
