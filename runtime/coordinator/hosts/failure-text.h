/* Putting into words what a host has reported of a crash or another failure. */
#pragma once

#include "coordinator/tasks/task-table.h"

/* `task` may be NULL. */
char *th_describe_failure(const ThRunOptions *options, int host, const ThTask *task, ThCause cause,
                          int64_t number, const char *text);
char *th_describe_routine_failure(const ThRunOptions *options, int host, const ThRoutine *routine,
                                  ThCause cause, int64_t number, const char *text);
/* "arg 'x'", or "its result". */
char *th_describe_operand(const ThRoutine *routine, int64_t operand);
/* `number` is as in TH_REPORT_DIFFERED. */
char *th_describe_difference(const ThTask *task, int64_t number);
