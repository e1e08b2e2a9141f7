/* What `thence pool check --json` has said of each host. A verdict holds for the host as it was then: it goes
 * when the host is edited, and comes back on Undo. */
#pragma once

#include "project/project.h"

#include <json-glib/json-glib.h>

/* A project's verdicts are kept under this. */
char *th_verdict_key(const ThElement *host);
/* NULL if there is none. */
JsonObject *th_verdict_on(ThProject *project, const ThElement *host);

/* The worst finding's message, or else the host's architecture and cores. */
char *th_verdict_summary(JsonObject *verdict);
GtkWidget *th_verdict_icon_new(JsonObject *verdict);

/* A panel with the whole verdict on the chosen host. */
GtkWidget *th_verdict_view_new(ThProject *project);
