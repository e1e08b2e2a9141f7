/* Numbers as a script gets them: as text, or in a .csv or a .npy file. */
#pragma once

#include "host/routines/call.h"

#define TH_NUMBER_TEXT_BYTES 64

/* In few digits, and so that it reads back exactly. */
void th_format_number(char text[TH_NUMBER_TEXT_BYTES], ThType type, const void *element);
/* The format goes by the path's extension. */
void th_write_numbers(ThCall *call, const ThArgument *argument, const char *path);
