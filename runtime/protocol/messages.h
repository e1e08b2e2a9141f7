/* The records that the coordinator and the agents exchange, each with its fields. `x…` is a count and then
 * that many of x; `<x>` is a blob.
 *
 * A piece is an immutable dense array in one host's store, under an id that a run never uses twice. */
#pragma once

#include "protocol/routines.h"
#include "protocol/strided.h"

#define TH_MAX_POOL_HOSTS 256
/* The user's machine may be an extra one. */
#define TH_MAX_HOSTS (TH_MAX_POOL_HOSTS + 1)
#define TH_MAX_PREDICTED_HOSTS 1024
#define TH_MAX_SLOTS 256
/* Routines that need several cores or GPUs have workers of their own. */
#define TH_MAX_WORKERS 1024
#define TH_MAX_ARGUMENTS 256
/* With the result. */
#define TH_MAX_OPERANDS (TH_MAX_ARGUMENTS + 1)

/* Arrays travel in messages of this size, so that other traffic gets a turn. */
#define TH_CHUNK_BYTES ((int64_t)256 * 1024)

/* The libraries prefer their own to the first. */
#define TH_THREAD_VARIABLES "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"

#define TH_BEATS_PER_TIMEOUT 8

/* Of each operand of a halted call, this much is shown at most. */
#define TH_PREVIEW_BYTES 256
/* Steps are numbered from 1. */
#define TH_EVERY_STEP 0

/* To an agent. */
typedef enum {
    /* host, slots, has local worker, shares its cores, the slots of the earlier hosts on its machine and of
     * all of them, is serial, is traced, guards its calls, steps that may halt, the hosts' timeout in
     * milliseconds or 0, <name>, <library>, <directory>, <Python's interpreter>,
     * <the coordinator's directory of contents, if the host is to share it>, <the table of routines>,
     * (the id of contents that workers need before they start)…,
     * <for each routine, or for none, a byte that says whether a sample of its calls is to be repeated>,
     * <a message of the packed calls that set a worker up>,
     * its memory, the bytes of arrays that it may keep there, <GPU>…,
     * (cores, GPUs, memory, whether it may run there)… for each routine or, if none needs anything, for none,
     * whether it sees the coordinator's files, <the IPv4 address at which to await the other members of
     * bundles, if any>, (peer address or 0)… */
    TH_ORDER_SETUP,
    /* ticket, priority, lane, step, input…, (output, bytes, is reported)…, <recipe> */
    TH_ORDER_JOB,
    /* piece, bytes: TH_ORDER_DATA will fill it */
    TH_ORDER_EXPECT,
    /* piece, type, bytes, offset, <elements>. Agents give each other this order and the next. */
    TH_ORDER_DATA,
    /* A ThReceipt, to be passed on to the coordinator. */
    TH_ORDER_RECEIPT,
    /* piece, type, bytes, offset, and a view in a file. It is as TH_ORDER_DATA, for a host that can read the
     * coordinator's files. Such a view is <path>, start, view. */
    TH_ORDER_READ,
    /* piece: no later order names it */
    TH_ORDER_FORGET,
    /* id, bytes, offset, <chunk> */
    TH_ORDER_CONTENTS,
    /* id: no later order names them */
    TH_ORDER_FORGET_CONTENTS,
    /* step, whether its calls are to halt */
    TH_ORDER_HALT_AT,
    /* ticket of a halted call */
    TH_ORDER_RELEASE,
    /* It is answered at once, with TH_REPORT_ECHO. */
    TH_ORDER_ECHO,
    /* No more local calls are to start. TH_REPORT_WITHDRAWN follows the report of any that has. */
    TH_ORDER_WITHDRAW,
    /* As the next, once it has done its jobs and sent all that it is to send. */
    TH_ORDER_LEAVE,
    TH_ORDER_STOP,
} ThOrder;

/* Who does a job. */
typedef enum {
    TH_LANE_SHARED, /* any worker with a slot */
    TH_LANE_LOCAL,  /* the one worker for local routines */
    TH_LANE_AGENT,  /* the agent: a transfer, whose recipe is target, tag, new piece, type, offset, view */
    TH_N_LANES,
} ThLane;

/* A transfer's target is a host, or one of these. For a file, the recipe goes on with a view in that. */
enum { TH_TO_COORDINATOR = -1, TH_TO_FILE = -2 };

/* A worker's recipe is an operation, its ThJobFlags and then operand…. Operations from 0 up are the program's
 * routines. For each probe of the call there follow the probe, an operand, whether that is to be sampled
 * after the call and not before it, and a sampling. */
enum {
    TH_OPERATION_GATHER = -1,  /* nothing: assembling the one operand is the work */
    TH_OPERATION_REDUCE = -2,  /* its operands are the ThReduction, the section and the running total */
    TH_OPERATION_COMBINE = -3, /* likewise, with a total of the section's own type and shape */
    TH_OPERATION_BLANK = -4,   /* stands in for a call that has failed: what has no parts becomes NaN or 0 */
    TH_OPERATION_BUNDLE = -5,  /* see bundle.h */
};

