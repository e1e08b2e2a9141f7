/* What a host is told of a program's routines, and how strings, files and objects go to a call and back.
 *
 * The table of routines is a message of its own:
 *   (<place in a script's directory>, file)… for the attachments,
 *   (<path>, file)… for what Python routines may read, (<path of a Python source>)…, <runner.py>, routine…
 * A routine is: language, is plain, is local, returns, time limit in nanoseconds or 0, <name>, <module>,
 * <symbol>, <script>, <path of its program>, arg…, where any result is the last arg.
 * An arg is: <name>, type, intent, rank, is logical, length, <suffix>.
 *
 * A string is a blob with its NUL. A file is its kind; then, unless that is TH_FILE_NONE, its <name>; and
 * then, for a directory, file…, and otherwise the id and the bytes of its contents. An object is the file
 * that holds its pickle, and has an empty name.
 *
 * A call *returns* the operands that it writes but does not leave in its host's store: those that are not
 * numbers, those that it gives their size, and all of a script's. Its results are a message with, for each:
 * the file that a script has written numbers in; or else extent…, and then each value, or <the numbers>. */
#pragma once

#include "protocol/contents.h"

/* C++ is only for sources: its routines are declared as C's. */
typedef enum {
    TH_LANGUAGE_C,
    TH_LANGUAGE_FORTRAN,
    TH_LANGUAGE_CXX,
    TH_LANGUAGE_PYTHON,
    TH_LANGUAGE_SHELL,
    TH_N_LANGUAGES,
} ThLanguage;
#define TH_N_COMPILED_LANGUAGES 3

typedef enum { TH_INTENT_IN, TH_INTENT_OUT, TH_INTENT_INOUT } ThIntent;

typedef enum {
    TH_FILE_NONE,
    TH_FILE_REGULAR,
    TH_FILE_EXECUTABLE,
    TH_FILE_DIRECTORY,
    TH_N_FILE_KINDS
} ThFileKind;

/* In place of an extent that the call is to give. */
#define TH_OPEN_EXTENT (-1)

/* Of directories within a directory. It also ends a loop of symbolic links. */
#define TH_MAX_DIRECTORY_DEPTH 32

/* Whether the name stays within its directory. */
static inline bool th_is_file_name(const char *name)
{
    return name[0] != '\0' && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           strlen(name) <= NAME_MAX;
}
