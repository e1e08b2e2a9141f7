/* Building a scene from the program that a trace holds, and matching its shapes to the trace's steps. */
#include "views/run-scene.h"

#include "editing/borrowed.h"

#define STATUS_WIDTH 136
#define STATUS_HEIGHT 24
#define TURN_HEIGHT 18
#define ROWS_HEIGHT 64
#define INSET 12

/* A step that the user has placed is not widened, lest it push its neighbours away. */
static graphene_size_t room_for(const ThElement *step)
{
    float width = th_element_get(step, "x") ? 0 : STATUS_WIDTH;

    if (step->tag == TH_TAG_LOOP)
        return GRAPHENE_SIZE_INIT(width, TURN_HEIGHT);
    if (step->tag == TH_TAG_FAN && step->parent->tag == TH_TAG_FAN)
        return GRAPHENE_SIZE_INIT(width, ROWS_HEIGHT);
    if (step->tag == TH_TAG_NODE || step->tag == TH_TAG_FAN || step->tag == TH_TAG_PIPE)
        return GRAPHENE_SIZE_INIT(width, STATUS_HEIGHT);
    return GRAPHENE_SIZE_INIT(0, 0);
}

ThArea th_area_of(graphene_rect_t rect)
{
    return (ThArea){rect.origin.x, rect.origin.y, rect.size.width, rect.size.height};
}

ThArea th_status_area(const ThShape *shape)
{
    ThArea whole = th_area_of(shape->rect);
    double height = room_for(shape->element).height;
    double bottom = shape->element->tag == TH_TAG_NODE
                        ? whole.height - shape->bottom_strip - 4
                        : shape->header_height - (shape->detail || shape->variables ? 4 : 0);

    return (ThArea){whole.x + INSET, whole.y + bottom - height, whole.width - 2 * INSET, height};
}

static guint hash_wire(const void *data)
{
    const ThWire *wire = data;
    return g_direct_hash(wire->from) * 31 + g_direct_hash(wire->to);
}

static gboolean have_same_ends(const void *a, const void *b)
{
    const ThWire *first = a, *second = b;
    return first->from == second->from && first->to == second->to;
}

static void add_shapes(ThRunScene *run_scene, const ThShape *body)
{
    for (guint i = 0; i < body->wires->len; i++)
        g_hash_table_add(run_scene->wires, body->wires->pdata[i]);
    for (guint i = 0; i < body->children->len; i++) {
        ThShape *shape = body->children->pdata[i];
        g_autofree char *id = g_strconcat(th_trace_graph(run_scene->trace, run_scene->graph)->prefix,
                                          th_element_text_of(shape->element, "id"), NULL);
        int step = th_trace_find_step(run_scene->trace, id);
        if (step != TH_NONE) {
            run_scene->shapes->pdata[step] = shape;
            g_hash_table_insert(run_scene->steps, shape, GINT_TO_POINTER(step + 1));
        }
        add_shapes(run_scene, shape);
    }
}

ThRunScene *th_run_scene_new(const ThTrace *trace, int number, ThBrevity brevity)
{
    const ThTraceGraph *file = th_trace_graph(trace, number);
    gsize length;
    const char *text = g_bytes_get_data(file->text, &length);
    g_autoptr(GError) error = NULL;
    g_autoptr(ThDocument) document = th_document_parse(file->path, text ? text : "", length, &error);
    ThElement *graph = document ? th_element_child(document->root, TH_TAG_GRAPH) : NULL;
    if (!graph)
        return NULL;

    /* Only for badges, and the labels of arcs. */
    th_borrow_routines(document);
    ThRunScene *run_scene = g_new(ThRunScene, 1);
    *run_scene = (ThRunScene){
        .trace = trace,
        .graph = number,
        .document = g_steal_pointer(&document),
        .scene_context = th_scene_context_new(),
        .shapes = g_ptr_array_new(),
        .steps = g_hash_table_new(NULL, NULL),
        .wires = g_hash_table_new(hash_wire, have_same_ends),
    };
    run_scene->scene_context->room_for = room_for;
    run_scene->scene_context->brevity = brevity;
    run_scene->scene = th_scene_new(run_scene->scene_context, graph, NULL);
    g_ptr_array_set_size(run_scene->shapes, (int)trace->steps->len);
    add_shapes(run_scene, run_scene->scene->root);
    return run_scene;
}

void th_run_scene_free(ThRunScene *run_scene)
{
    g_hash_table_unref(run_scene->wires);
    g_hash_table_unref(run_scene->steps);
    g_ptr_array_unref(run_scene->shapes);
    th_scene_free(run_scene->scene);
    th_scene_context_free(run_scene->scene_context);
    th_document_free(run_scene->document);
    g_free(run_scene);
}

ThShape *th_run_scene_shape(const ThRunScene *run_scene, int step)
{
    return step == TH_NONE ? NULL : run_scene->shapes->pdata[step];
}

int th_run_scene_step(const ThRunScene *run_scene, const ThShape *shape)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(run_scene->steps, shape)) - 1;
}

int th_run_scene_step_of_task(const ThRunScene *run_scene, int task)
{
    const ThTrace *trace = run_scene->trace;
    int step = th_trace_task(trace, task)->step, frame = th_trace_task(trace, task)->frame;

    /* A reduction's joining is drawn as its fan. */
    if (step != TH_NONE && th_trace_step(trace, step)->graph == run_scene->graph &&
        !th_run_scene_shape(run_scene, step))
        return th_trace_step(trace, step)->parent;
    while (frame != TH_NONE && !th_run_scene_shape(run_scene, step)) {
        const ThTraceBlock *block = th_trace_block(trace, th_trace_frame(trace, frame)->block);
        step = block->step;
        frame = block->frame;
    }
    return step;
}

ThWire *th_run_scene_wire_between(const ThRunScene *run_scene, int from, int to, const ThShape **around)
{
    ThWire ends = {.from = th_run_scene_shape(run_scene, from), .to = th_run_scene_shape(run_scene, to)};

    *around = NULL;
    if (!ends.from || !ends.to)
        return NULL;
    while (ends.from->parent != ends.to->parent) {
        if (ends.from->depth > ends.to->depth)
            ends.from = ends.from->parent;
        else
            ends.to = ends.to->parent;
    }
    *around = ends.from->parent;
    return g_hash_table_lookup(run_scene->wires, &ends);
}

GHashTable *th_run_scene_critical_path(const ThRunScene *run_scene, const ThAnalysis *analysis)
{
    GHashTable *elements = g_hash_table_new(NULL, NULL);
    int last_step = TH_NONE;

    for (guint i = 0; i < analysis->critical_tasks->len; i++) {
        int step = th_run_scene_step_of_task(run_scene, g_array_index(analysis->critical_tasks, int, i));
        const ThShape *shape = step == last_step ? NULL : th_run_scene_shape(run_scene, step), *around;
        if (!shape || shape->element->tag != TH_TAG_NODE)
            continue;

        const ThWire *wire = th_run_scene_wire_between(run_scene, last_step, step, &around);
        if (wire)
            g_hash_table_add(elements, wire->element);
        g_hash_table_add(elements, shape->element);
        last_step = step;
    }
    return elements;
}
