/* What the laboratory's form asks for, and what its views share. */
#pragma once

#include "charts/pen.h"
#include "network/collectives.h"
#include "network/traffic.h"
#include "network/verdict.h"

typedef struct {
    ThNetworkDesign design;
    bool is_collective; /* It then runs that, in place of the traffic. */
    ThTrafficSpec traffic;
    ThCollective collective;
} ThExperiment;

/* Their titles, translated. */
const char *th_routing_title(ThRouting routing);
const char *th_multicast_title(ThMulticast scheme);
/* The patterns of traffic, and then the collectives. */
const char *th_workload_title(int workload);
#define TH_N_PATTERNS (TH_TRAFFIC_LOCAL + 1)

bool th_experiment_check(const ThExperiment *experiment, GError **error);
/* "Adaptive, with escape; 8 × 8 mesh; 2 channels; Transpose" */
char *th_describe_experiment(const ThExperiment *experiment);

typedef void ThLabDrawing(void *data, const ThPen *pen, ThArea area);

/* A picture that follows the window's style and its size of type. */
GtkWidget *th_lab_picture_new(const char *name, const char *label, ThLabDrawing *draw, void *data);
