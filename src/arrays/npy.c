/* NumPy's format, versions 1 to 3: a magic string, a Python dictionary, and the elements. */
#include "arrays/formats.h"

#include "base/value.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES 6
#define HEADER_ALIGNMENT 64
#define LONGEST_HEADER 65536
#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>')

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static const char *const codes[] = {"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"};

typedef struct {
    ThType type;
    bool swap, column_major;
    int64_t characters; /* Of each string, which is in UTF-32 and is padded with NULs. */
    int rank;
    int64_t extents[TH_MAX_RANK];
} Header;

static char *read_dictionary(FILE *file, GError **error)
{
    unsigned char start[MAGIC_BYTES + 2];
    guint32 length = 0;

    if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, MAGIC, MAGIC_BYTES) != 0) {
        th_refuse(error, "%s", ferror(file) ? g_strerror(errno) : _("this is not a .npy file"));
        return NULL;
    }
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3) {
        th_refuse(error, _("version %d of the .npy format is unknown"), version);
        return NULL;
    }

    bool has_length = fread(&length, version == 1 ? 2 : 4, 1, file) == 1;
    length = GUINT32_FROM_LE(length);
    g_autofree char *dictionary = has_length && length <= LONGEST_HEADER ? g_malloc0(length + 1) : NULL;
    if (dictionary && fread(dictionary, 1, length, file) == length)
        return g_steal_pointer(&dictionary);
    th_refuse(error, _("the header is damaged"));
    return NULL;
}

/* Returns what the first group of `value` matches after the key. */
static char *look_up(const char *dictionary, const char *key, const char *value)
{
    g_autofree char *pattern = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, value);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, dictionary, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool parse_type(const char *description, Header *header, GError **error)
{
    const char *code = description ? description + strspn(description, "<>|=") : "";

    header->swap = description && description[0] == (NATIVE_ORDER == '<' ? '>' : '<');
    header->type = TH_STRING;
    if (code[0] == 'U' && g_ascii_string_to_signed(code + 1, 10, 1, G_MAXINT32, &header->characters, NULL))
        return true;
    for (size_t type = 0; type < G_N_ELEMENTS(codes); type++) {
        if (g_str_equal(code, codes[type]) || (type == TH_UINT8 && g_str_equal(code, "b1"))) {
            header->type = (ThType)type;
            return true;
        }
    }
    if (description)
        return th_refuse(error, _("its elements are '%s', which is not a type that Thence has"), description);
    return th_refuse(error, _("its elements are records, not numbers"));
}

static bool parse_shape(const char *shape, Header *header, GError **error)
{
    g_auto(GStrv) extents = g_strsplit(shape, ",", -1);

    for (char **extent = extents; *extent; extent++) {
        /* Python 2 wrote an L after a long integer. */
        if (*g_strstrip(g_strdelimit(*extent, "L", ' ')) == '\0' && !extent[1])
            break;
        if (header->rank == TH_MAX_RANK)
            return th_refuse(error, _("its rank is past the limit of %d"), TH_MAX_RANK);
        if (!g_ascii_string_to_signed(*extent, 10, 0, G_MAXINT64, &header->extents[header->rank++], NULL))
            return th_refuse(error, _("the header is damaged"));
    }
    return true;
}

static bool read_header(FILE *file, Header *header, GError **error)
{
    g_autofree char *dictionary = read_dictionary(file, error);
    if (!dictionary)
        return false;

    g_autofree char *type = look_up(dictionary, "descr", "['\"]([ -&(-~]*?)['\"]");
    g_autofree char *order = look_up(dictionary, "fortran_order", "(True|False)");
    g_autofree char *shape = look_up(dictionary, "shape", "\\(([^()]*)\\)");
    if (!order || !shape)
        return th_refuse(error, _("the header is damaged"));
    header->column_major = g_str_equal(order, "True");
    return parse_type(type, header, error) && parse_shape(shape, header, error);
}

