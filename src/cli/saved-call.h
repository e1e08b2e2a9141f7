/* A failed call in a directory: a .npy file for each array that it read, a directory for each arg's files,
 * and call.ini for the rest. The worker's setups are likewise in setup-1, setup-2 and so on. */
#pragma once

#include "coordinator/run.h"

typedef struct {
    const char *directory;
    const ThPlan *plan;
    const GPtrArray *setups;
    char *outcome; /* A line for the run's error, once a call has failed. */
    bool has_made_directory;
} ThCallSaver;

bool th_call_saver_prepare(ThCallSaver *saver, GError **error);
/* For ThRunOptions, with the saver as its data. */
void th_call_saver_save(const ThPackedCall *call, void *data);
void th_call_saver_clear(ThCallSaver *saver);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThCallSaver, th_call_saver_clear)

typedef struct {
    char *directory, *program, *routine, *node;
    char *declared_in; /* NULL for the program itself. */
    int n_setups;
    GKeyFile *keys;
} ThSavedCall;

ThSavedCall *th_saved_call_load(const char *directory, GError **error);
/* The routine as the program declares it now. */
const ThRoutine *th_saved_call_routine(const ThSavedCall *call, const ThPlan *plan, GError **error);
/* The setups and then the call, as `thence-host replay` takes them. */
bool th_saved_call_encode(const ThSavedCall *call, const ThPlan *plan, ThWriter *message, GError **error);
void th_saved_call_free(ThSavedCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThSavedCall, th_saved_call_free)
