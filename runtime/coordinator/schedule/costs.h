/* How long calls take, by routine, host and size of arguments. Times are in seconds.
 *
 * An estimate starts from a prior: the user's cost, or what an earlier run learned, or the host's speed. It
 * moves towards the host's own timings as fast as the routine's regularity allows, so that a host is not
 * taken for slow because it happened to get the long calls. A cost that the user gave never moves. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A call's size class is the number of bits in the count of its arguments' bytes. */
#define TH_N_SIZE_CLASSES 64

typedef struct {
    double prior; /* Relative to the fastest host's; infinite for never. */
    bool is_fixed;
    double mean, weight, last_timed;
} ThHostCost;

/* The calls of one routine in one size class. */
typedef struct ThCostClass {
    double unit;   /* The time of a call where the prior is 1. */
    double spread; /* The squared coefficient of variation of the calls on one host. */
    double weight, spread_weight;
    gint64 n_timed; /* In this run. */
    int n_hosts_timed;
    int best_host;    /* Whose timings compare best with its prior. */
    bool is_anchored; /* It has been timed on a host whose cost is fixed. */
    ThHostCost hosts[];
} ThCostClass;

typedef struct ThCosts {
    int n_routines, n_hosts;
    double *speeds; /* By host; all 1 at first. */
    double *given;  /* By routine and then host: the user's relative costs, or 0. */
    bool is_static; /* Every cost counts as given. */
    ThCostClass *(*classes)[TH_N_SIZE_CLASSES]; /* By routine; NULL until needed. */
} ThCosts;

/* Set the speeds and the given costs before asking for a class. */
ThCosts *th_costs_new(int n_routines, int n_hosts);
void th_costs_free(ThCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCosts, th_costs_free)

static inline double *th_costs_given(const ThCosts *costs, int routine, int host)
{
    return &costs->given[routine * costs->n_hosts + host];
}

/* The given cost, or else that of the host's speed. */
static inline double th_costs_stated(const ThCosts *costs, int routine, int host)
{
    double given = *th_costs_given(costs, routine, host);
    return given > 0 ? given : 1 / costs->speeds[host];
}

/* Makes a class from an earlier run's times, which go by host and are 0 where there is none. */
void th_costs_recall(ThCosts *costs, int routine, int size_class, const double *seconds);

/* Rules the host out for the routine, as when a job turns out to lack what it needs. */
void th_costs_forbid(ThCosts *costs, int routine, int host);

ThCostClass *th_costs_class(ThCosts *costs, int routine, guint64 bytes);
double th_cost_estimate(const ThCostClass *class, int host, double now);
void th_cost_learn(ThCostClass *class, int host, double seconds, double now);
