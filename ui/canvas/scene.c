/* Measuring each step, and putting the scene together. */
#include "canvas/scene.h"

#include "editing/fixes.h"
#include "editing/names.h"
#include "editing/skeleton.h"
#include "editing/steps.h"

#include <glib/gi18n.h>
#include <math.h>

#define LEAST_NODE_WIDTH 128
#define EMPTY_BODY_WIDTH 160
#define EMPTY_BODY_HEIGHT 48
#define MOST_VARIABLES_SHOWN 4
#define CALL_COLUMNS 41
#define LONGEST_SUBTITLE 32

ThSceneContext *th_scene_context_new(void)
{
    ThSceneContext *scene_context = g_new(ThSceneContext, 1);

    *scene_context =
        (ThSceneContext){th_texts_new(), g_hash_table_new(NULL, NULL),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
    return scene_context;
}

void th_scene_context_free(ThSceneContext *scene_context)
{
    th_texts_free(scene_context->texts);
    g_hash_table_unref(scene_context->collapsed);
    g_hash_table_unref(scene_context->arrangements);
    g_free(scene_context);
}

static const char *badge_of(const ThElement *element)
{
    const ThElement *routine = element->tag == TH_TAG_NODE ? th_routine_of(element) : NULL;

    if (routine)
        return th_routine_kind(routine);
    return element->tag == TH_TAG_NODE || !th_tag_is_step(element->tag) ? NULL : element->name;
}

/* Its ports say the rest. */
static char *detail_of_node(const ThScene *scene, const ThElement *node)
{
    const char *text = th_element_text_of(node, "call");
    g_autoptr(ThParse) parse = th_parse(text, TH_GRAMMAR_CALL);
    bool is_whole = scene->scene_context->shows_calls;

    if (th_routine_called(node, parse->root)) {
        g_autoptr(ThCallText) call = is_whole ? th_split_call(node) : NULL;
        return call ? th_join_call(call, CALL_COLUMNS) : NULL;
    }
    if (!parse->root || parse->root->n_children == 1 || is_whole)
        return text[0] ? g_strdup(text) : NULL;
    return g_strconcat("= ", text + parse->root->last->start, NULL);
}

static char *detail_of_block(const ThElement *element)
{
    const char *index = th_element_get(element, "index");
    const char *range = th_element_get(element, "range");
    GString *text = g_string_new(th_element_text_of(element, "test"));

    if (index || range)
        g_string_append_printf(text, "%s%s%s", index ? index : "", index ? " = " : "",
                               range ? range : "0, 1, …");
    if (th_element_get(element, "while"))
        g_string_append_printf(text, "%swhile %s", text->len > 0 ? "\n" : "",
                               th_element_get(element, "while"));
    return g_string_free(text, text->len == 0);
}

static void append_variable(GString *text, const ThElement *variable)
{
    const char *name = th_element_text_of(variable, "name");
    g_autofree char *type = th_declaration_type(variable);

    if (variable->tag == TH_TAG_REDUCE)
        g_string_append_printf(text, "%s ← %s %s", th_element_text_of(variable, "into"),
                               th_element_text_of(variable, "by"), name);
    else if (th_element_get(variable, "init"))
        g_string_append_printf(text, "%s: %s = %s", name, type, th_element_get(variable, "init"));
    else
        g_string_append_printf(text, "%s: %s", name, type);
}

static char *variables_of(const ThElement *body)
{
    GString *text = g_string_new(NULL);
    int count = 0;

    TH_FOR_CHILDREN (variable, body) {
        if (!th_tag_is_variable(variable->tag) || ++count > MOST_VARIABLES_SHOWN + 1)
            continue;
        g_string_append(text, count > 1 ? "\n" : "");
        if (count > MOST_VARIABLES_SHOWN)
            g_string_append(text, "…");
        else
            append_variable(text, variable);
    }
    return g_string_free(text, text->len == 0);
}

static PangoLayout *text_or_nothing(ThScene *scene, ThFont font, const char *text)
{
    return text ? th_texts_get(scene->scene_context->texts, font, text) : NULL;
}

/* With the routines that it is given, which have no ports: "quad(swing)". */
static char *describe_callee(const ThElement *node, const ThElement *routine)
{
    GString *text = g_string_new(th_element_text_of(routine, "name"));
    g_autoptr(ThCallText) call =
        th_element_find(routine, TH_TAG_ARG, "type", "routine") ? th_split_call(node) : NULL;
    bool has_any = false;

    for (guint i = 0; call && i < call->args->len; i++) {
        const char *given = call->arguments->pdata[i];
        if (!th_takes_routine(call->args->pdata[i]) || !given[0])
            continue;
        g_string_append_printf(text, "%s%.*s", has_any ? ", " : "(", (int)strcspn(given, "("), given);
        has_any = true;
    }
    return g_string_free(g_string_append(text, has_any ? ")" : ""), FALSE);
}

/* Returns the width that the header needs. */
static float write_header(ThScene *scene, ThShape *shape)
{
    const ThElement *element = shape->element;
    bool is_step = th_tag_is_step(element->tag);
    bool is_block = is_step && element->tag != TH_TAG_NODE;
    const ThSceneContext *scene_context = scene->scene_context;
    g_autofree char *detail = scene_context->brevity > (is_block ? TH_BREVITY_RANGES : TH_BREVITY_NONE) ? NULL
                              : is_block ? detail_of_block(element)
                                         : detail_of_node(scene, element);
    const ThElement *routine =
        is_block || detail || scene_context->brevity > TH_BREVITY_NONE ? NULL : th_routine_of(element);
    g_autofree char *callee = routine ? describe_callee(element, routine) : NULL;
    const char *subtitle = callee;
    g_autofree char *variables =
        scene_context->brevity > TH_BREVITY_NONE || shape->collapsed ? NULL : variables_of(element);
    graphene_size_t room =
        scene_context->room_for ? scene_context->room_for(element) : GRAPHENE_SIZE_INIT(0, 0);

    shape->title = text_or_nothing(scene, is_step ? TH_FONT_TITLE : TH_FONT_SMALL,
                                   is_step ? th_element_text_of(element, "id") : element->name);
    shape->badge = text_or_nothing(scene, TH_FONT_SMALL,
                                   scene_context->brevity == TH_BREVITY_NAMES ? NULL : badge_of(element));
    if (is_block && detail && !scene_context->room_for && strlen(detail) <= LONGEST_SUBTITLE &&
        !strchr(detail, '\n'))
        shape->subtitle = text_or_nothing(scene, TH_FONT_CODE, detail);
    else
        shape->detail = text_or_nothing(scene, TH_FONT_CODE, detail);
    if (subtitle && !g_str_equal(subtitle, th_element_text_of(element, "id")))
        shape->subtitle = text_or_nothing(scene, TH_FONT_CODE, subtitle);
    shape->variables = text_or_nothing(scene, TH_FONT_SMALL_CODE, variables);
    shape->header_height = (is_block ? 0 : shape->top_strip) + TH_HEADING_HEIGHT +
                           th_text_height(shape->detail) + th_text_height(shape->variables) +
                           (shape->detail || variables ? 8 : 2) + room.height;

    /* A block also has its glyph and its arrow for collapsing. There is always room for a problem's mark. */
    float heading = th_text_width(shape->title) + th_text_width(shape->subtitle) +
                    th_text_width(shape->badge) + (is_block ? 84 : 40);
    return MAX(MAX(heading, room.width), MAX(th_text_width(shape->detail), th_text_width(shape->variables))) +
           24;
}

static void line_up_branches(ThShape *shape)
{
    float x = 0, height = 0;

    for (guint i = 0; i < shape->children->len; i++)
        height = MAX(height, ((ThShape *)shape->children->pdata[i])->rect.size.height);
    for (guint i = 0; i < shape->children->len; i++) {
        graphene_rect_t *rect = &((ThShape *)shape->children->pdata[i])->rect;
        graphene_rect_init(rect, x, 0, rect->size.width, height);
        x += rect->size.width + TH_GRID;
    }
}

static float round_up(float length, float unit)
{
    return ceilf(length / unit) * unit;
}

/* Until place() has run, rectangles are relative to the parent's origin, and origins to their rectangle. */
static void fit_around_children(ThShape *shape, float header_width)
{
    graphene_rect_t contents = GRAPHENE_RECT_INIT(0, 0, EMPTY_BODY_WIDTH, EMPTY_BODY_HEIGHT);

    for (guint i = 0; i < shape->children->len; i++) {
        const graphene_rect_t *rect = &((ThShape *)shape->children->pdata[i])->rect;
        if (i == 0)
            contents = shape->parent ? GRAPHENE_RECT_INIT(0, 0, 1, 1) : *rect;
        graphene_rect_union(&contents, rect, &contents);
    }
    if (!shape->parent) {
        shape->rect = contents;
        shape->origin = GRAPHENE_POINT_INIT(-contents.origin.x, -contents.origin.y);
        return;
    }
    float width = round_up(MAX(header_width, contents.size.width + 2 * TH_PADDING), 2 * TH_GRID);
    float top = round_up(shape->header_height + shape->top_strip, TH_GRID) +
                (shape->element->tag == TH_TAG_IF ? 0 : TH_GRID);
    shape->rect.size = GRAPHENE_SIZE_INIT(width, top + contents.size.height +
                                                     MAX(shape->bottom_strip, TH_PADDING) + TH_GRID);
    shape->origin =
        GRAPHENE_POINT_INIT(floorf((width - contents.size.width) / 2 / TH_GRID) * TH_GRID - contents.origin.x,
                            top - contents.origin.y);
}

static void free_shape(void *data)
{
    ThShape *shape = data;

    g_ptr_array_unref(shape->children);
    g_ptr_array_unref(shape->sockets);
    g_ptr_array_unref(shape->wires);
    g_free(shape);
}

static ThShape *make_shape(ThScene *scene, ThElement *element, ThShape *parent)
{
    ThShape *shape = g_new(ThShape, 1);

    *shape = (ThShape){
        .element = element,
        .parent = parent,
        .children = g_ptr_array_new_with_free_func(free_shape),
        .sockets = g_ptr_array_new_with_free_func(g_free),
        .wires = g_ptr_array_new(),
        .depth = parent ? parent->depth + 1 : 0,
        .collapsed = g_hash_table_contains(scene->scene_context->collapsed, element),
    };
    g_hash_table_insert(scene->shapes, element, shape);
    float sockets_width = parent ? th_make_sockets(scene, shape) : 0;
    float header_width = parent ? fmaxf(write_header(scene, shape), sockets_width) : 0;
    if (element->tag == TH_TAG_NODE || shape->collapsed) {
        shape->rect.size = GRAPHENE_SIZE_INIT(round_up(MAX(header_width, LEAST_NODE_WIDTH), 2 * TH_GRID),
                                              round_up(shape->header_height + shape->bottom_strip, TH_GRID));
        return shape;
    }

    TH_FOR_CHILDREN (child, element) {
        if (element->tag == TH_TAG_IF ? child->tag == TH_TAG_THEN || child->tag == TH_TAG_ELSE
                                      : th_tag_is_step(child->tag))
            g_ptr_array_add(shape->children, make_shape(scene, child, shape));
    }
    if (element->tag == TH_TAG_IF) {
        line_up_branches(shape);
    } else {
        th_make_arc_wires(scene, shape);
        th_arrange(scene->scene_context, shape);
    }
    fit_around_children(shape, header_width);
    return shape;
}

static void place(ThScene *scene, ThShape *shape)
{
    if (shape->parent)
        graphene_rect_offset(&shape->rect, shape->parent->origin.x, shape->parent->origin.y);
    shape->origin.x += shape->rect.origin.x;
    shape->origin.y += shape->rect.origin.y;
    for (guint i = 0; i < shape->children->len; i++)
        place(scene, shape->children->pdata[i]);
    if (shape->sockets->len > 0)
        th_place_sockets(scene, shape);
}

static void mark_problems(ThScene *scene, const ThDiagnostics *diagnostics)
{
    for (guint i = 0; i < diagnostics->items->len; i++) {
        const ThDiagnostic *diagnostic = diagnostics->items->pdata[i];
        ThWire *wire = g_hash_table_lookup(scene->wires, diagnostic->site.element);
        ThShape *shape = th_scene_shape_of(scene, diagnostic->site.element);
        if (wire)
            wire->is_wrong = true;
        else if (shape)
            ++*(diagnostic->severity == TH_SEVERITY_ERROR ? &shape->n_errors : &shape->n_warnings);
        if (shape && diagnostic->rival)
            th_scene_add_race(scene, diagnostic->site.element, th_find_rival(diagnostic));
    }
}

ThScene *th_scene_new(ThSceneContext *scene_context, ThElement *graph, const ThDiagnostics *diagnostics)
{
    ThScene *scene = g_new(ThScene, 1);

    *scene = (ThScene){scene_context,
                       .shapes = g_hash_table_new(NULL, NULL),
                       .wires = g_hash_table_new(NULL, NULL),
                       .flows = th_flows_new(graph),
                       .sockets = g_hash_table_new(NULL, NULL),
                       .all_wires = g_ptr_array_new_with_free_func(g_free),
                       .index = {.rank = 2}};
    th_texts_sweep(scene_context->texts);
    scene->root = make_shape(scene, graph, NULL);
    if (scene->root->children->len > 0)
        th_make_sockets(scene, scene->root);
    place(scene, scene->root);
    th_scene_index_shapes(scene);
    th_lay_wires(scene);
    if (diagnostics)
        mark_problems(scene, diagnostics);
    return scene;
}

void th_scene_free(ThScene *scene)
{
    th_box_tree_clear(&scene->index, NULL);
    g_hash_table_unref(scene->shapes);
    g_hash_table_unref(scene->wires);
    g_hash_table_unref(scene->sockets);
    g_ptr_array_unref(scene->all_wires);
    free_shape(scene->root);
    th_flows_free(scene->flows);
    g_free(scene);
}

ThShape *th_scene_shape_of(const ThScene *scene, const ThElement *element)
{
    while (element && !g_hash_table_contains(scene->shapes, element))
        element = element->parent;
    return g_hash_table_lookup(scene->shapes, element);
}

void th_scene_pin(const ThScene *scene, ThHistory *history, const ThElement *body)
{
    const ThShape *shape = g_hash_table_lookup(scene->shapes, body);

    for (guint i = 0; shape && i < shape->children->len; i++) {
        const ThShape *child = shape->children->pdata[i];
        th_edit_set_position(history, child->element, child->rect.origin.x - shape->origin.x,
                             child->rect.origin.y - shape->origin.y);
    }
}
