/* The simulator of flits and the check for deadlock: against closed forms, published results, and each other.
 * THENCE_TEST_SEEDS=FIRST:END runs other random designs. */
#include "network/collectives.h"
#include "network/processors.h"
#include "network/traffic.h"
#include "network/verdict.h"
#include "support.h"

#define CYCLES (TEST_IS_BRIEF ? 6000 : 15000)

static ThNetworkDesign design_of(ThShapeOfNetwork shape, int radix, int dimensions, ThRouting routing,
                                 int channels)
{
    return (ThNetworkDesign){th_topology_of(shape, (int)lround(pow(radix, dimensions)), dimensions),
                             routing,
                             .channels = channels,
                             .buffer = 8,
                             .packet = 16,
                             .router_delay = 4};
}

static ThNetworkDesign mesh_of(int radix, ThRouting routing, int channels)
{
    return design_of(TH_NETWORK_MESH, radix, 2, routing, channels);
}

static ThNetworkDesign switched_by(ThNetworkDesign design, ThSwitching switching)
{
    design.switching = switching;
    design.buffer = design.packet;
    return design;
}

static ThTrafficRun *simulate(ThNetworkDesign design, ThTrafficPattern pattern, double load)
{
    ThTrafficRun *run =
        th_traffic_run_new(&design, &(ThTrafficSpec){pattern, TH_USUAL_LOCALITY, load, CYCLES / 3, 1});

    th_traffic_run_until(run, CYCLES);
    return run;
}

static double latency(ThNetworkDesign design, ThTrafficPattern pattern, double load)
{
    g_autoptr(ThTrafficRun) run = simulate(design, pattern, load);
    return th_traffic_run_latency(run);
}

static double accepted(ThNetworkDesign design, ThTrafficPattern pattern, double load)
{
    g_autoptr(ThTrafficRun) run = simulate(design, pattern, load);
    return th_traffic_run_accepted(run);
}

static ThFinding judge(ThNetworkDesign design, ThMulticast scheme)
{
    g_autoptr(ThVerdict) verdict = th_verdict_new(&design, scheme);
    const GArray *cycle = verdict->cycle;

    g_assert_true(th_verdict_is_free(verdict) == (cycle->len == 0));
    for (guint i = 0; i < cycle->len && verdict->finding != TH_UNSAFE_FOR_MULTICASTS; i++)
        g_assert_cmpint(th_topology_link(&design.topology, g_array_index(cycle, ThVirtualChannel, i).link).to,
                        ==,
                        th_topology_link(&design.topology,
                                         g_array_index(cycle, ThVirtualChannel, (i + 1) % cycle->len).link)
                            .from);
    return verdict->finding;
}

#define judge_routing(design) judge(design, TH_MULTICAST_SEPARATE)
#define assert_near(actual, expected, share)                                                                 \
    g_assert_cmpfloat_with_epsilon(actual, expected, (share) * (expected))

static double time_of(ThNetworkDesign design, ThCollectiveKind kind, ThMulticast scheme, int n_destinations)
{
    return th_time_collective(&design,
                              &(ThCollective){kind, scheme, n_destinations, TH_USUAL_OVERHEAD_CYCLES}, 1,
                              kind == TH_COLLECTIVE_ALL_TO_ALL ? 1 : 5);
}

static void ignore(const ThWorm *worm)
{
}

static int64_t arrival;

static void note_arrival(const ThWorm *worm, int node)
{
    g_assert_cmpint(node, ==, worm->destination);
    arrival = ((const ThEventQueue *)worm->subject)->now;
}

