/* Probes record samples of one arg of a node, call by call, in the run's trace. */
#pragma once

#include "coordinator/tasks/tracer.h"
#include "protocol/sample.h"

/* For a name such as "relax:new", or "relax:result". Returns why there can be no such probe, or NULL. */
char *th_find_probe(const ThPlan *plan, const char *name, const ThStep **step, int *operand);
/* Starts or ends one, for the calls that have yet to go to their hosts. Likewise returns why it cannot. */
char *th_set_probe(ThTracer *tracer, const char *name, bool is_on);

/* The rest are only for a tracer that has probes. The first adds to a job's recipe. */
void th_order_samples(ThTracer *tracer, const ThTask *task, ThWriter *recipe);
bool th_step_is_probed(const ThTracer *tracer, const ThStep *step);
/* For the results that a call returns, which its host does not sample. */
void th_sample_results(ThTracer *tracer, const ThTask *task);
void th_sample_assignment(ThTracer *tracer, const ThOrigin *origin, ThMark mark, ThType type,
                          const void *element);

/* Copies to the trace the samples that end a report: of its probes or, for TH_RECORD_HALT_SAMPLE, of its
 * operands. */
void th_take_samples(ThTracer *tracer, ThRecordKind kind, const ThTask *task, ThReader *message);
