/* Agarwal's closed forms, of 1991 for contention and of 1992 for multithreading. */
#pragma once

#include "network/design.h"

/* The mean latency of uniform traffic in a mesh or a torus, in cycles. It is NaN where the form does not
 * hold: past its saturation, or where a packet makes no more than one hop in each dimension. */
double th_model_latency(const ThNetworkDesign *design, double load);

/* What is held equal while networks of different dimensions are compared. */
typedef enum { TH_EQUAL_CHANNEL_WIDTH, TH_EQUAL_BISECTION, TH_EQUAL_NODE_SIZE, TH_N_CONSTRAINTS } ThPackaging;

extern const char *const th_packaging_names[];

/* A torus with one-way links, laid out in a plane. In two dimensions its links are 32 bits wide. */
typedef struct {
    int n_nodes, bits;   /* The second is of a message. */
    double switch_delay; /* In units of the delay of a wire between neighbours in the plane. */
    double rate;         /* Messages from each node in a cycle. */
} ThPlanarMachine;

/* In the same units; NaN if the network cannot carry the traffic. */
double th_model_dimensions(const ThPlanarMachine *machine, int dimensions, ThPackaging packaging);

/* Each node's processor has several *contexts*. One runs until it needs another node, sends a request, and is
 * not ready again until the reply has come. */
typedef struct {
    int n_contexts;
    int run_length;  /* The mean of the cycles between requests. */
    int switch_cost; /* The cycles that a change of context wastes. */
} ThMultithreading;

/* The share of its time in which a processor works; NaN where th_model_latency() never holds. */
double th_model_utilisation(const ThNetworkDesign *design, const ThMultithreading *processor);