static void test_alone(void)
{
    static const struct {
        ThShapeOfNetwork shape;
        int radix, dimensions, links;
    } cases[] = {{TH_NETWORK_MESH, 8, 2, 14},
                 {TH_NETWORK_TORUS, 8, 2, 2},
                 {TH_NETWORK_HYPERCUBE, 2, 6, 6},
                 {TH_NETWORK_FAT_TREE, 4, 3, 4}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (ThSwitching switching = 0; switching <= TH_SWITCHING_STORE_AND_FORWARD; switching++) {
            ThNetworkDesign design = switched_by(
                design_of(cases[i].shape, cases[i].radix, cases[i].dimensions, TH_ROUTING_DIMENSION_ORDER, 2),
                switching);
            ThEventQueue event_queue = {0};
            g_autoptr(ThFabric) fabric = th_fabric_new(&design, &event_queue, 1);
            fabric->carrier.send(&fabric->carrier,
                                 &(ThWorm){0, 63, NULL, 16, 0, ignore, note_arrival, &event_queue});
            th_event_queue_run(&event_queue);
            g_assert_cmpint(
                arrival, ==,
                4 * (cases[i].links + 1) + 17 +
                    (switching == TH_SWITCHING_STORE_AND_FORWARD ? 15 * (cases[i].links - 1) : 0));
            g_assert_cmpuint(g_hash_table_size(fabric->loose), ==, 0);
        }
    }
}

/* The figures were measured with BookSim 2 (Jiang and others, ISPASS 2013). */
static void test_booksim(void)
{
    static const struct {
        ThShapeOfNetwork shape;
        int radix, dimensions, channels;
        ThTrafficPattern pattern;
        double latency, accepted;
    } cases[] = {
        {TH_NETWORK_MESH, 8, 2, 4, TH_TRAFFIC_UNIFORM, 44.7, 0.371},
        {TH_NETWORK_MESH, 8, 2, 4, TH_TRAFFIC_BIT_COMPLEMENT, 59.0, 0.216},
        {TH_NETWORK_TORUS, 8, 2, 4, TH_TRAFFIC_UNIFORM, 39.3, 0.458},
        {TH_NETWORK_MESH, 8, 2, 1, TH_TRAFFIC_UNIFORM, 46.3, 0.178},
        {TH_NETWORK_MESH, 8, 2, 4, TH_TRAFFIC_TRANSPOSE, 45.4, 0.328},
        {TH_NETWORK_HYPERCUBE, 2, 6, 4, TH_TRAFFIC_UNIFORM, 34.4, 0.800},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ThNetworkDesign design = design_of(cases[i].shape, cases[i].radix, cases[i].dimensions,
                                           TH_ROUTING_DIMENSION_ORDER, cases[i].channels);
        assert_near(latency(design, cases[i].pattern, 0.05), cases[i].latency, 0.15);
        assert_near(accepted(design, cases[i].pattern, 0.9), cases[i].accepted, 0.2);
    }
}

static void test_dally_and_seitz(void)
{
    ThNetworkDesign torus = design_of(TH_NETWORK_TORUS, 8, 2, TH_ROUTING_DIMENSION_ORDER, 1);
    g_autoptr(ThTrafficRun) run = simulate(torus, TH_TRAFFIC_UNIFORM, 0.5);

    g_assert_cmpint(judge_routing(mesh_of(8, TH_ROUTING_DIMENSION_ORDER, 1)), ==, TH_FREE_WITHOUT_CYCLES);
    g_assert_cmpint(judge_routing(torus), ==, TH_UNSAFE_WHEN_FULL);
    g_assert_nonnull(run->deadlock);
    torus.channels = 2;
    g_assert_cmpint(judge_routing(torus), ==, TH_FREE_WITHOUT_CYCLES);
}

static void test_glass_and_ni(void)
{
    static const ThDirection clockwise[] = {TH_NORTH, TH_EAST, TH_SOUTH, TH_WEST};
    ThNetworkDesign design = mesh_of(6, TH_ROUTING_BY_TURNS, 1);
    int n_free = 0;

    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            design.forbidden = th_turn((int)clockwise[i], (int)clockwise[(i + 1) % 4]) |
                               th_turn((int)clockwise[(j + 1) % 4], (int)clockwise[j]);
            bool is_free = judge_routing(design) == TH_FREE_WITHOUT_CYCLES;
            g_assert_true(is_free == (i != j));
            n_free += is_free;
        }
    }
    g_assert_cmpint(n_free, ==, 12);
    g_assert_cmpint(judge_routing(mesh_of(8, TH_ROUTING_WEST_FIRST, 1)), ==, TH_FREE_WITHOUT_CYCLES);
    g_assert_cmpint(judge_routing(design_of(TH_NETWORK_MESH, 4, 3, TH_ROUTING_NEGATIVE_FIRST, 1)), ==,
                    TH_FREE_WITHOUT_CYCLES);
}

