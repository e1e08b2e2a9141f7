/* Gathering each task's dependencies, and writing them to the trace. */
#include "coordinator/tracing/lineage.h"

#include "coordinator/tracing/records.h"

typedef struct {
    ThMark maker;
    int64_t bytes;
} Edge;

struct ThLineage {
    ThTraceWriter *writer;
    bool has_ordinary_calls;
    GArray *edges, *reads;
    ThMark last_task, last_block, last_frame;
};

ThLineage *th_lineage_new(ThTraceWriter *writer, bool has_ordinary_calls)
{
    ThLineage *lineage = g_new(ThLineage, 1);

    *lineage = (ThLineage){writer, has_ordinary_calls, g_array_new(FALSE, FALSE, sizeof(Edge)),
                           g_array_new(FALSE, FALSE, sizeof(Edge))};
    return lineage;
}

void th_lineage_free(ThLineage *lineage)
{
    g_array_unref(lineage->edges);
    g_array_unref(lineage->reads);
    g_free(lineage);
}

static void add_edge(GArray *edges, Edge edge)
{
    if (edges->len > 0 && g_array_index(edges, Edge, edges->len - 1).maker == edge.maker)
        g_array_index(edges, Edge, edges->len - 1).bytes += edge.bytes;
    else if (edge.maker != 0)
        g_array_append_val(edges, edge);
}

void th_lineage_depend(ThLineage *lineage, ThMark maker, int64_t bytes)
{
    add_edge(lineage->edges, (Edge){maker, bytes});
}

ThMark th_lineage_close(ThLineage *lineage, ThTraceKind kind, ThMark step, ThMark frame, int64_t time)
{
    const Edge *edges = (Edge *)lineage->edges->data;
    guint n_edges = lineage->edges->len;

    lineage->edges->len = 0;
    if (kind == TH_TRACE_JUNCTION && n_edges <= 1)
        return n_edges == 1 ? edges[0].maker : 0;

    ThMark mark = ++lineage->last_task;
    th_record_task(lineage->writer, kind, step - 1, frame - 1, time, n_edges);
    for (guint i = 0; i < n_edges; i++)
        th_record_edge(lineage->writer, mark - edges[i].maker, edges[i].bytes);
    return mark;
}

ThMark th_lineage_close_junction(ThLineage *lineage)
{
    return th_lineage_close(lineage, TH_TRACE_JUNCTION, 0, 0, 0);
}

void th_lineage_note_read(ThLineage *lineage, ThMark maker, int64_t bytes)
{
    add_edge(lineage->reads, (Edge){maker, bytes});
}

void th_lineage_depend_on_reads(ThLineage *lineage)
{
    for (guint i = 0; i < lineage->reads->len; i++)
        add_edge(lineage->edges, g_array_index(lineage->reads, Edge, i));
    th_lineage_forget_reads(lineage);
}

void th_lineage_forget_reads(ThLineage *lineage)
{
    lineage->reads->len = 0;
}

ThMark th_lineage_join(ThLineage *lineage, ThMark a, ThMark b)
{
    if (a == 0 || b == 0 || a == b)
        return MAX(a, b);
    th_lineage_depend(lineage, a, 0);
    th_lineage_depend(lineage, b, 0);
    return th_lineage_close_junction(lineage);
}

void th_lineage_join_causes(ThLineage *lineage, ThCauses *causes, ThCauses more)
{
    if (lineage->has_ordinary_calls)
        causes->finished = th_lineage_join(lineage, causes->finished, more.finished);
    causes->decided = th_lineage_join(lineage, causes->decided, more.decided);
}

ThMark th_lineage_block(ThLineage *lineage, ThMark step, ThMark frame, int64_t n_planned, int64_t n_earlier)
{
    th_record_block(lineage->writer, step - 1, frame - 1, n_planned, n_earlier);
    return ++lineage->last_block;
}

ThMark th_lineage_frame(ThLineage *lineage, ThMark block, int64_t index)
{
    th_record_frame(lineage->writer, block - 1, index);
    return ++lineage->last_frame;
}
