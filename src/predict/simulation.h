/* The state of one prediction, as its parts share it:
 *
 *   predict.c  keeps the coordinator's time, and carries its messages
 *   agents.c   obeys orders as a host would, with calls that only take time
 *   sending.c  moves pieces between hosts, over network.c */
#pragma once

#include "coordinator/tracing/records.h"
#include "predict/predict.h"

/* A run starts at this time, since 0 stands for one that has not. */
#define TH_EPOCH 1

typedef struct ThSimulation ThSimulation;

typedef struct {
    ThSimulation *simulation;
    int host;
    ThAdmission *admissions[TH_LANE_AGENT]; /* The local worker is as one more slot. */
    int n_ready, n_open, n_done;            /* Jobs. Those done are yet to be reported. */
    ThWriter reports;
    bool is_dozing;

    GQueue targets; /* The hosts that it has something to send to, in turn. */
    GHashTable *by_target;
    bool is_sending;
} ThModelledHost;

/* A piece that is yet to be made, or to arrive, on its host. Any other is simply there. */
typedef struct {
    int64_t id, bytes, received;
    GSList *jobs, *transfers;
} ThAwaited;

struct ThSimulation {
    const ThRecording *recording;
    const ThScenario *scenario;
    const ThScenarioPool *pool;
    ThCosts *costs;
    ThNeeds *needs; /* By routine, as they are granted here. */
    ThTraceWriter *writer;
    ThEventQueue event_queue;
    ThNetwork *network;
    ThModelledHost *hosts;
    GHashTable *awaited;   /* By id. */
    GHashTable *unstarted; /* Transfers that may still get more destinations. */

    ThLink link;
    ThScriptedRun *scripted_run;
    int64_t clock; /* The coordinator's, which runs ahead of the event queue's while it is busy. */
    int64_t finish;
    GQueue inbox;
    bool has_turn;
    int64_t placement_time;
};

/* predict.c. Sends the host's reports to the coordinator. */
void th_simulation_report(ThModelledHost *host);
ThNeeds th_simulation_needs(const ThSimulation *self, int script_task);
double th_simulation_seconds(const ThSimulation *self, int script_task, int host);

/* agents.c */
void th_modelled_host_init(ThSimulation *simulation, int host);
void th_modelled_host_clear(ThModelledHost *host);
void th_modelled_host_obey(ThModelledHost *host, ThReader *orders);
void th_modelled_host_receive(ThModelledHost *host, int64_t piece, int64_t bytes);

/* sending.c */
GHashTable *th_transfer_set_new(void);
void th_sending_order(ThModelledHost *host, int64_t piece, int64_t priority, ThReader *recipe);
/* More of the piece is there. */
void th_sending_resume(ThModelledHost *host, ThAwaited *piece);
void th_sending_start(ThModelledHost *host);
void th_sending_record(const ThSimulation *simulation, int64_t tag, int64_t departure, int via);
