/* Reading static data from DWARF, and finding them by name. */
#include "compiler/dwarf-reader.h"

#include "effects/effects.h"

#include <dwarf.h>
#include <glib/gi18n.h>

#define BLANK_COMMON "__BLNK__"

static void free_static(void *variable)
{
    th_defined_type_clear(&((ThStatic *)variable)->type);
    g_free(variable);
}

void th_allocation_free(void *data)
{
    ThAllocation *allocation = data;

    for (int d = 0; d < TH_MAX_RANK; d++)
        g_free(allocation->lower[d]);
    g_free(allocation->module);
    g_free(allocation->name);
    g_free(allocation->procedure);
    g_free(allocation);
}

ThStatics *th_statics_new(void)
{
    ThStatics *statics = g_new0(ThStatics, 1);

    statics->variables = g_ptr_array_new_with_free_func(free_static);
    statics->allocations = g_ptr_array_new_with_free_func(th_allocation_free);
    statics->by_memory = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return statics;
}

void th_statics_free(ThStatics *statics)
{
    g_hash_table_unref(statics->by_memory);
    g_ptr_array_unref(statics->variables);
    g_ptr_array_unref(statics->allocations);
    g_free(statics);
}

static const char *link_name_of(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));

    return name ? name : dwarf_diename(entry);
}

/* A variable goes by its name if that is global, and otherwise by its address. A common symbol has no address
 * yet, so those of its members are offsets. */
static bool find_symbol(const ThDwarfReader *reader, const char *name, Dwarf_Addr address, ThStatic *variable,
                        bool *has_bytes)
{
    for (int i = dwfl_module_getsymtab(reader->object); i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section;
        const char *found = dwfl_module_getsym_info(reader->object, i, &symbol, &start, &section, NULL, NULL);
        bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        if (!found || section == SHN_UNDEF ||
            (is_local ? GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || start != address + reader->bias
                      : !name || !g_str_equal(found, name)))
            continue;
        g_autofree char *qualified = g_strdup_printf("%s@%d", found, reader->statics->source_number);
        variable->symbol = g_intern_string(found);
        variable->memory = g_intern_string(is_local ? qualified : found);
        variable->is_local = is_local;
        *has_bytes = section != SHN_COMMON && !variable->is_thread_local;
        variable->offset = !variable->is_common    ? 0
                           : section == SHN_COMMON ? (int64_t)address
                                                   : (int64_t)(address + reader->bias - start);
        return true;
    }
    return false;
}

/* The object is read as this machine would, which is right for an import. A build asks only whether it is
 * NULL. */
static const char *read_first_value(const ThDwarfReader *reader, Dwarf_Addr address, const ThStatic *variable)
{
    Dwarf_Addr offset = address + reader->bias, bias;
    Elf_Scn *section = dwfl_module_address_section(reader->object, &offset, &bias);
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    size_t size = (size_t)th_static_bytes(variable), n_zeros = 0;
    const ThDefinedType *type = &variable->type;

    if (!data || !data->d_buf || offset + size > data->d_size || type->is_pointer || type->is_allocatable)
        return NULL;
    const char *bytes = (const char *)data->d_buf + offset;
    while (n_zeros < size && bytes[n_zeros] == 0)
        n_zeros++;
    if (n_zeros == size)
        return NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    for (ThType number = 0; number <= TH_FLOAT64 && type->inner_rank == 0 && text->len == 0; number++) {
        if (th_has_type(type->base, type->size, number) && th_type_is_unsigned(number) == type->is_unsigned)
            th_append_value(text, th_value_load(number, bytes));
    }
    return g_intern_string(text->str);
}