typedef enum {
    TH_JOB_MAY_FAIL = 1 << 0, /* The run goes on if it does. */
    TH_JOB_IS_LAST_TRY = 1 << 1,
} ThJobFlags;

typedef enum {
    /* type, <value> */
    TH_OPERAND_LITERAL,
    /* type, output or -1, is column-major, extent…, part…
     *
     * The parts are laid over each other in order. Each is: input or -1, offset in the input, offset in
     * the operand, view; and after an input of -1, <elements>. A view of rank 0 is one element. */
    TH_OPERAND_SECTION,
    /* As a literal: room for a result that is stored nowhere. */
    TH_OPERAND_DISCARDED,
    /* TH_UINT8, <text>: a string for a plain routine */
    TH_OPERAND_TEXT,
    /* type, extent…, <a message of any values that it starts with>: see routines.h */
    TH_OPERAND_VALUES,
} ThOperandForm;

/* A packed call is a routine and (type, is read, is written, TH_MAX_RANK extents, <elements>)…. In place
 * of handles it has a message of their values. */

/* From an agent. Times are by its own clock. */
typedef enum {
    TH_REPORT_READY,
    /* ticket, worker, start, nanoseconds, when its last input arrived or 0, and <elements> for each output
       that is reported */
    TH_REPORT_DONE,
    /* ticket, or -1 for the host as a whole, or -2 - n for its nth setup; cause, number, <text>
     *
     * For a crash the text is its backtrace, innermost first. Each line is "+" and an offset in the program's
     * library, in hexadecimal; or another library's name, a space, and any symbol. */
    TH_REPORT_FAILED,
    /* descriptor, ticket or -1, time, <whole lines> */
    TH_REPORT_PRINT,
    /* The next four come only in a traced run. ticket, worker, start: it is still running, or has failed */
    TH_REPORT_STARTED,
    /* ticket, worker, is at a breakpoint; and for each operand: its elements, how many are shown, <those>.
     * Then, for some of the operands, one more than its number and a sample; and a 0. */
    TH_REPORT_HALTED,
    /* A ThReceipt, and the time that it came */
    TH_REPORT_RECEIPT,
    /* time, bytes of arrays in memory, and on the disk */
    TH_REPORT_MEMORY,
    /* the slots that it now uses, since other runs have started or ended */
    TH_REPORT_SHARE,
    TH_REPORT_ECHO,
    /* As TH_ORDER_DATA. */
    TH_REPORT_DATA,
    /* the new piece of a transfer to a file, and an errno or 0 */
    TH_REPORT_WRITTEN,
    /* It comes only in a run that can recover. */
    TH_REPORT_WITHDRAWN,
    /* It comes TH_BEATS_PER_TIMEOUT times in each timeout. */
    TH_REPORT_HEARTBEAT,
    /* a host to which the route has failed */
    TH_REPORT_UNREACHABLE,
    TH_REPORT_STOPPED,
    /* It has its set-up, and is opening its routes. */
    TH_REPORT_MEETING,
    /* cause, number: of the death of an idle worker, which has a successor */
    TH_REPORT_REPLACED,
    /* ticket of a call that is yet to be reported, and the element in which its repetition differed, numbered
     * as for TH_CAUSE_UNSET_OUTPUT; or -1 if that failed */
    TH_REPORT_DIFFERED,
    /* As TH_ORDER_CONTENTS. All that a call has made come before its results. */
    TH_REPORT_CONTENTS,
    /* ticket of a call that is reported done next; and <its results>, or else <> and the id of contents that
     * hold them */
    TH_REPORT_RESULTS,
    /* ticket of a call that is yet to be reported; for each of its probes, one more than its number and a
     * sample; and a 0 */
    TH_REPORT_SAMPLES,
    /* The next two come only in a traced run. ticket of a call that takes several slots, and slot… for those
     * after its first, which stands for its worker */
    TH_REPORT_SLOTS,
    /* ticket of a call that is yet to be reported, and the most bytes of memory that it had */
    TH_REPORT_PEAK,
    /* the port at which it awaits the other members of bundles */
    TH_REPORT_PORT,
} ThReport;

