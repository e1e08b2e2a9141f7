/* A failed call in a directory: a .npy file for each arg that it read, and call.ini for the rest. */
#pragma once

#include "coordinator/run.h"

typedef struct {
    const char *directory;
    const ThPlan *plan;
    char *outcome; /* A line for the run's error, once a call has failed. */
    bool has_made_directory;
} ThCallSaver;

bool th_call_saver_prepare(ThCallSaver *saver, GError **error);
/* For ThRunOptions, with the saver as its data. */
void th_call_saver_save(const ThFailedCall *call, void *data);
void th_call_saver_clear(ThCallSaver *saver);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThCallSaver, th_call_saver_clear)

typedef struct {
    char *directory, *program, *routine, *node;
    GKeyFile *keys;
} ThSavedCall;

ThSavedCall *th_saved_call_load(const char *directory, GError **error);
/* Its operands, as `thence-host replay` takes them. */
bool th_saved_call_encode(const ThSavedCall *call, const ThRoutine *routine, ThWriter *message,
                          GError **error);
void th_saved_call_free(ThSavedCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThSavedCall, th_saved_call_free)
