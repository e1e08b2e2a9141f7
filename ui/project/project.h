/* An open program with all that belongs to it: its sources, its pool, its history, and what is selected.
 *
 * Views read its fields. They edit through `history`, and then call th_project_commit(). Its signals:
 *   "changed"            the program or the pool has, and has been checked again
 *   "selection-changed"
 *   "state-changed"      anything has: also its name, its remarks, or whether it is modified
 *   "outlooks-changed"
 *   "notice" (text)       something to tell the user in passing */
#pragma once

#include "editing/history.h"
#include "model/diagnostics.h"
#include "model/document-cache.h"
#include "pool/pool.h"
#include "project/source-buffer.h"
#include "project/work-dir.h"
#include "reuse/rerun.h"

/* What a compiler or a run has said of a line. */
typedef struct {
    char *path;
    int line;
    bool is_error;
    char *message;
    int column;  /* From 1, or 0. */
    char *offer; /* The lines of a warning that offer static args, or NULL. */
} ThRemark;

/* One of the files of pool/measurements.h. */
typedef struct {
    GKeyFile *file; /* NULL until it is wanted. */
    guint edition;  /* Counts its changes. */
} ThMeasured;

#define TH_SOURCE_SUFFIXES "c cc cpp cxx f for ftn fpp f90 f95 f03 f08 py"

#define TH_TYPE_PROJECT (th_project_get_type())
G_DECLARE_FINAL_TYPE(ThProject, th_project, TH, PROJECT, GObject)

struct _ThProject {
    GObject parent;
    ThDocument *program, *pool;
    ThHistory *history;
    ThDiagnostics *diagnostics;
    GPtrArray *selection; /* In the order of choosing. */
    GHashTable *selected;
    GHashTable *sources; /* From an absolute path to a ThSourceBuffer, for those that have been opened. */
    GHashTable *inputs;  /* From an arg to the text for its next run. */
    GPtrArray *remarks;  /* Of ThRemark, from the last run. Those on the program go when it changes. */

    bool reuses_results;
    GHashTable *outlooks; /* From a node's id to its ThOutlook, for those that the next run may not reuse. */

    ThElement *chosen_host; /* It may have been taken out of the pool. */
    GHashTable *verdicts;   /* See pool/verdict.h. */
    ThMeasured map, timings;

    ThWorkDir *work_dir;
    bool is_draft; /* Its files are on the work directory. */
    bool draft_has_work;
    char *program_text, *saved_program_text, *pool_text, *saved_pool_text;
    GError *pool_error; /* Why the file with the program's name is not its pool. */
    ThWatchedFile *program_file, *pool_file;
    GHashTable *lenders; /* From the path of each program that it uses or calls to a monitor of that. */
    guint recovery_timeout;

    /* See project-definitions.c. */
    GHashTable *definitions;
    guint definitions_timeout;
};