typedef enum {
    TH_CAUSE_NONE,
    TH_CAUSE_SIGNAL,   /* the number is the signal */
    TH_CAUSE_EXIT,     /* the number is the status */
    TH_CAUSE_MEMORY,   /* the number is the bytes that were wanted */
    TH_CAUSE_OVERFLOW, /* in a reduction */
    TH_CAUSE_SYSTEM,   /* the number is an errno, or else 0 and the text says what failed */
    TH_CAUSE_PROTOCOL,
    TH_CAUSE_STARVED,          /* the kernel killed it, to free memory */
    TH_CAUSE_STACK,            /* the number is the stack's bytes, or 0 for a thread's */
    TH_CAUSE_FILE_LIMIT,       /* on the store; the number is the limit */
    TH_CAUSE_STATE_LOST,       /* with the worker of the calls before; the number is the signal */
    TH_CAUSE_ILLEGAL_ARGUMENT, /* the number and the text are what XERBLA was told */
    TH_CAUSE_OVERDUE,
    /* For these two the number is the element times TH_MAX_OPERANDS, plus the operand. */
    TH_CAUSE_CHANGED_INPUT,
    TH_CAUSE_UNSET_OUTPUT,
    /* A script's; the number is negative for a signal. The text is the directory where it was kept, if any,
     * and then, from the next line on, the end of its standard error. So it is for one that is overdue. */
    TH_CAUSE_STATUS,
    TH_CAUSE_EXCEPTION,   /* the text is Python's traceback */
    TH_CAUSE_BAD_RETURN,  /* the text says how what a Python function has returned does not fit */
    TH_CAUSE_NO_OUTPUT,   /* the number is the operand whose file was not made; the text is as for a status */
    TH_CAUSE_LONG_STRING, /* the number is the operand whose string does not fit its length */
    TH_CAUSE_BAD_STRING,  /* likewise, for one with a NUL, or with a newline where each is to be a line */
    TH_CAUSE_FILE,        /* the number is an errno, and the text a path */
    TH_CAUSE_MISFIT,      /* the number is the operand; for the text, see ThMisfit */
    TH_CAUSE_DISK,        /* of the store; the number is an errno, and the text the directory */
    TH_CAUSE_READ,        /* of TH_ORDER_READ; the number is an errno, and the text the path */
    TH_N_CAUSES,
} ThCause;

/* A view is (extent, stride)…. */
static inline void th_put_view(ThWriter *writer, const ThView *view)
{
    th_put(writer, view->rank);
    for (int d = 0; d < view->rank; d++) {
        TH_PUT(writer, view->extents[d], view->strides[d]);
    }
}

static inline void th_get_view(ThReader *reader, ThView *view)
{
    view->rank = th_get_below(reader, TH_MAX_RANK + 1);
    for (int d = 0; d < view->rank; d++) {
        view->extents[d] = th_get(reader);
        view->strides[d] = th_get(reader);
    }
}

/* In a traced run this goes with the first and the last message of a transfer, or alone to ask the time. */
typedef struct {
    int64_t tag; /* The transfer's, or 0. */
    int sender;  /* A host, or -1 for the coordinator. */
    int64_t departure;
    bool is_last;
} ThReceipt;

static inline void th_put_receipt(ThWriter *writer, int kind, const ThReceipt *receipt)
{
    TH_PUT_RECORD(writer, kind, receipt->tag, receipt->sender, receipt->departure, receipt->is_last);
}

/* No clock reads this much, and sums of a few such times cannot overflow. */
static inline int64_t th_get_time(ThReader *reader)
{
    return th_get_within(reader, 0, INT64_MAX / 8);
}

static inline void th_get_receipt(ThReader *reader, ThReceipt *receipt)
{
    receipt->tag = th_get_within(reader, 0, INT64_MAX);
    receipt->sender = (int)th_get_within(reader, -1, TH_MAX_HOSTS);
    receipt->departure = th_get_time(reader);
    receipt->is_last = th_get(reader) != 0;
}

/* Writes one TH_ORDER_DATA or TH_REPORT_DATA, with the view's elements from `first` on, after any receipt
 * that is due. Returns the first element left over. */
static inline int64_t th_put_data(ThWriter *writer, int kind, int64_t piece, ThType type, const void *from,
                                  const ThView *view, int64_t first, ThReceipt receipt)
{
    int64_t size = (int64_t)th_type_size(type);
    int64_t total = th_view_count(view);
    int64_t count = total - first < TH_CHUNK_BYTES / size ? total - first : TH_CHUNK_BYTES / size;

    receipt.is_last = first + count == total;
    if (receipt.tag != 0 && (first == 0 || receipt.is_last))
        th_put_receipt(writer, TH_ORDER_RECEIPT, &receipt);
    TH_PUT_RECORD(writer, kind, piece, type, total * size, first * size);
    th_view_pack(th_put_blob(writer, (size_t)(count * size)), from, view, (size_t)size, first, count);
    return first + count;
}

/* A program's library exports a NULL-ended array of stubs under this name. A stub gets a pointer to each
 * argument, then to the result, and TH_MAX_RANK extents for each; a string's first is its length. */
#define TH_STUBS_SYMBOL "thence_stubs_"
typedef void (*ThStub)(void **arguments, const int64_t (*extents)[TH_MAX_RANK]);
/* It also exports a variable of this type, which its XERBLA calls. */
#define TH_XERBLA_SYMBOL "thence_xerbla_"
typedef void (*ThXerbla)(const char *routine, size_t length, int arg);
