/* Making a call that comes with all its arguments in a message. */
#pragma once

#include "host/guard.h"

/* Makes the next one. Its arguments are never freed, so that a routine may keep pointers to them; but if
 * `is_guarded`, it gets passing copies. The result is as from th_call_guarded(). */
ThCause th_make_whole_call(ThReader *message, const ThStub *stubs, bool is_guarded, int64_t *number);
