/* Choosing an array's format by its file's extension. */
#include "arrays/formats.h"

#include <glib/gi18n.h>

const ThArrayFormat *th_array_format_for(const char *path, int rank, GError **error)
{
    static const ThArrayFormat *const formats[] = {&th_npy_format, &th_csv_format};
    const char *extension = strrchr(path, '.');

    for (size_t i = 0; extension && i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(extension, formats[i]->extension) != 0)
            continue;
        if (rank <= formats[i]->max_rank)
            return formats[i];
        th_refuse(error, _("%s: error: a %s file cannot hold an array of rank %d; use .npy"), path,
                  formats[i]->extension, rank);
        return NULL;
    }
    th_refuse(error, _("%s: error: an array's file must end in .npy, .csv, .npz, .nc or .h5"), path);
    return NULL;
}
