/* Saving the inputs of a call that has failed, for `thence replay`. */
#pragma once

#include "coordinator/recovery/piece-saver.h"

/* Fetches them, and passes them to the options' save_call(). */
void th_save_failed_call(ThPieceSaver *saver, const ThTask *task);
