/* The page on which a run is watched: one of a project's program, or one that a trace file tells of. */
#pragma once

#include "run/child.h"
#include "run/panes.h"
#include "run/player.h"

#define TH_TYPE_RUN_PAGE (th_run_page_get_type())
G_DECLARE_FINAL_TYPE(ThRunPage, th_run_page, TH, RUN_PAGE, AdwBin)

/* The signal "state-changed" says that a run has started or ended. */
struct _ThRunPage {
    AdwBin parent;
    ThWatch *watch;
    ThPlayer *player;
    ThPanes *panes;
    const char *offered_view;         /* The last that the page itself brought forward. */
    bool is_outdated, shows_outdated; /* The program has changed since the latest run. */
    guint n_probes;                   /* The watch's, when it last changed. */

    ThFollower *file; /* On the page of a trace file, which has none of the next six. */
    ThProject *project;
    ThChild *child, *earlier_child; /* The earlier one stays in view until the latest has a trace. */
    ThChild *successful_child;      /* The last to succeed, while those after it have not. */
    GSimpleAction *where;
    GtkWidget *inputs;

    /* What has been acted on, of the latest run. */
    bool has_seen_exit, has_seen_end;
    guint n_halts_seen, n_probes_seen;
    gsize n_bytes_heard;
    bool runs_again;

    /* Kept while the run stands as it is, since working them out takes parsing the program. */
    char *failure, *compared_text;
    bool is_outdated_by_text;

    GtkStack *body, *pause_or_continue, *run_or_stop;
    GtkBox *setup, *bottom_bar, *controls, *watching;
    GtkWidget *save, *banner, *go_to_error, *hosts_banner;
    GtkDropDown *schedule, *colouring;
    GtkButton *step;
    GtkInscription *status;
    GtkLabel *banner_text, *hosts_text, *trouble_title, *trouble_text;
};

GtkWidget *th_run_page_new(ThProject *project);
GtkWidget *th_run_page_new_for_trace(const char *path);

/* The project must have been saved. If an input needs a value, this asks for it instead. */
void th_run_page_start(ThRunPage *self, bool paused);
void th_run_page_stop(ThRunPage *self);
/* These two do nothing unless a run is going. */
void th_run_page_pause_or_continue(ThRunPage *self);
void th_run_page_step(ThRunPage *self);
bool th_run_page_is_running(const ThRunPage *self);
bool th_run_page_can_pause(const ThRunPage *self);
/* Returns whether an earlier window has left a run of the program going, which the page then shows. */
bool th_run_page_find_left_run(ThRunPage *self);

/* In large type, unless the scale is 1. The rest is for the window to do. */
void th_run_page_set_text_scale(ThRunPage *self, double scale);
/* `where` is as in ThChildOptions. The probes and the views to have in front are separated by spaces. */
void th_run_page_prepare(ThRunPage *self, const char *where, const char *probes, const char *views);

/* run-state.c */
/* That of the latest run, or NULL. */
ThFollower *th_run_page_follower(const ThRunPage *self);
/* The latest run's trace, once it is in view. */
const ThTrace *th_run_page_trace(const ThRunPage *self);
/* The last run that succeeded, or NULL. */
const ThFollower *th_run_page_last_success(const ThRunPage *self);
bool th_run_page_is_paused(const ThRunPage *self);
/* Makes the page's own widgets say how the run stands. */
void th_run_page_show_state(ThRunPage *self);
/* When the run has changed. */
void th_run_page_forget_state(ThRunPage *self);
