/* A trace's analysis, on the standard output. */
#pragma once

#include "trace/analysis.h"

void th_print_summary(const ThTrace *trace, const ThAnalysis *analysis);
void th_print_summary_json(const ThTrace *trace, const ThAnalysis *analysis);
