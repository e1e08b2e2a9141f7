/* Starting `thence predict`, and taking in its JSON when it ends. */
#include "predict/forecast.h"

#include <glib/gi18n.h>
#include <json-glib/json-glib.h>

struct ThForecast {
    GSubprocess *process;
    GCancellable *cancellable;
    ThForecastEnded *ended;
    void *data;
};

static GArray *read_curve(JsonObject *answer)
{
    JsonArray *curve = json_object_get_array_member(answer, "curve");
    double work = json_object_get_double_member(answer, "work_seconds");
    GArray *points = g_array_new(FALSE, FALSE, sizeof(ThCurvePoint));

    for (guint i = 0; i < json_array_get_length(curve); i++) {
        JsonObject *point = json_array_get_object_element(curve, i);
        ThCurvePoint read = {
            (int)json_object_get_int_member(point, "hosts"),
            json_object_get_double_member(point, "seconds"),
            json_object_get_double_member(point, "speedup"),
            work / json_object_get_double_member(point, "work_limit_seconds"),
            work / json_object_get_double_member(point, "path_limit_seconds"),
        };
        g_array_append_val(points, read);
    }
    return points;
}

static void on_ended(GObject *process, GAsyncResult *result, void *data)
{
    g_autofree char *output = NULL;
    g_autoptr(GError) error = NULL;
    const ThForecast *self = data;

    g_subprocess_communicate_utf8_finish(G_SUBPROCESS(process), result, &output, NULL, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;

    g_autoptr(JsonNode) root = output ? json_from_string(output, NULL) : NULL;
    JsonObject *answer = root && JSON_NODE_HOLDS_OBJECT(root) ? json_node_get_object(root) : NULL;
    g_autoptr(GArray) points = answer && json_object_has_member(answer, "curve") ? read_curve(answer) : NULL;
    self->ended(self->data, points,
                points   ? NULL
                : answer ? json_object_get_string_member(answer, "error")
                         : _("It ended without an answer."));
}

ThForecast *th_forecast_start(ThProject *project, GStrvBuilder *arguments, ThForecastEnded *ended, void *data,
                              GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    GSubprocess *process = th_project_launch(project, launcher, arguments, error);
    if (!process)
        return NULL;

    ThForecast *self = g_new(ThForecast, 1);
    *self = (ThForecast){process, g_cancellable_new(), ended, data};
    g_subprocess_communicate_utf8_async(process, NULL, self->cancellable, on_ended, self);
    return self;
}

void th_forecast_free(ThForecast *self)
{
    g_subprocess_force_exit(self->process);
    g_cancellable_cancel(self->cancellable);
    g_object_unref(self->cancellable);
    g_object_unref(self->process);
    g_free(self);
}