static void test_duato(void)
{
    ThNetworkDesign split = mesh_of(8, TH_ROUTING_SPLIT_NORTH, 2);

    split.buffer = 2;

    g_autoptr(ThTrafficRun) worms = simulate(split, TH_TRAFFIC_UNIFORM, 0.6);
    g_autoptr(ThTrafficRun) packets =
        simulate(switched_by(split, TH_SWITCHING_CUT_THROUGH), TH_TRAFFIC_UNIFORM, 0.6);

    g_assert_cmpint(judge_routing(mesh_of(8, TH_ROUTING_ADAPTIVE, 2)), ==, TH_FREE_BY_ESCAPE);
    g_assert_cmpint(judge_routing(design_of(TH_NETWORK_TORUS, 8, 2, TH_ROUTING_ADAPTIVE, 3)), ==,
                    TH_FREE_BY_ESCAPE);
    g_assert_cmpint(judge_routing(mesh_of(8, TH_ROUTING_UNRESTRICTED, 2)), ==, TH_UNSAFE_WHEN_FULL);
    g_assert_cmpint(judge_routing(split), ==, TH_UNSAFE_FOR_WORMS);
    g_assert_nonnull(worms->deadlock);
    g_assert_cmpint(judge_routing(switched_by(split, TH_SWITCHING_CUT_THROUGH)), ==, TH_FREE_WITH_BUFFERS);
    g_assert_null(packets->deadlock);
    g_assert_cmpfloat(accepted(mesh_of(8, TH_ROUTING_ADAPTIVE, 4), TH_TRAFFIC_TRANSPOSE, 0.35), >,
                      1.15 * accepted(mesh_of(8, TH_ROUTING_DIMENSION_ORDER, 4), TH_TRAFFIC_TRANSPOSE, 0.35));
}

static int best_dimensions(ThPlanarMachine machine, ThPackaging packaging)
{
    int best = 2;

    for (int dimensions = 3; dimensions <= 8; dimensions++)
        best = th_model_dimensions(&machine, dimensions, packaging) <
                       th_model_dimensions(&machine, best, packaging)
                   ? dimensions
                   : best;
    return best;
}

static void test_contention_model(void)
{
    ThNetworkDesign torus = design_of(TH_NETWORK_TORUS, 16, 2, TH_ROUTING_DIMENSION_ORDER, 16);

    torus.packet = 4;
    torus.router_delay = 1;
    for (int i = 1; i <= 2; i++)
        assert_near(latency(torus, TH_TRAFFIC_UNIFORM, 0.05 * i), th_model_latency(&torus, 0.05 * i), 0.15);
    g_assert_cmpfloat(th_model_latency(&torus, 0.1), >, 1.1 * th_model_latency(&torus, 0));
    g_assert_cmpint(best_dimensions((ThPlanarMachine){1024, 160, 0, 0}, TH_EQUAL_NODE_SIZE), ==, 2);
    g_assert_cmpint(best_dimensions((ThPlanarMachine){1024, 160, 4, 0.005}, TH_EQUAL_NODE_SIZE), ==, 3);
    g_assert_cmpint(best_dimensions((ThPlanarMachine){1024, 160, 4, 0.005}, TH_EQUAL_CHANNEL_WIDTH), ==, 4);
    g_assert_cmpint(best_dimensions((ThPlanarMachine){1 << 20, 160, 8, 0}, TH_EQUAL_BISECTION), ==, 3);
}

