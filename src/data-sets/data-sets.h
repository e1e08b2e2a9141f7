/* What the parts of thence-data-sets share. It does one thing and ends, so any failure ends it. */
#pragma once

#include "arrays/formats.h"
#include "base/value.h"

G_GNUC_PRINTF(1, 2) _Noreturn void th_give_up(const char *format, ...);
/* `names` are those that the file has, separated by commas. */
_Noreturn void th_lack_variable(const char *variable, const char *names);
void th_add_name(GString *names, const char *name);
ThArray *th_must_make_array(ThType type, int rank, const int64_t *extents);
/* The elements of an array of strings. Free the list, but not them. */
const char **th_list_strings(const ThArray *array);
void th_set_string(ThArray *array, int64_t offset, const char *text, size_t most_bytes);
bool th_is_empty_file(const char *path);

/* Missing values become NaN, so they are refused with `wants_integers`. */
ThArray *th_read_netcdf(const char *path, const char *name, bool wants_integers);
void th_write_netcdf(const char *path, const char *variable, const ThArray *array);
/* Gives up unless it is NC_NOERR. */
void th_check_netcdf(int status);
/* NetCDF's number for the type, or 0. */
int th_netcdf_type(ThType type);

ThArray *th_read_hdf5(const char *path, const char *variable);
void th_write_hdf5(const char *path, const char *variable, const ThArray *array);

/* These copy a .npy file out and in. */
void th_read_npz(const char *path, const char *variable, FILE *npy);
void th_write_npz(const char *path, const char *variable, const char *npy);
