/* A host's agent. It takes orders, moves pieces to other agents and reports what the workers have done.
 * It never runs a routine, so it always answers. */
#pragma once

#include "host/cores.h"
#include "host/crew.h"
#include "host/piece-table.h"
#include "protocol/link.h"

/* A piece on its way out, a chunk at a time. */
typedef struct {
    ThJob *job;
    int host;
    int64_t id;
    ThType type;
    int64_t offset;
    ThView view;
    int64_t sent;
    ThReceipt receipt;
} ThTransfer;

typedef struct {
    ThLink *link;
    ThBoard *board;
    ThCrew *crew;
    ThPieceTable pieces;
    int host, n_hosts, slots;
    ThCoreClaim cores;
    int share; /* The slots that it uses, or 0 if that never changes. */
    int64_t next_count;
    int n_halting_steps; /* All of the program's if the run is under control, and otherwise 0. */
    int64_t memory;      /* As last reported. */
    ThWriter reports;
    ThWriter news; /* Reports that must wait for those of the jobs that are done. */
    ThWriter outbox;
    ThTransfer transfer;
    bool broken;
} ThAgent;

/* Serves the coordinator, which is the link's first peer, until it goes. Returns an exit status. */
int th_agent_main(ThLink *link);

/* Reports that the host cannot go on. Returns false, for convenience. */
bool th_agent_fail(ThAgent *agent, ThCause cause, int64_t number, const char *text);

/* orders.c */
void th_agent_obey(ThAgent *agent, int peer, ThReader *message);

/* transfers.c. The first returns whether it had anything to send. */
bool th_agent_send_chunk(ThAgent *agent);
bool th_agent_receive_chunk(ThAgent *agent, ThReader *message);
/* Needs the board's lock. Finds or makes the piece that another host is to fill. */
ThHostPiece *th_agent_expect(ThAgent *agent, int64_t id, int64_t bytes);
