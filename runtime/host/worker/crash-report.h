/* A worker that crashes first writes why and where, for its agent to pass on. */
#pragma once

#include "protocol/messages.h"

#include <signal.h>

#define TH_CRASH_REPORT_BYTES 4096
/* It makes a worker die with its crash report. */
#define TH_OVERDUE_SIGNAL SIGXCPU

/* As in TH_REPORT_FAILED. With TH_CAUSE_SIGNAL, the way that the process ended says the rest. */
typedef struct {
    ThCause cause; /* TH_CAUSE_NONE if it died without a word. */
    int64_t number;
    char text[TH_CRASH_REPORT_BYTES];
} ThCrashReport;

/* `in_library` is any address in the program's library. */
void th_prepare_crash_report(ThCrashReport *words, const void *in_library);
/* A ThFatalFailure, which ends the worker. */
void th_die_of(ThCause cause, int64_t number, const char *text);
/* A ThXerbla, which ends the worker. */
void th_die_of_illegal_argument(const char *routine, size_t length, int arg);
