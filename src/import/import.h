/* Declaring the routines of existing sources, from what GCC finds in them. This compiles the sources, and
 * runs nothing of them. */
#pragma once

#include "editing/history.h"
#include "model/document.h"

typedef struct {
    /* A <program> with a <source> for each that was not listed, and a <routine> for each that is new. */
    ThElement *additions;
    GString *omissions; /* A line for each routine that cannot be declared, with the reason. */
    int n_routines, n_guesses;
    char *wrapper, *wrapper_name; /* The text of one that was asked for, and a name for its file. */
} ThImport;

typedef struct {
    char **only;         /* The routines to declare, or NULL for all. */
    const char *wrapped; /* One to start a wrapper for, or NULL. */
    bool renews;         /* It declares even those that the program has. */
} ThImportOptions;

/* For adding to `program`, whose sources and options the new ones may need. Its graph need not be sound. */
ThImport *th_import(const ThDocument *program, char **paths, ThImportOptions options, GError **error);
void th_import_free(ThImport *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThImport, th_import_free)

/* Takes the attribute off the list of those that were guessed, since the user has now given it. */
void th_edit_settle_guess(ThHistory *history, ThElement *arg, const char *attribute);
void th_edit_import(ThHistory *history, ThElement *program, const ThImport *import);
/* Gives the routine the args and the result that the import found for it. Where the import could only guess,
 * what was declared stays. Returns false if the import lacks the routine. */
bool th_edit_redeclare(ThHistory *history, ThElement *routine, const ThImport *import);
