/* A host's agent. It takes orders, moves pieces to other agents and reports what the workers have done.
 * It never runs a routine, so it always answers. */
#pragma once

#include "host/agent/core-share.h"
#include "host/agent/piece-table.h"
#include "host/agent/supervisor.h"
#include "link/link.h"

/* The calls that are done, but whose contents have yet to go to the coordinator. */
typedef struct {
    ThJob *first, *last;
    int64_t n_shipped, sent; /* Of the first's contents, and bytes of the next of those. */
} ThShipments;

typedef struct {
    ThLink *link;
    ThJobTable *job_table;
    ThSupervisor *supervisor;
    ThPieceTable pieces;
    int host, n_hosts, slots;
    ThCoreClaim cores;
    int share; /* The slots that it uses, or 0 if that never changes. */
    int64_t next_count;
    int n_halting_steps;        /* All of the program's if the run is under control, and otherwise 0. */
    const char *disk;           /* The directory of the store's file there. */
    int64_t stored[TH_N_TIERS]; /* As last reported. */
    ThWriter reports;
    ThWriter news; /* Reports that must wait for those of the jobs that are done. */
    ThWriter outbox;
    ThHeap transfers[TH_MAX_HOSTS]; /* By target: those that can go on. */
    int n_transfers, last_target;
    int patience; /* In milliseconds, between reports. */
    int64_t next_report;
    bool supervisor_has_news;
    int timeout; /* In milliseconds; 0 if the coordinator does not listen for heartbeats. */
    int64_t next_beat;
    bool has_time_limits;
    const char *contents; /* Their directory. */
    bool shares_contents; /* That is the coordinator's. */
    bool sees_files;      /* It may be ordered to read and write the coordinator's. */
    int port;             /* Of the job table's listener, or 0. */
    ThShipments shipments;
    bool is_withdrawing, is_leaving;
    bool broken;
} ThAgent;

/* Serves the coordinator, which is the link's first peer, until it goes. Returns an exit status. */
int th_agent_main(ThLink *link);
/* The same in two parts, for an agent that starts zeroed and serves one link after another. */
void th_agent_serve(ThAgent *agent, ThLink *link);
int th_agent_finish(ThAgent *agent);

/* Reports that the host cannot go on. Returns false, for convenience. */
bool th_agent_fail(ThAgent *agent, ThCause cause, int64_t number, const char *text);

/* For work that may take long. It sends a heartbeat if one is due. */
void th_agent_show_life(ThAgent *agent);

/* setup.c */
bool th_agent_set_up(ThAgent *agent, ThReader *setup);

/* orders.c */
void th_agent_obey(ThAgent *agent, int peer, ThReader *message);

/* sending.c. The first sends one message, if there is anything to send. */
void th_agent_send_some(ThAgent *agent);
/* More of the piece has arrived. */
void th_agent_resume_relays(ThAgent *agent, ThHostPiece *piece);

bool th_agent_has_more_to_send(const ThAgent *agent);

/* shipping.c. The first takes over a job that is done if it has contents to send, and says so. The second
 * writes a chunk's worth of them to the reports, and returns any jobs that are then through. */
bool th_agent_ship(ThAgent *agent, ThJob *job);
ThJob *th_agent_ship_some(ThAgent *agent);
void th_report_results(ThWriter *reports, const ThJob *job);

/* receiving.c */
bool th_agent_receive_chunk(ThAgent *agent, ThReader *message);
bool th_agent_read_chunk(ThAgent *agent, ThReader *message);
/* Needs the job table's lock. Finds or makes the piece that another host is to fill. */
ThHostPiece *th_agent_expect(ThAgent *agent, int64_t id, int64_t bytes);
