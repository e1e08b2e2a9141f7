/* Where an array is: a file and, after a colon, the columns of a table or the variable of a data set. A data
 * set is a NetCDF, HDF5 or .npz file. */
#pragma once

#include "arrays/formats.h"

typedef struct {
    char *path;
    char *part; /* NULL if it names none. */
} ThLocationInFile;

/* It is split only at a colon that follows the extension of a table or a data set, and never if it exists as
 * it is written. */
ThLocationInFile th_split_location(const char *text);
void th_location_in_file_clear(ThLocationInFile *location);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThLocationInFile, th_location_in_file_clear)

bool th_is_data_set(const char *path);

typedef struct {
    const char *name; /* The variable of a data set, unless the location names one. */
    ThType type;
    int rank;
    bool takes_missing;
    bool may_stay; /* In its file, if it is large. */
} ThWantedArray;

/* As a format's `read`. */
ThArray *th_read_array(const char *text, ThWantedArray wanted, GString *warnings, GError **error);

/* data-sets.c. `path` gives the format, and is for messages. The second adds or replaces one variable in the
 * draft, which may be empty; an array that is in a file must be all of a .npy file. */
ThArray *th_read_variable(const char *path, const char *variable, ThWantedArray wanted, GError **error);
bool th_write_variable(const char *path, const char *draft, const char *variable, const ThArray *array,
                       GError **error);