static ThArray *read_elements(FILE *file, const Header *header, GError **error)
{
    int64_t bytes = th_array_bytes(header->type, header->rank, header->extents);
    g_autofree char *shape = th_format_shape(header->rank, header->extents);
    g_autoptr(ThArray) array = NULL;
    struct stat status;

    /* The size is compared first, so that a damaged header cannot ask for all the memory there is. */
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size - ftello(file) == bytes) {
        array = th_array_new(header->type, header->rank, header->extents, header->column_major, error);
        if (!array)
            return NULL;
    }
    if (!array || fread(array->data, 1, (size_t)bytes, file) != (size_t)bytes) {
        th_refuse(error, _("its size is not that of an array of %s with shape %s; is it cut short?"),
                  th_type_names[header->type], shape);
        return NULL;
    }
    if (header->swap)
        th_swap_bytes(header->type, array->data, (size_t)bytes);
    return g_steal_pointer(&array);
}

static ThArray *read_strings(FILE *file, const Header *header, GError **error)
{
    int64_t count = th_array_bytes(TH_UINT8, header->rank, header->extents);
    Header flat = {TH_UINT32, header->swap, .rank = 2, .extents = {count, header->characters}};
    g_autoptr(ThArray) characters = count >= 0 ? read_elements(file, &flat, error) : NULL;
    g_autoptr(ThArray) array =
        characters || count < 0
            ? th_array_new(TH_STRING, header->rank, header->extents, header->column_major, error)
            : NULL;

    for (int64_t i = 0; array && i < count; i++) {
        g_autofree char *text = g_ucs4_to_utf8(th_array_element(characters, i * header->characters),
                                               (glong)header->characters, NULL, NULL, NULL);
        if (!text || !g_utf8_validate(text, -1, NULL)) {
            th_refuse(error, _("one of its strings is not Unicode"));
            return NULL;
        }
        th_copy_element(th_array_element(array, i), &th_intern_string(text)->handle, TH_STRING);
    }
    return g_steal_pointer(&array);
}

static ThArray *read_rest(FILE *file, const Header *header, ThType type, GError **error)
{
    g_autoptr(ThArray) stored =
        (header->type == TH_STRING ? read_strings : read_elements)(file, header, error);

    return !stored || stored->type == type || type == TH_AS_STORED ? g_steal_pointer(&stored)
                                                                   : th_array_convert(stored, type, error);
}

typedef struct {
    ThArrayFile *stored;
    bool swap;
} Conversion;

static void free_conversion(void *conversion)
{
    th_array_file_unref(((Conversion *)conversion)->stored);
    g_free(conversion);
}

static bool read_converted(const ThArrayFile *file, const ThSpan *box, void *to, GError **error)
{
    const Conversion *conversion = file->data;
    ThView view = th_box_view(box, file->rank, file->column_major);
    g_autoptr(ThArray) stored =
        th_array_new(conversion->stored->type, view.rank, view.extents, file->column_major, error);

    if (!stored || !th_array_file_read(conversion->stored, box, stored->data, error))
        return false;
    if (conversion->swap)
        th_swap_bytes(stored->type, stored->data, (size_t)th_view_count(&view) * th_type_size(stored->type));
    g_autoptr(ThArray) array =
        stored->type == file->type ? g_steal_pointer(&stored) : th_array_convert(stored, file->type, error);
    if (array)
        memcpy(to, array->data, (size_t)th_view_count(&view) * th_type_size(file->type));
    else
        g_prefix_error(error, _("%s: error: "), file->name);
    return array != NULL;
}

/* One whose size is wrong is left for the reader to refuse. */
static bool stays_in_file(FILE *file, const Header *header, ThType type)
{
    int64_t bytes = th_array_bytes(header->type, header->rank, header->extents);
    struct stat status;

    return bytes >= TH_LEAST_FILED_BYTES && header->type != TH_STRING &&
           (type == TH_AS_STORED || th_type_is_number(type)) && fstat(fileno(file), &status) == 0 &&
           S_ISREG(status.st_mode) && status.st_size - ftello(file) == bytes;
}

