/* Bars of coloured parts, and the one that shows where the slots' time went. */
#pragma once

#include "views/parts.h"

typedef struct {
    double share; /* Of the widget's width. */
    GdkRGBA color;
} ThBarPart;

GtkWidget *th_bar_new(int height);
void th_bar_set(GtkWidget *bar, const ThBarPart *parts, int n_parts);
/* A small square, to stand before what the colour means. */
GtkWidget *th_swatch_new(GdkRGBA color);

typedef enum { TH_USE_WORK, TH_USE_TRANSFERS, TH_USE_WAITING, TH_USE_OVERHEAD, TH_N_USES } ThUse;

/* Its swatch and its name, with a tooltip that explains it. */
GtkWidget *th_use_key_new(ThUse use);
double th_use_share(const ThAnalysis *analysis, ThUse use);
void th_bar_set_uses(GtkWidget *bar, const ThAnalysis *analysis);
