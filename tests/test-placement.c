/* Placement and the estimates of cost that it goes by, with no hosts and no clock. */
#include "coordinator/schedule/costs.h"
#include "coordinator/schedule/placement.h"

#include <math.h>

enum { FINISH_TIME, COST_MATRIX, ROUND_ROBIN };

static const ThHostLoad idle = {.slots = 1};
static const ThHostLoad busy = {.slots = 1, .runnable = {1, 0.01}, .held = {1, 0.01}};
static const ThEstimate near = {.seconds = 0.01}, far = {.seconds = 0.01, .transfer_seconds = 0.2};
static const ThEstimate slow = {.seconds = 0.1}, never = {.seconds = INFINITY};

static int choose(int policy, ThHostLoad first, ThEstimate first_estimate, ThHostLoad second,
                  ThEstimate second_estimate)
{
    return th_placement_choose_ready(&th_policies[policy], (ThHostLoad[]){first, second},
                                     (ThEstimate[]){first_estimate, second_estimate}, 2, 0);
}

static int choose_ahead(ThHostLoad first, ThEstimate first_estimate, ThHostLoad second,
                        ThEstimate second_estimate)
{
    return th_placement_choose_ahead(&th_policies[FINISH_TIME], (ThHostLoad[]){first, second},
                                     (ThEstimate[]){first_estimate, second_estimate}, 2, 0);
}

static void test_finish_time(void)
{
    g_assert_cmpint(choose(FINISH_TIME, busy, near, idle, near), ==, 1);
    g_assert_cmpint(choose(FINISH_TIME, idle, far, busy, near), ==, 1);
    g_assert_cmpint(choose(FINISH_TIME, idle, slow, busy, near), ==, 1);
    g_assert_cmpint(choose_ahead(idle, never, busy, near), ==, 1);
}

/* The second call of a row of two, whose first has gone to the first host. */
static void test_late_news(void)
{
    const ThHostLoad fresh = {.slots = 1, .ahead = {50, 10e-3}, .ahead_ends = 10.2e-3};
    ThHostLoad stale = {.slots = 1, .ahead = {60, 12e-3}, .ahead_ends = 10e-3};
    const ThEstimate estimate = {.seconds = 200e-6, .transfer_seconds = 30e-6, .inputs_arrive_in = 10.03e-3};

    g_assert_cmpint(choose_ahead(fresh, estimate, stale, estimate), ==, 1);
    g_assert_cmpfloat(th_placement_finish(&stale, &estimate, 0), >, 12e-3);
    stale.runnable = (ThWork){1, 1};
    g_assert_cmpint(choose_ahead(fresh, estimate, stale, estimate), ==, 0);
}

static void test_tiny_calls_stay_together(void)
{
    const ThHostLoad with_sibling = {.slots = 1, .ahead = {1, 2e-6}, .ahead_ends = 102e-6};
    const ThEstimate here = {.seconds = 2e-6, .inputs_arrive_in = 100e-6};
    const ThEstimate there = {.seconds = 2e-6, .transfer_seconds = 30e-6, .inputs_arrive_in = 100e-6};

    g_assert_cmpint(choose_ahead(idle, there, with_sibling, here), ==, 1);
}

static void test_simple_policies(void)
{
    g_assert_cmpint(choose(COST_MATRIX, idle, slow, busy, near), ==, 1);
    g_assert_cmpint(choose(COST_MATRIX, busy, near, idle, far), ==, 1);
    g_assert_cmpint(choose(ROUND_ROBIN, busy, near, idle, slow), ==, 1);
    g_assert_cmpint(choose(ROUND_ROBIN, idle, never, busy, slow), ==, 1);
}

static void test_taking(void)
{
    g_assert_true(th_placement_should_take(&idle, &near, &busy, &near, 0));
    g_assert_false(th_placement_should_take(&idle, &far, &busy, &near, 0));
    g_assert_false(th_placement_should_take(&idle, &slow, &busy, &near, 0));
    g_assert_false(th_placement_should_take(&idle, &never, &busy, &near, 0));
    /* The holder's call of 10 ms has been going for a second. */
    g_assert_true(th_placement_should_take(&idle, &slow, &busy, &near, 1));
}

static void test_critical_chain(void)
{
    const ThHostLoad queued = {.slots = 1, .held = {20, 0.2}};
    const ThHostLoad chained = {.slots = 1, .runnable = {1, 0.01}, .held = {1, 0.01}, .chains = {1, 0.5}};
    const ThEstimate link = {.seconds = 0.01, .is_critical = true},
                     slow_link = {.seconds = 0.04, .is_critical = true};

    g_assert_cmpint(choose(FINISH_TIME, idle, slow_link, queued, link), ==, 1);
    g_assert_false(th_placement_has_room(&chained, 5, 0));
    g_assert_false(th_placement_has_room(&chained, 50, 0));
    g_assert_true(th_placement_should_take(&idle, &slow, &chained, &near, 0));
}

