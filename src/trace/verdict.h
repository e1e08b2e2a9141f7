/* The one sentence that says why a run was not faster. */
#pragma once

#include "trace/analysis.h"

/* Names the bottleneck, from the analysis's figures. */
void th_give_verdict(ThAnalysis *analysis, const ThTrace *trace);
