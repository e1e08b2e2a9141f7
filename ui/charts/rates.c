/* Adding up busy time and bytes for each span of time. */
#include "charts/rates.h"

#include "trace/timeline.h"

#include <math.h>

typedef struct {
    const ThRates *rates;
    const ThTrace *trace;
    int subject;
    double (*total)(const ThTrace *trace, int subject, ThTime time);
    double per; /* The nanoseconds in the rate's unit of time. */
} Sampler;

typedef struct {
    int place;
    ThTime time;
    double total;
} Sample;

static Sample take_sample(const Sampler *sampler, int place)
{
    ThTime time = sampler->rates->edges[place];

    return (Sample){place, time,
                    sampler->total(sampler->trace, sampler->subject, CLAMP(time, 0, sampler->trace->end))};
}

/* A total never falls, so nothing happened between two that are equal. */
static void add_between(const Sampler *sampler, Sample first, Sample last)
{
    if (last.total <= first.total)
        return;
    if (last.place == first.place + 1) {
        sampler->rates->values[first.place] +=
            (last.total - first.total) * sampler->per / (double)(last.time - first.time);
        return;
    }
    Sample middle = take_sample(sampler, (first.place + last.place) / 2);
    add_between(sampler, first, middle);
    add_between(sampler, middle, last);
}

static void add(Sampler sampler)
{
    add_between(&sampler, take_sample(&sampler, 0), take_sample(&sampler, sampler.rates->length));
}

static double time_worked(const ThTrace *trace, int lane, ThTime time)
{
    return (double)th_lane_busy(trace, lane, time);
}

void th_rates_add_lane(const ThRates *rates, const ThTrace *trace, int lane)
{
    add((Sampler){rates, trace, lane, time_worked, 1});
}

void th_rates_add_link(const ThRates *rates, const ThTrace *trace, int link)
{
    add((Sampler){rates, trace, link, th_link_bytes, 1e9});
}

int th_stride_for(int64_t count, int most)
{
    int stride = 1;

    while (count > (int64_t)stride * MAX(most, 1))
        stride *= 2;
    return stride;
}

int64_t th_round_up(double value)
{
    int64_t power = 1;

    while (5.0 * (double)power < value)
        power *= 10;
    return power * ((double)power >= value ? 1 : 2.0 * (double)power >= value ? 2 : 5);
}
