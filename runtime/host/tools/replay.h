/* Making one saved call, for a debugger to watch. */
#pragma once

/* The file has a message: <library>, <Python's interpreter>, <directory of contents>, <table of routines>,
 * and then packed calls, of which all but the last are setups. */
int th_replay_main(const char *path);
