#include "views/stage.h"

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
                        ? whole.height - 4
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

static void add_shapes(ThStage *stage, const ThShape *body)
{
    for (guint i = 0; i < body->wires->len; i++)
        g_hash_table_add(stage->wires, body->wires->pdata[i]);
    for (guint i = 0; i < body->children->len; i++) {
        ThShape *shape = body->children->pdata[i];
        g_autofree char *id = g_strconcat(th_trace_graph(stage->trace, stage->graph)->prefix,
                                          th_element_text_of(shape->element, "id"), NULL);
        int step = th_trace_find_step(stage->trace, id);
        if (step != TH_NONE) {
            stage->shapes->pdata[step] = shape;
            g_hash_table_insert(stage->steps, shape, GINT_TO_POINTER(step + 1));
        }
        add_shapes(stage, shape);
    }
}

ThStage *th_stage_new(const ThTrace *trace, int number, ThBrevity brevity)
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
    g_ptr_array_unref(th_borrow_routines(document));
    ThStage *stage = g_new(ThStage, 1);
    *stage = (ThStage){
        .trace = trace,
        .graph = number,
        .document = g_steal_pointer(&document),
        .studio = th_studio_new(),
        .shapes = g_ptr_array_new(),
        .steps = g_hash_table_new(NULL, NULL),
        .wires = g_hash_table_new(hash_wire, have_same_ends),
    };
    stage->studio->room_for = room_for;
    stage->studio->brevity = brevity;
    stage->scene = th_scene_new(stage->studio, graph, NULL);
    g_ptr_array_set_size(stage->shapes, (int)trace->steps->len);
    add_shapes(stage, stage->scene->root);
    return stage;
}

void th_stage_free(ThStage *stage)
{
    g_hash_table_unref(stage->wires);
    g_hash_table_unref(stage->steps);
    g_ptr_array_unref(stage->shapes);
    th_scene_free(stage->scene);
    th_studio_free(stage->studio);
    th_document_free(stage->document);
    g_free(stage);
}

ThShape *th_stage_shape(const ThStage *stage, int step)
{
    return step == TH_NONE ? NULL : stage->shapes->pdata[step];
}

int th_stage_step(const ThStage *stage, const ThShape *shape)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(stage->steps, shape)) - 1;
}

int th_stage_step_of_task(const ThStage *stage, int task)
{
    const ThTrace *trace = stage->trace;
    int step = th_trace_task(trace, task)->step, frame = th_trace_task(trace, task)->frame;

    /* A reduction's joining is drawn as its fan. */
    if (step != TH_NONE && th_trace_step(trace, step)->graph == stage->graph && !th_stage_shape(stage, step))
        return th_trace_step(trace, step)->parent;
    while (frame != TH_NONE && !th_stage_shape(stage, step)) {
        const ThTraceBlock *block = th_trace_block(trace, th_trace_frame(trace, frame)->block);
        step = block->step;
        frame = block->frame;
    }
    return step;
}

ThWire *th_stage_wire_between(const ThStage *stage, int from, int to, const ThShape **around)
{
    ThWire ends = {.from = th_stage_shape(stage, from), .to = th_stage_shape(stage, to)};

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
    return g_hash_table_lookup(stage->wires, &ends);
}

GHashTable *th_stage_critical_path(const ThStage *stage, const ThAnalysis *analysis)
{
    GHashTable *elements = g_hash_table_new(NULL, NULL);
    int last_step = TH_NONE;

    for (guint i = 0; i < analysis->critical_tasks->len; i++) {
        int step = th_stage_step_of_task(stage, g_array_index(analysis->critical_tasks, int, i));
        const ThShape *shape = step == last_step ? NULL : th_stage_shape(stage, step), *around;
        if (!shape || shape->element->tag != TH_TAG_NODE)
            continue;

        const ThWire *wire = th_stage_wire_between(stage, last_step, step, &around);
        if (wire)
            g_hash_table_add(elements, wire->element);
        g_hash_table_add(elements, shape->element);
        last_step = step;
    }
    return elements;
}
