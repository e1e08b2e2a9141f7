/* Contention in a buffered k-ary n-cube, and what follows from it. */
#include "network/models.h"

#include <math.h>

#define PLANAR_WIDTH 32
#define BISECTIONS 50

const char *const th_packaging_names[] = {"channel_width", "bisection", "node_size", NULL};

/* At each router, for packets of that many flits that make `hops` hops in each dimension over links that are
 * so busy. */
static double waiting_cycles(double busy, double flits, double hops, double dimensions)
{
    return busy < 1 ? busy * flits / (1 - busy) * fmax(hops - 1, 0) / (hops * hops) * (1 + 1 / dimensions)
                    : NAN;
}

static double mean_hops_in_dimension(const ThTopology *topology)
{
    double radix = topology->radix;

    return topology->shape != TH_NETWORK_TORUS ? (radix - 1 / radix) / 3
                                               : (radix - topology->radix % 2 / radix) / 4;
}

/* The time on an idle network is this simulator's. Each dimension has two links at a node, but for a mesh's
 * edges. */
double th_model_latency(const ThNetworkDesign *design, double load)
{
    const ThTopology *topology = &design->topology;
    double hops = mean_hops_in_dimension(topology), all_hops = hops * topology->dimensions;
    double links = topology->shape == TH_NETWORK_TORUS ? 2 : 2 - 2.0 / topology->radix;

    if (!th_topology_is_cube(topology) || hops <= 1 || design->switching == TH_SWITCHING_STORE_AND_FORWARD)
        return NAN;
    return (all_hops + 1) * design->router_delay + design->packet + (design->router_delay > 1) +
           all_hops * waiting_cycles(load * hops / links, design->packet, hops, topology->dimensions);
}

/* A cycle lasts as long as a switch and the longest wire take. */
double th_model_dimensions(const ThPlanarMachine *machine, int dimensions, ThPackaging packaging)
{
    double radix = pow(machine->n_nodes, 1.0 / dimensions), hops = (radix - 1) / 2;
    double width = PLANAR_WIDTH * (packaging == TH_EQUAL_BISECTION   ? radix / sqrt(machine->n_nodes)
                                   : packaging == TH_EQUAL_NODE_SIZE ? 2.0 / dimensions
                                                                     : 1);
    double flits = machine->bits / width,
           wait = waiting_cycles(machine->rate * flits * hops, flits, hops, dimensions);

    return (machine->switch_delay + pow(radix, dimensions / 2.0 - 1)) *
           ((1 + wait) * dimensions * hops + flits);
}

/* The busier the processors, the longer their requests take, so the two are solved together. */
double th_model_utilisation(const ThNetworkDesign *design, const ThMultithreading *processor)
{
    double run = processor->run_length, low = 0, high = run / (run + processor->switch_cost);

    for (int i = 0; i < BISECTIONS; i++) {
        double guess = (low + high) / 2,
               round_trip = 2 * th_model_latency(design, 2 * design->packet * guess / run);
        *(processor->n_contexts * run / (run + round_trip) > guess ? &low : &high) = guess;
    }
    return low > 0 ? low : NAN;
}
