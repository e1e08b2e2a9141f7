/* What is wrong with a document, and where. */
#pragma once

#include "model/element.h"

typedef enum { TH_SEVERITY_ERROR, TH_SEVERITY_WARNING } ThSeverity;

/* An element; or one of its attributes; or, with `end` above 0, those bytes of the attribute's value. */
typedef struct {
    const ThElement *element;
    const char *attribute;
    int start, end;
} ThSite;

typedef struct {
    ThSeverity severity;
    ThSite site;
    int line;
    int other_line; /* That of another element that the message names, or 0. */
    char *message;
    char *suggestion; /* What the marked text was probably meant to be. */
    char *rival;      /* For a race: the id of the other node. */
    char *cause;      /* The errors of another file, which this one stands for, as they are printed. */
} ThDiagnostic;

/* It points into the document, which must outlive it. */
typedef struct {
    char *path;
    GPtrArray *items;
    int n_errors;
} ThDiagnostics;

ThDiagnostics *th_diagnostics_new(const char *path);
void th_diagnostics_free(ThDiagnostics *diagnostics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThDiagnostics, th_diagnostics_free)

ThDiagnostic *th_report(ThDiagnostics *diagnostics, ThSeverity severity, ThSite site, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
#define th_report_error(diagnostics, ...) th_report(diagnostics, TH_SEVERITY_ERROR, __VA_ARGS__)
#define th_report_warning(diagnostics, ...) th_report(diagnostics, TH_SEVERITY_WARNING, __VA_ARGS__)

static inline ThSite th_site(const ThElement *element, const char *attribute)
{
    return (ThSite){element, attribute, 0, 0};
}

/* The candidate that `word` is most likely a slip for, or NULL. The list ends with NULL. */
const char *th_closest_word(const char *word, const char *const *candidates);

/* These give the newest diagnostic a "did you mean", if a candidate is close enough. */
void th_suggest(ThDiagnostics *diagnostics, const char *word, const char *const *candidates);
void th_suggest_key(ThDiagnostics *diagnostics, const char *word, GHashTable *table);

/* All of them in order of lines, as a compiler prints them, with no final newline. */
char *th_diagnostics_to_string(ThDiagnostics *diagnostics);

/* Returns false, and sets the error to that text, if any is an error. */
bool th_diagnostics_propagate(ThDiagnostics *diagnostics, GError **error);
