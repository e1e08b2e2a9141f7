/* Asks a child `thence predict`, so that the window never waits. */
#pragma once

#include "project/project.h"

typedef struct {
    int hosts;
    double seconds, speedup;
    double by_work, by_path; /* The limits of the speed-up. */
} ThCurvePoint;

/* Either `points`, of ThCurvePoint, or `trouble` is NULL. */
typedef void ThForecastEnded(void *data, GArray *points, const char *trouble);

typedef struct ThForecast ThForecast;

/* The project may be NULL. It calls back once, unless it is freed first. */
ThForecast *th_forecast_start(ThProject *project, GStrvBuilder *arguments, ThForecastEnded *ended, void *data,
                              GError **error);
void th_forecast_free(ThForecast *self);