/* Long calls are not queued near the end of the work, but short ones are. */
static void test_room(void)
{
    g_assert_false(th_placement_has_room(&busy, 1, 0));
    g_assert_true(th_placement_has_room(&busy, 5, 0));
    g_assert_true(th_placement_has_room(&(ThHostLoad){.slots = 1, .runnable = {100, 1e-4}}, 1, 10000));
    /* Not on the word of a few. */
    g_assert_false(th_placement_has_room(&(ThHostLoad){.slots = 1, .runnable = {10, 1e-5}}, 100, 10));
    /* Over a slow link, long calls are queued too. */
    g_assert_true(
        th_placement_has_room(&(ThHostLoad){.slots = 1, .runnable = {3, 0.03}, .round_trip = 0.02}, 1, 0));
    /* Also on the coordinator's own host, if its inputs come over one. */
    g_assert_false(th_placement_has_room(&(ThHostLoad){.slots = 1, .runnable = {3, 0.03}}, 1, 0));
    g_assert_true(
        th_placement_has_room(&(ThHostLoad){.slots = 1, .runnable = {3, 0.03}, .input_trip = 0.02}, 1, 0));
}

static void learn(ThCostClass *class, double first, double second, double now)
{
    for (int call = 0; call < 50; call++) {
        th_cost_learn(class, 0, first, now);
        th_cost_learn(class, 1, second, now);
    }
}

static void assert_ratio(const ThCostClass *class, double now, double ratio)
{
    g_assert_cmpfloat_with_epsilon(th_cost_estimate(class, 1, now) / th_cost_estimate(class, 0, now), ratio,
                                   ratio / 20);
}

static void test_learning(void)
{
    g_autoptr(ThCosts) costs = th_costs_new(1, 2);
    ThCostClass *small = th_costs_class(costs, 0, 1000);

    assert_ratio(small, 0, 1);
    learn(small, 0.01, 0.04, 0);
    assert_ratio(small, 0, 4);
    g_assert_cmpfloat_with_epsilon(th_cost_estimate(small, 0, 0), 0.01, 0.001);

    /* Another size starts from that, and then goes its own way. */
    ThCostClass *large = th_costs_class(costs, 0, 4000);
    assert_ratio(large, 0, 4);
    learn(large, 0.5, 0.25, 0);
    assert_ratio(large, 0, 0.5);
    assert_ratio(small, 0, 4);
}

static void test_load_comes_and_goes(void)
{
    g_autoptr(ThCosts) costs = th_costs_new(1, 2);
    ThCostClass *class = th_costs_class(costs, 0, 8);

    learn(class, 0.01, 0.01, 0);
    learn(class, 0.01, 0.05, 1);
    assert_ratio(class, 1, 5);
    assert_ratio(class, 60, 1);
}

static void test_untried_host_gets_a_turn(void)
{
    g_autoptr(ThCosts) costs = th_costs_new(1, 3);
    ThCostClass *class = th_costs_class(costs, 0, 8);

    learn(class, 0.04, 0.02, 0);
    g_assert_cmpfloat(th_cost_estimate(class, 2, 0), <, th_cost_estimate(class, 1, 0));
}

static void test_given_costs_stand(void)
{
    g_autoptr(ThCosts) costs = th_costs_new(1, 2);

    *th_costs_given(costs, 0, 0) = 1;
    *th_costs_given(costs, 0, 1) = 3;
    th_costs_recall(costs, 0, 4, (double[]){0.5, 0.1});
    ThCostClass *class = th_costs_class(costs, 0, 8);
    assert_ratio(class, 0, 3);
    learn(class, 0.5, 0.1, 0);
    assert_ratio(class, 0, 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/placement/finish-time", test_finish_time);
    g_test_add_func("/placement/late-news", test_late_news);
    g_test_add_func("/placement/tiny-calls-stay-together", test_tiny_calls_stay_together);
    g_test_add_func("/placement/simple-policies", test_simple_policies);
    g_test_add_func("/placement/taking", test_taking);
    g_test_add_func("/placement/critical-chain", test_critical_chain);
    g_test_add_func("/placement/room", test_room);
    g_test_add_func("/costs/learning", test_learning);
    g_test_add_func("/costs/load-comes-and-goes", test_load_comes_and_goes);
    g_test_add_func("/costs/untried-host-gets-a-turn", test_untried_host_gets_a_turn);
    g_test_add_func("/costs/given-costs-stand", test_given_costs_stand);
    return g_test_run();
}