ThElement *th_project_graph(ThProject *self);
/* See th_history_commit(). */
void th_project_commit(ThProject *self, guint gesture);
void th_project_undo(ThProject *self);
void th_project_redo(ThProject *self);
void th_project_refresh(ThProject *self);
void th_project_state_changed(ThProject *self);
void th_project_notice(ThProject *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* NULL selects nothing. */
void th_project_select(ThProject *self, ThElement *element);
void th_project_select_all(ThProject *self, GPtrArray *elements);
void th_project_toggle(ThProject *self, ThElement *element);
/* NULL unless exactly one thing is selected. */
ThElement *th_project_sole_selection(ThProject *self);

bool th_project_is_modified(ThProject *self);
/* NULL for a draft. */
const char *th_project_saved_path(ThProject *self);

/* project-files.c. With `as_draft`, it opens a copy; with no path, an empty program. */
ThProject *th_project_open(const char *path, bool as_draft, GError **error);
/* Takes over the work directory, but only if it succeeds. */
ThProject *th_project_open_on(ThWorkDir *work_dir, const char *path, bool is_draft, GError **error);
bool th_project_open_pool(ThProject *self, const char *path, GError **error);
/* Writes all that has changed. A draft stays one. */
bool th_project_save(ThProject *self, GError **error);
bool th_project_save_as(ThProject *self, const char *path, GError **error);
bool th_project_save_pool(ThProject *self, GError **error);
/* It may be as wrong as it likes, so long as it is of a kind and a version that we can write back. */
ThDocument *th_load_for_editing(const char *path, ThTag kind, GError **error);
bool th_write_text(const char *path, const char *text, GError **error);
/* A path like this one at which there is no file yet. */
char *th_unused_path(const char *path);

/* project-watch.c. Follows the files at the paths that the program and the pool now have. */
void th_project_watch(ThProject *self);
/* Takes up any change to the program's or the pool's file, unless that makes a conflict. */
void th_project_look_at_disk(ThProject *self, ThWatchedFile *file);
/* The other version becomes a step in the history, so that neither is lost. */
void th_project_adopt(ThProject *self, ThWatchedFile *file, ThDocument *other);
/* Any of its files that has a conflict, or NULL. */
ThWatchedFile *th_project_conflict(ThProject *self);
void th_project_keep_own(ThProject *self, ThWatchedFile *file);
bool th_project_reload(ThProject *self, ThWatchedFile *file, GError **error);
/* Borrows routines, and will refresh the project when a file that lends them changes. */
void th_project_borrow(ThProject *self, ThDocumentCache *cache);

/* project-moving.c. Changes the paths in a program so that they hold from `new_path`. The files that it
 * needs from within `home` are copied beside that, where they overwrite nothing. Others stay where they are.
 */
bool th_edit_relocate(ThHistory *history, const ThDocument *program, const char *new_path, const char *home,
                      GError **error);

/* project-launch.c. For both, the project may be NULL. */
char *th_project_run_directory(const ThProject *self);
/* Starts `thence` there, in a session of its own. It ends when the pipe that `lifeline` reads closes, unless
 * O_ASYNC has been cleared on that by then. */
GSubprocess *th_project_launch_on_lifeline(ThProject *self, GSubprocessLauncher *launcher,
                                           GStrvBuilder *arguments, int lifeline, GError **error);
/* Starts `thence` there. It ends with the editor. */
GSubprocess *th_project_launch(ThProject *self, GSubprocessLauncher *launcher, GStrvBuilder *arguments,
                               GError **error);

/* project-pool.c */
GPtrArray *th_project_hosts(ThProject *self);
/* Only as much of a <host> as its measurements are kept under, so it may have faults. */
ThPoolHost *th_host_identity(const ThElement *element);
/* Why a run would refuse the attribute or, given NULL, any of them. NULL if it would not. */
char *th_host_fault(const ThElement *host, const char *attribute);
/* A line for each host that `thence` has said it leaves out or uses only in part; or NULL. */
char *th_project_host_warnings(ThProject *self, const char *messages);
void th_project_load_measurements(ThProject *self);

/* project-sources.c */
/* Those that patterns match are among them. */
char **th_project_source_paths(const ThProject *self);
char *th_project_source_path(ThProject *self, const ThElement *source);
ThSourceBuffer *th_project_source(ThProject *self, const char *path, GError **error);
/* For when the remarks have changed. */
void th_project_underline_remarks(ThProject *self);
/* These do not commit. */
ThElement *th_project_add_source(ThProject *self, const char *path);
ThElement *th_project_create_source(ThProject *self, const char *suffix, GError **error);
/* Each returns NULL if it cannot, and else sets `line`. */
ThSourceBuffer *th_project_find_routine(ThProject *self, const ThElement *routine, int *line);
ThSourceBuffer *th_project_write_routine(ThProject *self, const ThElement *routine, int *line,
                                         GError **error);

/* project-definitions.c. Whether it is a routine that nothing the program is built from can define. */
bool th_project_lacks_definition(ThProject *self, const ThElement *routine);
void th_project_report_undefined(ThProject *self);
void th_project_on_source_edited(ThProject *self);

/* recovery.c */
void th_project_schedule_recovery(ThProject *self);
/* The projects that had unsaved work when an editor crashed. */
GPtrArray *th_projects_recover(void);
