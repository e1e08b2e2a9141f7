/* What the readers of DWARF share: definitions.c walks a unit and reads its procedures, defined-types.c reads
 * types, and statics.c reads static data. */
#pragma once

#include "compiler/statics.h"

#include <elfutils/libdwfl.h>

/* Where in an object file the reader is. */
typedef struct {
    GHashTable *definitions; /* Either may be NULL. */
    ThStatics *statics;
    const ThSource *source;
    Dwfl_Module *object;
    Dwarf_Addr bias;
    const char *module, *procedure;
} ThDwarfReader;

/* Of a parameter, a variable, a member or a result. A dummy is a parameter of a definition in Fortran. */
ThDefinedType th_read_type(Dwarf_Die *entry, bool is_fortran, bool is_dummy);
void th_defined_type_clear(void *data);

ThDefinition *th_read_interface(Dwarf_Die *type, bool is_fortran);
void th_definition_release(void *definition);

/* A variable or a COMMON block. It passes over what is not static. */
void th_read_static(const ThDwarfReader *reader, Dwarf_Die *entry);
