/* Turning steps into a program of their own, which the first then calls. */
#pragma once

#include "editing/history.h"
#include "model/document.h"

/* Why the steps cannot become one call, or NULL if they can. */
const char *th_extraction_refusal(GPtrArray *steps);

/* The text of that program, for a file at `path`, beside the first. The routines must have been borrowed. */
char *th_extraction_text(GPtrArray *steps, const char *name, const char *path);

/* Replaces the steps by a node that calls `file` as the routine `name`, and returns that node. */
ThElement *th_edit_extract(ThHistory *history, GPtrArray *steps, const char *name, const char *file);
