/* How a routine's declared args reach its code on one architecture.
 *
 *   linkage.c        pairs the args with the parameters of the definition
 *   signatures.c     holds each plain arg against its parameter
 *   blocks.c         lays out the args that the worker moves: static data, members and descriptors
 *   callbacks.c      holds a routine that is passed against the interface that takes it
 *   local-statics.c  lets the stubs reach static data that are local to a source */
#pragma once

#include "compiler/builder.h"
#include "protocol/binding.h"

typedef struct {
    ThBoundBlock layout;
    GArray *fields;           /* Of ThBoundField. */
    const ThStatic *variable; /* Or NULL. */
    char *symbol;             /* By which the stub reaches that. */
    ThExpr **lower;           /* As declared, or NULL. */
} ThLinkedBlock;

typedef struct {
    const ThDefinedType *defined; /* NULL if no source has the routine. */
    const ThDeclaration *arg; /* As declared. A structure has `n_args` of them, apart from any static ones. */
    int n_args;
    int slot;  /* In the variant, or -1. */
    int block; /* Or -1. */
    const ThRoutine *callback;
    char *callback_name; /* The linker's. */
} ThLinkedParameter;

struct ThLinkage {
    const ThRoutine *routine;
    const ThDefinition *definition; /* Or NULL. */
    char *link_name;                /* Of what the stub calls. */
    bool uses_shim;
    GArray *parameters;
    ThLinkedParameter result; /* Its `arg` is NULL unless args stand for the result. */
    GArray *blocks;
    GArray *data; /* Of ThDatum, by slot; its `variable` is NULL for an arg that is not static. */
};

static inline ThLinkedParameter *th_linked_parameter(const ThLinkage *linkage, guint position)
{
    return &g_array_index(linkage->parameters, ThLinkedParameter, position);
}

static inline bool th_is_left_out(const ThLinkedParameter *parameter)
{
    return parameter->slot < 0 && !parameter->callback;
}

/* A routine gets a directory in place of an `out` array of files. */
static inline int th_passed_rank(const ThDeclaration *arg)
{
    return arg->type == TH_FILE && arg->intent == TH_INTENT_OUT ? 0 : arg->rank;
}

/* Goes by the declaration alone. */
ThLinkage *th_linkage_as_declared(const ThRoutine *routine);
/* Returns NULL if the sources differ from the declaration, with a line in the log for each way in which they
 * do. */
ThLinkage *th_link_routine(ThBuilder *builder, const ThRoutine *routine);
void th_linkage_free(ThLinkage *linkage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThLinkage, th_linkage_free)

/* One that takes a routine is called only through its variants, and one that is only passed may lack its
 * args. */
bool th_is_callable(const ThLinkage *linkage);

/* NULL if no source defines it. */
const ThDefinition *th_definition_of(const ThBuilder *builder, const ThRoutine *routine);
/* The linker's name for the routine itself. The builder may be NULL. */
char *th_routine_link_name(const ThBuilder *builder, const ThRoutine *routine);
/* "float64 strip(int32 i, float64 x[] out)" */
char *th_routine_describe(const ThRoutine *routine);

/* The rest is for the parts. Each of these returns false after it has reported an error. */
G_GNUC_PRINTF(4, 5)
bool th_refuse_arg(ThBuilder *builder, const ThRoutine *routine, const ThDeclaration *arg, const char *format,
                   ...);
bool th_check_plain_parameter(ThBuilder *builder, const ThLinkage *linkage,
                              const ThLinkedParameter *parameter);
bool th_check_plain_result(ThBuilder *builder, const ThLinkage *linkage);
bool th_check_callback(ThBuilder *builder, const ThLinkage *linkage, const ThLinkedParameter *parameter);
bool th_bind_parameter(ThBuilder *builder, ThLinkage *linkage, ThLinkedParameter *parameter);
bool th_bind_text_result(ThBuilder *builder, ThLinkage *linkage);
bool th_bind_statics(ThBuilder *builder, ThLinkage *linkage);

/* The flags that keep such data within reach, if the plan has static args. */
const char *th_flags_for_statics(ThBuilder *builder, ThLanguage language);
/* Returns a global name for it, or NULL. */
char *th_export_static(ThBuilder *builder, const ThStatic *variable);