static void test_multithreading(void)
{
    ThNetworkDesign torus = design_of(TH_NETWORK_TORUS, 8, 2, TH_ROUTING_DIMENSION_ORDER, 4);

    torus.packet = 4;
    for (int n_contexts = 1; n_contexts <= 4; n_contexts *= 4) {
        ThMultithreading processor = {n_contexts, 40, 4};
        double utilisation = th_simulate_utilisation(&torus, &processor, CYCLES, 1);
        assert_near(utilisation, th_model_utilisation(&torus, &processor), 0.1);
        g_assert_cmpfloat(utilisation, >, n_contexts == 1 ? 0.4 : 0.95 * 40 / 44);
    }
    torus.packet = 32;
    double limit = th_simulate_utilisation(&torus, &(ThMultithreading){4, 40, 4}, CYCLES, 1);
    g_assert_cmpfloat(limit, <, 0.4);
    g_assert_cmpfloat(th_simulate_utilisation(&torus, &(ThMultithreading){16, 40, 4}, CYCLES, 1), <,
                      1.15 * limit);
}

static void test_lin_and_ni(void)
{
    ThNetworkDesign design = mesh_of(6, TH_ROUTING_DIMENSION_ORDER, 1);

    design.buffer = 2;
    for (ThMulticast scheme = TH_MULTICAST_SINGLE_CHANNEL_TREE; scheme <= TH_MULTICAST_FIXED_PATH; scheme++) {
        bool is_unsafe = scheme == TH_MULTICAST_SINGLE_CHANNEL_TREE;
        design.channels = scheme == TH_MULTICAST_DOUBLE_CHANNEL_TREE ? 2 : 1;
        g_assert_cmpint(judge(design, scheme), ==,
                        is_unsafe ? TH_UNSAFE_FOR_MULTICASTS : TH_FREE_WITHOUT_CYCLES);
        g_assert_true(!!isnan(time_of(design, TH_COLLECTIVE_ALL_TO_ALL, scheme, 12)) == is_unsafe);
    }
}

static void test_panda(void)
{
    ThNetworkDesign design = mesh_of(32, TH_ROUTING_DIMENSION_ORDER, 1);
    double few = time_of(design, TH_COLLECTIVE_MULTICAST, TH_MULTICAST_BASE_ROUTED, 128),
           many = time_of(design, TH_COLLECTIVE_MULTICAST, TH_MULTICAST_BASE_ROUTED, 768);

    g_assert_cmpfloat(many, <, 1.1 * few);
    g_assert_cmpfloat(many, <,
                      0.7 * time_of(design, TH_COLLECTIVE_MULTICAST, TH_MULTICAST_UNICAST_TREE, 768));
    g_assert_cmpfloat(many, <, 0.7 * time_of(design, TH_COLLECTIVE_MULTICAST, TH_MULTICAST_DUAL_PATH, 768));
}

static void test_sivaram(void)
{
    ThNetworkDesign tree = switched_by(design_of(TH_NETWORK_FAT_TREE, 4, 3, TH_ROUTING_DIMENSION_ORDER, 1),
                                       TH_SWITCHING_WORMHOLE);

    g_assert_cmpfloat(3 * time_of(tree, TH_COLLECTIVE_MULTICAST, TH_MULTICAST_REPLICATED, 32), <,
                      time_of(tree, TH_COLLECTIVE_MULTICAST, TH_MULTICAST_UNICAST_TREE, 32));
    g_assert_cmpfloat(3 * time_of(tree, TH_COLLECTIVE_BARRIER, TH_MULTICAST_REPLICATED, 63), <,
                      time_of(tree, TH_COLLECTIVE_BARRIER, TH_MULTICAST_UNICAST_TREE, 63));
}

static ThNetworkDesign draw_design(GRand *random)
{
    ThNetworkDesign design;

    do {
        bool by_turns = g_rand_int_range(random, 0, 3) == 0;
        ThShapeOfNetwork shape =
            by_turns || g_rand_boolean(random)
                ? TH_NETWORK_MESH
                : (ThShapeOfNetwork)g_rand_int_range(random, TH_NETWORK_MESH, TH_N_NETWORK_SHAPES);
        int dimensions = by_turns || g_rand_boolean(random) ? 2 : g_rand_int_range(random, 1, 4);
        int radix = shape == TH_NETWORK_HYPERCUBE ? 2 : g_rand_int_range(random, 2, dimensions == 3 ? 5 : 7);
        ThRouting routing =
            by_turns ? TH_ROUTING_BY_TURNS
                     : (ThRouting)(g_rand_boolean(random) * g_rand_int_range(random, 0, TH_ROUTING_BY_TURNS));
        design = design_of(shape, radix, dimensions, routing, g_rand_int_range(random, 1, 4));
        design.forbidden = by_turns ? g_rand_int(random) & 0x33CC : 0;
        design.forbidden &= by_turns ? g_rand_int(random) : 0;
        design.switching = (ThSwitching)(g_rand_boolean(random) * g_rand_int_range(random, 1, 3));
        design.buffer = g_rand_int_range(random, 1, 7);
        design.packet = g_rand_int_range(random, 1, 13);
        design.router_delay = g_rand_int_range(random, 1, 6);
    } while (!th_network_design_check(&design, NULL));
    return design;
}

