/* The records of a trace file. docs/traces.md gives their fields. */
#pragma once

#define TH_TRACE_MAGIC "\x89thence trace\r\n\x1a"
#define TH_TRACE_VERSION 1

/* A trace tells which sections its tasks use only until it has this many. */
#define TH_MOST_TRACED_SECTIONS 200000

/* These numbers, like all below, are stored in files: add to them, and change none. */
typedef enum {
    TH_RECORD_PROGRAM = 1,
    TH_RECORD_HOST,
    TH_RECORD_STEP,
    TH_RECORD_HOST_READY,
    TH_RECORD_START,
    TH_RECORD_NOW,
    TH_RECORD_BLOCK,
    TH_RECORD_FRAME,
    TH_RECORD_TASK,
    TH_RECORD_STARTED,
    TH_RECORD_ENDED,
    TH_RECORD_TRANSFER,
    TH_RECORD_MOVED,
    TH_RECORD_MEMORY,
    TH_RECORD_PRINT,
    TH_RECORD_HOST_LOST,
    TH_RECORD_PAUSE,
    TH_RECORD_HALT,
    TH_RECORD_RELEASE,
    TH_RECORD_FINISHED,
    TH_RECORD_OUTPUT,
    TH_RECORD_END,
    TH_RECORD_CAPACITY,
    TH_RECORD_ROLLBACK,
    TH_RECORD_GRAPH,
    TH_RECORD_PREDICTION,
    TH_RECORD_FAILED_TRY,
    TH_RECORD_TABLE,
    TH_RECORD_VARIABLE,
    TH_RECORD_SECTIONS,
    TH_RECORD_PROBE,
    TH_RECORD_SAMPLE,
    TH_RECORD_HALT_SAMPLE,
    TH_RECORD_LANES,
    TH_RECORD_PEAK,
    TH_RECORD_REUSED,
    TH_RECORD_AWAY,
    TH_N_RECORDS,
} ThRecordKind;

typedef enum {
    TH_TRACE_CALL,
    TH_TRACE_BUILTIN,    /* The runtime's own work, such as assembling or reducing a section. */
    TH_TRACE_ASSIGNMENT, /* A node that calls nothing. It takes no time, and ends once it is ready. */
    TH_TRACE_JUNCTION,   /* Likewise, but only stands for all that it depends on. */
    TH_N_TRACE_KINDS,
} ThTraceKind;

typedef enum { TH_SECTION_IS_READ = 1 << 0, TH_SECTION_IS_WRITTEN = 1 << 1 } ThSectionUse;

typedef enum {
    TH_STREAM_OUTPUT,  /* A routine's standard output. */
    TH_STREAM_ERRORS,  /* Its standard error. */
    TH_STREAM_FAILURE, /* Thence says why the run failed. */
    TH_STREAM_EVENT,   /* Thence tells of a host. */
    TH_N_STREAMS,
} ThTraceStream;
