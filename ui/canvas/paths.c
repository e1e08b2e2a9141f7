/* The geometry of wires. */
#include "canvas/scene.h"

#include <math.h>

#define SAMPLES_PER_CURVE 32

ThPath th_path_between(graphene_point_t from, graphene_point_t to)
{
    return (ThPath){{from, to}, 2};
}

ThCurve th_path_curve(const ThPath *path, int from)
{
    graphene_point_t start = path->points[from], end = path->points[from + 1];
    float drop = end.y - start.y;
    float bend = drop <= 0 ? MIN(60 - drop / 3, 200) : start.x == end.x ? 0 : MAX(drop * 0.6F, 18);

    return (ThCurve){{start, {start.x, start.y + bend}, {end.x, end.y - bend}, end}};
}

static graphene_point_t curve_at(ThCurve curve, float t)
{
    for (int count = 3; count > 0; count--) {
        for (int i = 0; i < count; i++)
            graphene_point_interpolate(&curve.points[i], &curve.points[i + 1], t, &curve.points[i]);
    }
    return curve.points[0];
}

static float chord(const ThPath *path, int from)
{
    return MAX(graphene_point_distance(&path->points[from], &path->points[from + 1], NULL, NULL), 1);
}

graphene_point_t th_path_at(const ThPath *path, float share)
{
    float left = 0;
    int from = 0;

    for (int i = 0; i + 1 < path->n_points; i++)
        left += share * chord(path, i);
    for (; from + 2 < path->n_points && left > chord(path, from); from++)
        left -= chord(path, from);
    return curve_at(th_path_curve(path, from), left / chord(path, from));
}

graphene_rect_t th_path_bounds(const ThPath *path)
{
    graphene_rect_t bounds = {path->points[0], {0, 0}};

    for (int from = 0; from + 1 < path->n_points; from++) {
        ThCurve curve = th_path_curve(path, from);
        for (int i = 1; i < 4; i++)
            graphene_rect_union(&bounds, &(graphene_rect_t){curve.points[i], {0, 0}}, &bounds);
    }
    return bounds;
}

static float distance_to_segment(graphene_point_t point, graphene_point_t a, graphene_point_t b)
{
    float dx = b.x - a.x, dy = b.y - a.y;
    float along = ((point.x - a.x) * dx + (point.y - a.y) * dy) / MAX(dx * dx + dy * dy, 1e-6F);

    along = CLAMP(along, 0, 1);
    return hypotf(a.x + along * dx - point.x, a.y + along * dy - point.y);
}

float th_path_distance(const ThPath *path, graphene_point_t point)
{
    float least = INFINITY;

    for (int from = 0; from + 1 < path->n_points; from++) {
        ThCurve curve = th_path_curve(path, from);
        for (int i = 0; i < SAMPLES_PER_CURVE; i++)
            least = fminf(least, distance_to_segment(point, curve_at(curve, (float)i / SAMPLES_PER_CURVE),
                                                     curve_at(curve, (float)(i + 1) / SAMPLES_PER_CURVE)));
    }
    return least;
}