static void read_variable(const ThDwarfReader *reader, Dwarf_Die *entry, Dwarf_Die *block)
{
    const char *file = dwarf_decl_file(entry), *name = dwarf_diename(entry);
    const char *unit = reader->procedure ? reader->procedure : reader->module;
    const char *scope = !block                                            ? unit
                        : g_str_equal(dwarf_diename(block), BLANK_COMMON) ? ""
                                                                          : dwarf_diename(block);
    g_autofree char *base_name = g_path_get_basename(file ? file : reader->source->name);
    Dwarf_Attribute attribute;
    Dwarf_Op *location;
    Dwarf_Addr address = 0;
    size_t count;

    if (!name || dwarf_hasattr(entry, DW_AT_artificial) ||
        dwarf_getlocation(dwarf_attr(entry, DW_AT_location, &attribute), &location, &count) != 0 ||
        count == 0)
        return;
    ThStatic variable = {g_intern_string(scope),
                         g_intern_string(name),
                         g_intern_string(unit),
                         .file = g_intern_string(base_name),
                         .is_fortran = reader->source->language == TH_LANGUAGE_FORTRAN,
                         .is_common = block != NULL,
                         .is_thread_local = location[count - 1].atom == DW_OP_form_tls_address ||
                                            location[count - 1].atom == DW_OP_GNU_push_tls_address,
                         .object = g_intern_string(reader->statics->object)};
    if (location->atom == DW_OP_addr)
        address =
            location->number + (count > 1 && location[1].atom == DW_OP_plus_uconst ? location[1].number : 0);
    else if (!variable.is_thread_local && (dwarf_getlocation_attr(&attribute, location, &attribute) != 0 ||
                                           dwarf_formaddr(&attribute, &address) != 0))
        return;
    bool is_global = block || dwarf_hasattr_integrate(entry, DW_AT_external), has_bytes = false;
    if (!find_symbol(reader, is_global ? link_name_of(block ? block : entry) : NULL, address, &variable,
                     &has_bytes))
        return;

    dwarf_decl_line(entry, &variable.line);
    variable.type = th_read_type(entry, variable.is_fortran, false);
    if (has_bytes)
        variable.first_value = read_first_value(reader, address, &variable);
    GHashTable *by_memory = reader->statics->by_memory;
    if (!g_hash_table_contains(by_memory, variable.memory))
        g_hash_table_insert(by_memory, (char *)variable.memory, g_ptr_array_new());
    ThStatic *kept = g_memdup2(&variable, sizeof variable);
    g_ptr_array_add(reader->statics->variables, kept);
    g_ptr_array_add(g_hash_table_lookup(by_memory, variable.memory), kept);
}

void th_read_static(const ThDwarfReader *reader, Dwarf_Die *entry)
{
    Dwarf_Die member;

    if (dwarf_tag(entry) != DW_TAG_common_block) {
        read_variable(reader, entry, NULL);
        return;
    }
    for (int end = dwarf_child(entry, &member); !end && dwarf_diename(entry);
         end = dwarf_siblingof(&member, &member))
        read_variable(reader, &member, entry);
}

int64_t th_static_bytes(const ThStatic *variable)
{
    int64_t bytes = (int64_t)variable->type.size;

    for (int d = 0; d < variable->type.inner_rank; d++)
        bytes *= MAX(variable->type.extents[d], 0);
    return bytes;
}

const char *th_static_fault(const ThStatic *variable)
{
    const ThDefinedType *type = &variable->type;

    if (variable->is_thread_local)
        return _("each thread has its own");
    if (variable->is_fortran && type->is_pointer)
        return _("it is a pointer, or an allocatable scalar");
    if (!type->fields ||
        (type->base != TH_BASE_STRUCTURE && !th_field_type_name(th_field_at(type, 0), variable->is_fortran)))
        return _("it has a type that Thence does not have");
    /* The other members of one that is always there can be left alone. */
    return type->is_pointer || type->is_allocatable || type->fields->len == 0 ? type->fault : NULL;
}

static bool is_same_name(const char *one, const char *other, bool is_fortran)
{
    return one && other ? (is_fortran ? g_ascii_strcasecmp : strcmp)(one, other) == 0 : one == other;
}

const ThField *th_find_field(const ThDefinedType *type, const char *path, bool is_fortran)
{
    for (guint i = 0; type->fields && i < type->fields->len; i++) {
        if (is_same_name(th_field_at(type, i)->path, path, is_fortran))
            return th_field_at(type, i);
    }
    return NULL;
}

static bool are_same_data(const ThStatic *one, const ThStatic *other)
{
    return one->memory == other->memory && one->offset == other->offset &&
           one->type.base == other->type.base && one->type.size == other->type.size &&
           one->type.inner_rank == other->type.inner_rank &&
           memcmp(one->type.extents, other->type.extents, sizeof one->type.extents) == 0;
}