/* A deadlock that was found must be real: however long the run goes on, those packets keep their channels. */
static void assert_stuck_for_good(ThTrafficRun *run)
{
    th_event_queue_run_until(&run->event_queue, run->cycle + 3000);
    for (guint i = 0; i < run->deadlock->len; i++) {
        const ThStuckPacket *packet = &g_array_index(run->deadlock, ThStuckPacket, i);
        g_assert_cmpint(
            (*th_fabric_holder(run->fabric, packet->held.link, packet->held.number))->flight->serial, ==,
            packet->serial);
    }
}

static void try_traffic(const ThNetworkDesign *design, GRand *random)
{
    ThTrafficSpec traffic = {(ThTrafficPattern)g_rand_int_range(random, 0, TH_TRAFFIC_LOCAL + 1),
                             g_rand_double(random), g_rand_double_range(random, 0.3, 1), 0,
                             g_rand_int(random)};

    if (!th_traffic_check(&traffic, &design->topology, NULL))
        traffic.pattern = TH_TRAFFIC_UNIFORM;

    g_autoptr(ThTrafficRun) run = th_traffic_run_new(design, &traffic);
    if (!th_traffic_run_until(run, 1500)) {
        g_assert_cmpint(judge_routing(*design), >, TH_FREE_WITH_BUFFERS);
        assert_stuck_for_good(run);
    } else if (judge_routing(*design) <= TH_FREE_WITH_BUFFERS) {
        /* With no more packets made, all that are under way must arrive. */
        run->traffic.load = 0;
        th_event_queue_run_until(&run->event_queue, 10000000);
        g_assert_cmpint(run->n_arrived, ==, run->fabric->n_sent);
    }
}

static void try_collective(const ThNetworkDesign *design, GRand *random)
{
    ThCollective collective = {(ThCollectiveKind)g_rand_int_range(random, 0, TH_COLLECTIVE_BARRIER + 1),
                               (ThMulticast)g_rand_int_range(random, 1, TH_N_MULTICASTS),
                               g_rand_int_range(random, 1, design->topology.n_nodes),
                               g_rand_int_range(random, 0, 20)};

    if (!th_collective_check(&collective, design, NULL))
        return;

    g_autoptr(ThCollectiveRun) run = th_collective_run_new(design, &collective, g_rand_int(random));
    while (th_collective_run_until(run, run->cycle + 50))
        continue;
    if (run->deadlock) {
        g_assert_cmpint(judge(*design, collective.scheme), >, TH_FREE_WITH_BUFFERS);
        return;
    }
    g_assert_cmpuint(g_hash_table_size(run->messaging->deliveries), ==, 0);
    g_assert_cmpuint(run->members->len, ==, collective.n_destinations);
    for (guint i = 0; i < run->members->len && collective.kind != TH_COLLECTIVE_REDUCTION; i++)
        g_assert_cmpint(run->reached[g_array_index(run->members, int, i)], >, 0);
    if (collective.kind == TH_COLLECTIVE_REDUCTION)
        g_assert_cmpint(run->reached[run->root], ==, run->finish);
}

static void test_random(const void *seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));

    for (int i = 0; i < 20; i++) {
        ThNetworkDesign design = draw_design(random);
        try_traffic(&design, random);
        for (int j = 0; j < 6; j++)
            try_collective(&design, random);
    }
}

