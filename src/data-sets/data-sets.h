/* What the parts of thence-data-sets share. It does one thing and ends, so any failure ends it. */
#pragma once

#include "arrays/formats.h"
#include "base/value.h"

G_GNUC_PRINTF(1, 2) _Noreturn void th_give_up(const char *format, ...);
/* `names` are those that the file has, separated by commas. */
_Noreturn void th_lack_variable(const char *variable, const char *names);
void th_add_name(GString *names, const char *name);
/* Chunks of a compressed variable that stay unpacked, since a call's section may be a small part of many. */
#define TH_CHUNK_CACHE_BYTES ((size_t)64 << 20)
#define TH_CHUNK_CACHE_SLOTS 100003

ThArray *th_must_make_array(ThType type, int rank, const ThSpan *box);
void th_set_string(ThArray *array, int64_t offset, const char *text, size_t most_bytes);
bool th_is_empty_file(const char *path);

/* A variable that is being read. */
typedef struct ThSourceVariable ThSourceVariable;
struct ThSourceVariable {
    ThType type; /* As it is stored. */
    int rank;
    ThSpan whole[TH_MAX_RANK];
    /* Strings are read only whole. */
    ThArray *(*read)(const ThSourceVariable *variable, const ThSpan *box);
};

/* Gives it its rank and its extents. */
void th_set_extents(ThSourceVariable *variable, int rank, const uint64_t *extents);
/* Calls the function for each slab of the array, with its elements. Strings come whole, as a list. */
void th_for_each_slab(const ThArray *array,
                      void (*write)(const ThSpan *slab, const void *elements, void *data), void *data);

/* Missing values become NaN, so they are refused with `wants_integers`. */
const ThSourceVariable *th_open_netcdf(const char *path, const char *name, bool wants_integers);
void th_write_netcdf(const char *path, const char *variable, const ThArray *array);
/* Gives up unless it is NC_NOERR. */
void th_check_netcdf(int status);
typedef struct {
    size_t starts[TH_MAX_RANK], counts[TH_MAX_RANK];
} ThNetcdfBox;

ThNetcdfBox th_netcdf_box(const ThSpan *box, int rank);
/* NetCDF's number for the type, or 0. */
int th_netcdf_type(ThType type);

const ThSourceVariable *th_open_hdf5(const char *path, const char *variable);
void th_write_hdf5(const char *path, const char *variable, const ThArray *array);

/* These copy a .npy file out and in. */
void th_read_npz(const char *path, const char *variable, FILE *npy);
void th_write_npz(const char *path, const char *variable, const char *npy);