const ThStatic *th_find_static(const ThStatics *statics, const char *name, const char *unit, const char *file,
                               const ThStatic **rival)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    guint n_parts = g_strv_length(parts);
    const ThStatic *best = NULL;
    int best_nearness = -1;

    *rival = NULL;
    for (guint i = 0; i < statics->variables->len; i++) {
        const ThStatic *variable = statics->variables->pdata[i];
        bool is_fortran = variable->is_fortran;
        if (!is_same_name(variable->name, parts[n_parts - 1], is_fortran) ||
            !is_same_name(variable->scope, n_parts > 1 ? parts[n_parts - 2] : NULL, is_fortran) ||
            (n_parts > 2 && !is_same_name(variable->unit, parts[0], is_fortran)))
            continue;
        int nearness = variable->is_common  ? is_same_name(variable->unit, unit, true)
                       : variable->is_local ? 2 * (g_strcmp0(variable->file, file) == 0)
                                            : 1;
        if (nearness > best_nearness) {
            best = variable;
            best_nearness = nearness;
            *rival = NULL;
        } else if (nearness == best_nearness && !are_same_data(best, variable)) {
            *rival = variable;
        }
    }
    return best;
}

bool th_allocates(const ThAllocation *allocation, const ThStatic *variable)
{
    return g_str_equal(allocation->name, variable->name) &&
           g_strcmp0(allocation->module, variable->scope) == 0;
}

const char *th_first_value_of(const ThStatics *statics, const ThStatic *variable)
{
    const GPtrArray *others = g_hash_table_lookup(statics->by_memory, variable->memory);

    for (guint i = 0; !variable->first_value && i < others->len; i++) {
        const ThStatic *other = others->pdata[i];
        if (other->first_value && th_statics_overlap(variable, other))
            return are_same_data(variable, other) ? other->first_value : "";
    }
    return variable->first_value;
}

bool th_statics_overlap(const ThStatic *one, const ThStatic *other)
{
    return one->memory == other->memory && one->offset < other->offset + th_static_bytes(other) &&
           other->offset < one->offset + th_static_bytes(one);
}

bool th_has_stated_bounds(const ThStatics *statics, const ThStatic *variable)
{
    bool has = false;

    for (guint i = 0; i < statics->allocations->len; i++) {
        const ThAllocation *allocation = statics->allocations->pdata[i];
        has |= th_allocates(allocation, variable) && allocation->lower[0];
    }
    return has;
}

bool th_is_resized_by(const ThStatic *variable, GHashTable *writes)
{
    const ThMemory *bounds = th_memory_intern((ThMemory){TH_MEMORY_STATIC, variable->memory, "dim"});
    return variable->type.is_allocatable && th_memory_find_overlap(writes, bounds);
}

bool th_static_lower_bound(const ThStatics *statics, const ThStatic *variable, int d, int64_t *bound)
{
    bool is_first = true;

    *bound = 1;
    for (guint i = 0; i < statics->allocations->len; i++) {
        const ThAllocation *allocation = statics->allocations->pdata[i];
        if (!th_allocates(allocation, variable) || !allocation->lower[d])
            continue;
        char *end;
        int64_t own = g_ascii_strtoll(allocation->lower[d], &end, 10);
        if (end == allocation->lower[d] || (!is_first && own != *bound))
            return false;
        *bound = own;
        is_first = false;
    }
    return true;
}

bool th_is_allocated_by(const ThStatics *statics, const ThStatic *variable, GHashTable *writes)
{
    TH_FOR_MEMORY (write, writes) {
        for (guint i = 0;
             write->name == variable->memory && !write->is_target && i < statics->allocations->len; i++) {
            const ThAllocation *allocation = statics->allocations->pdata[i];
            g_autofree char *pattern = g_strdup_printf("(^|_MOD_)\\Q%s\\E_*($|[.@])", allocation->procedure);
            if (th_allocates(allocation, variable) &&
                g_regex_match_simple(pattern, write->writer, G_REGEX_RAW, 0))
                return true;
        }
    }
    return false;
}
