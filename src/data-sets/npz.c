/* NumPy's .npz: a zip file of .npy files. */
#include "data-sets/data-sets.h"

#include <zip.h>

#define BUFFER_BYTES ((size_t)1 << 20)

static zip_t *open_archive(const char *path, int flags)
{
    int code;
    zip_error_t error;
    zip_t *archive = zip_open(path, flags, &code);

    if (archive)
        return archive;
    zip_error_init_with_code(&error, code);
    th_give_up("%s", zip_error_strerror(&error));
}

_Noreturn static void lack_variable(zip_t *archive, const char *variable)
{
    GString *names = g_string_new(NULL);

    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, (zip_uint64_t)i, 0);
        if (name && g_str_has_suffix(name, ".npy"))
            th_add_name(names, g_strndup(name, strlen(name) - strlen(".npy")));
    }
    th_lack_variable(variable, names->str);
}

void th_read_npz(const char *path, const char *variable, FILE *npy)
{
    zip_t *archive = open_archive(path, ZIP_RDONLY);
    g_autofree char *name = g_strconcat(variable, ".npy", NULL);
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);

    if (zip_name_locate(archive, name, 0) < 0)
        lack_variable(archive, variable);
    zip_file_t *entry = zip_fopen(archive, name, 0);
    if (!entry)
        th_give_up("%s", zip_strerror(archive));
    for (zip_int64_t got; (got = zip_fread(entry, buffer, BUFFER_BYTES)) != 0;) {
        if (got < 0)
            th_give_up("%s", zip_file_strerror(entry));
        fwrite(buffer, 1, (size_t)got, npy);
    }
    zip_fclose(entry);
    zip_discard(archive);
}

void th_write_npz(const char *path, const char *variable, const char *npy)
{
    zip_t *archive = open_archive(path, th_is_empty_file(path) ? ZIP_TRUNCATE : 0);
    g_autofree char *name = g_strconcat(variable, ".npy", NULL);
    zip_source_t *source = zip_source_file(archive, npy, 0, 0);
    zip_int64_t index =
        source ? zip_file_add(archive, name, source, ZIP_FL_OVERWRITE | ZIP_FL_ENC_UTF_8) : -1;

    if (index < 0 || zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) != 0 ||
        zip_close(archive) != 0)
        th_give_up("%s", zip_strerror(archive));
}
