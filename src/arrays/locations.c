/* Splitting a location, and reading the array that it names. */
#include "arrays/locations.h"

#include <glib/gi18n.h>

#define DATA_SET "\\.(nc4?|cdf|h5|hdf5?|npz)"

ThLocationInFile th_split_location(const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new("(\\.csv|" DATA_SET "):", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end;

    if (g_file_test(text, G_FILE_TEST_EXISTS) || !g_regex_match(regex, text, 0, &match))
        return (ThLocationInFile){g_strdup(text)};
    g_match_info_fetch_pos(match, 0, NULL, &end);
    return (ThLocationInFile){g_strndup(text, (gsize)end - 1), text[end] ? g_strdup(text + end) : NULL};
}

void th_location_in_file_clear(ThLocationInFile *location)
{
    g_clear_pointer(&location->path, g_free);
    g_clear_pointer(&location->part, g_free);
}

bool th_is_data_set(const char *path)
{
    return g_regex_match_simple(DATA_SET "$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

ThArray *th_read_array(const char *text, ThWantedArray wanted, GString *warnings, GError **error)
{
    g_auto(ThLocationInFile) location = th_split_location(text);

    if (th_is_data_set(location.path))
        return th_read_variable(location.path, location.part ? location.part : wanted.name, wanted, error);

    const ThArrayFormat *format = th_array_format_for(location.path, wanted.rank, error);
    if (format == &th_csv_format && (location.part || wanted.takes_missing))
        return th_read_csv_columns(location.path, location.part, wanted.type, wanted.rank,
                                   wanted.takes_missing, warnings, error);
    if (format == &th_npy_format && wanted.may_stay)
        return th_open_npy(location.path, location.path, wanted.type, error);
    return format ? format->read(location.path, wanted.type, wanted.rank, warnings, error) : NULL;
}