static ThArray *leave_in_file(FILE *file, const char *name, const Header *header, ThType type)
{
    ThSpan whole[TH_MAX_RANK];

    for (int d = 0; d < header->rank; d++)
        whole[d] = (ThSpan){0, header->extents[d]};
    ThArrayFile *stored = th_array_file_new(name, header->type, whole, header->rank, header->column_major);
    th_array_file_own(stored, fcntl(fileno(file), F_DUPFD_CLOEXEC, 0), ftello(file));
    type = type == TH_AS_STORED ? header->type : type;
    if (type == header->type && !header->swap)
        return th_array_new_in_file(stored);

    ThArrayFile *converted = th_array_file_new(name, type, whole, header->rank, header->column_major);
    converted->read = read_converted;
    converted->data = g_memdup2(&(Conversion){stored, header->swap}, sizeof(Conversion));
    converted->free_data = free_conversion;
    return th_array_new_in_file(converted);
}

static ThArray *open_npy(const char *path, const char *name, ThType type, bool may_stay, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "rbe");
    ThArray *array = NULL;
    Header header = {0};

    if (!file)
        th_refuse(error, "%s", g_strerror(errno));
    else if (read_header(file, &header, error))
        array = may_stay && stays_in_file(file, &header, type) ? leave_in_file(file, name, &header, type)
                                                               : read_rest(file, &header, type, error);
    if (!array)
        g_prefix_error(error, _("%s: error: "), name);
    return array;
}

ThArray *th_open_npy(const char *path, const char *name, ThType type, GError **error)
{
    return open_npy(path, name, type, true, error);
}

static ThArray *read_npy(const char *path, ThType type, int rank, GString *warnings, GError **error)
{
    return open_npy(path, path, type, false, error);
}

static gunichar *spell_out(const ThArray *array, int64_t offset, glong *length)
{
    g_autofree char *valid = g_utf8_make_valid(th_interned_at(th_array_element(array, offset))->text, -1);
    return g_utf8_to_ucs4_fast(valid, -1, length);
}

static glong count_characters(const ThArray *array)
{
    glong most = 1;

    for (int64_t i = 0; i < th_view_count(&array->view); i++) {
        glong length;
        g_free(spell_out(array, i, &length));
        most = MAX(most, length);
    }
    return most;
}

static void write_strings(FILE *file, const ThArray *array, glong width)
{
    for (int64_t i = 0; i < th_view_count(&array->view); i++) {
        glong length;
        g_autofree gunichar *characters = spell_out(array, i, &length);
        fwrite(characters, sizeof *characters, (size_t)length, file);
        for (; length < width; length++)
            fwrite(&(gunichar){0}, sizeof *characters, 1, file);
    }
}

/* `width` is that of strings. */
static void write_header(FILE *file, ThType type, const ThView *view, glong width)
{
    g_autofree char *shape = th_format_shape(view->rank, view->extents);
    g_autoptr(GString) header = g_string_new(NULL);
    size_t size = th_type_size(type);
    g_autofree char *code = type >= TH_STRING ? g_strdup_printf("U%ld", width) : g_strdup(codes[type]);

    g_string_printf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': %.*s%s), }",
                    size == 1 ? '|' : NATIVE_ORDER, code, (int)strlen(shape) - 1, shape,
                    view->rank == 1 ? "," : "");
    while ((MAGIC_BYTES + 4 + header->len + 1) % HEADER_ALIGNMENT != 0)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');

    fprintf(file, MAGIC "%c%c%c%c%s", 1, 0, (int)(header->len % 256), (int)(header->len / 256), header->str);
}

void th_write_npy_header(FILE *file, ThType type, const ThView *view)
{
    write_header(file, type, view, 0);
}

static void write_bytes(const void *bytes, size_t count, void *file)
{
    fwrite(bytes, 1, count, file);
}

/* An array whose own file cannot be read leaves an error in the stream too. */
static void write_npy(FILE *file, const ThArray *array)
{
    glong width = array->type == TH_STRING ? count_characters(array) : 0;

    write_header(file, array->type, &array->view, width);
    if (width > 0)
        write_strings(file, array, width);
    else if (!th_array_pour(array, write_bytes, file, NULL))
        fgetc(file);
}

/* The shortest header takes two units. */
static int64_t least_npy_bytes(ThType type, int64_t count)
{
    return INT64_C(2) * HEADER_ALIGNMENT +
           count * (int64_t)(type == TH_STRING ? sizeof(gunichar) : th_type_size(type));
}

const ThArrayFormat th_npy_format = {".npy", TH_MAX_RANK, read_npy, least_npy_bytes, write_npy};