static void test_commands(void)
{
    g_autoptr(Run) check = run_thence("network check --forbid es,SE --json");
    g_autoptr(Run) apart = run_thence("network check --forbid ES,EN,NE,SE");
    g_autoptr(Run) points =
        run_thence("network simulate --topology torus --channels 1 --load 0.01,0.9 --cycles 3000 --json");
    g_autoptr(Run) again = run_thence(
        "network simulate --topology torus --channels 1 --load 0.01,0.9 --cycles 3000 --json --seed 1");
    g_autoptr(Run) other = run_thence(
        "network simulate --topology torus --channels 1 --load 0.01,0.9 --cycles 3000 --json --seed 2");
    g_autoptr(Run) collective = run_thence("network collective --radix 4 --operation all-to-all --multicast "
                                           "single-channel-tree,dual-path --json");
    g_autoptr(Run) dimensions = run_thence("network dimensions --json");
    g_autoptr(Run) contexts = run_thence("network contexts --contexts 2 --cycles 900 --json");

    g_assert_false(json_node_get_boolean(run_member(check, "deadlock_free")));
    g_assert_cmpint(run_integer(check, "cycle.0.to"), ==, run_integer(check, "cycle.1.from"));
    assert_matches(apart->output, "free of deadlock.*\nSome nodes have no route");
    assert_status(points, 0, NULL);
    assert_near(run_real(points, "points.0.latency"), 37, 0.1);
    g_assert_true(json_node_get_boolean(run_member(points, "points.1.deadlocked")));
    g_assert_true(json_node_is_null(run_member(points, "points.1.latency")));
    g_assert_cmpint(run_integer(points, "points.1.stuck.0.awaits.from"), ==,
                    run_integer(points, "points.1.stuck.1.holds.from"));
    g_assert_cmpstr(points->output, ==, again->output);
    g_assert_cmpstr(points->output, !=, other->output);
    g_assert_true(json_node_is_null(run_member(collective, "results.0.cycles")));
    g_assert_cmpfloat(run_real(collective, "results.1.cycles"), >, 15 * TH_USUAL_OVERHEAD_CYCLES);
    g_assert_cmpfloat(run_real(dimensions, "points.1.node_size"), <,
                      run_real(dimensions, "points.0.node_size"));
    g_assert_cmpfloat(run_real(contexts, "points.0.utilisation"), >, 0.3);
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"simulate --radix 65", "at most 4096 nodes"},
        {"check --radix 33", "at most 1024 nodes"},
        {"check --topology hypercube --radix 4", "a radix of 2"},
        {"check --topology star", "one of mesh, torus, hypercube, fat-tree"},
        {"check --topology torus --routing west-first", "for a mesh of two dimensions"},
        {"check --topology torus --routing adaptive --channels 2", "needs 3 channels"},
        {"check --forbid EW", "not 'EW'"},
        {"check --forbid ES --routing adaptive", "only one of them"},
        {"check --forbid ES --dimensions 3", "only on a mesh of two"},
        {"simulate --switching cut-through --buffer 8 --packet 16", "must hold a packet"},
        {"simulate --traffic transpose --dimensions 3", "even number"},
        {"simulate --traffic uniform --locality 0.5", "is for --traffic local"},
        {"simulate --load 1.5", "from 0 to 1"},
        {"simulate mesh", "one argument too many"},
        {"collective --multicast replicated", "for a fat tree"},
        {"collective --destinations 64", "no room for 64"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_thence("network %s", cases[i][0]);
        assert_status(run, 2, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/flits/alone", test_alone);
    test_add("/flits/booksim", test_booksim);
    test_add("/flits/dally-and-seitz", test_dally_and_seitz);
    test_add("/flits/glass-and-ni", test_glass_and_ni);
    test_add("/flits/duato", test_duato);
    test_add("/flits/contention-model", test_contention_model);
    test_add("/flits/multithreading", test_multithreading);
    test_add("/flits/lin-and-ni", test_lin_and_ni);
    test_add("/flits/panda", test_panda);
    test_add("/flits/sivaram", test_sivaram);
    test_add_seeds("/flits/random", TEST_IS_BRIEF ? "66:70" : "60:80", test_random);
    test_add("/flits/commands", test_commands);
    test_add("/flits/refusals", test_refusals);
    return g_test_run();
}
