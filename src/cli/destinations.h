/* Where a run's outputs go: as --out and --table say, and for files otherwise under PROGRAM-results. */
#pragma once

#include "arrays/locations.h"
#include "arrays/output-file.h"
#include "files/file-outputs.h"
#include "plan/plan.h"

typedef struct {
    ThOutputFile *file; /* For numbers and strings. Variables of one data set share theirs. */
    char *variable;     /* In a data set. */
    ThFileOutput *files;
    ThArray *paths; /* Of those, once they are drafted. */
    bool is_in_table;
} ThDestination;

typedef struct {
    ThOutputFile *file;
    char **headings; /* The names of args. */
} ThTable;

typedef struct {
    const ThPlan *plan;
    char *results; /* The directory for files that are given no place. */
    ThDestination *by_arg;
    ThArrayFile **streams; /* By arg: where a large output is written during the run, or NULL. */
    GArray *tables;
    GPtrArray *files; /* Each ThOutputFile, once. */
} ThDestinations;

/* `results` may be NULL. */
ThDestinations th_destinations_new(const ThPlan *plan, const char *results);
void th_destinations_clear(ThDestinations *destinations);

bool th_destinations_add(ThDestinations *destinations, const ThDeclaration *arg, const char *location,
                         GError **error);
/* "FILE=NAME,NAME" */
bool th_destinations_add_table(ThDestinations *destinations, const char *text, GError **error);
bool th_destinations_use(const ThDestinations *destinations, const char *path);

/* `values` go by arg, and are row-major. Before the run, the first takes only their views, where a column
 * that the run will size has TH_OPEN_EXTENT. */
bool th_destinations_check_tables(const ThDestinations *destinations, const ThArray *const *values,
                                  GError **error);
bool th_destinations_draft(ThDestinations *destinations, const ThArray *const *values, GError **error);
bool th_destinations_commit(ThDestinations *destinations, GError **error);
void th_destinations_drop_drafts(ThDestinations *destinations);

/* Refuses a name that no arg has. */
const ThDeclaration *th_find_arg(const ThPlan *plan, const char *option, const char *name, GError **error);
