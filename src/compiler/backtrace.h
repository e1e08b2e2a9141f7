/* A worker's backtrace in terms of the sources, from the debugging information of the library that it ran. */
#pragma once

/* `frames` is the text of a TH_REPORT_FAILED. Each line of the result starts with its line end. */
char *th_explain_backtrace(const char *library, const char *frames);
