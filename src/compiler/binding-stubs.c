/* Writing a routine's blocks into its stub, as protocol/binding.h describes. */
#include "compiler/stubs.h"

#include "plan/evaluate.h"

void th_declare_binder(GString *code)
{
    g_string_append_printf(code,
                           "/* Blocks have %zu bytes, and fields %zu. */\n"
                           "__attribute__((visibility(\"default\"))) void (*" TH_BINDER_SYMBOL
                           ")(const __INT64_TYPE__ *, void **,\n"
                           "    void (*)(void **, extents_t, void **), void **, extents_t);\n\n",
                           sizeof(ThBoundBlock), sizeof(ThBoundField));
}

static void append_bound(GString *code, const ThRoutine *routine, const ThExpr *expr)
{
    if (expr->op == TH_OP_CONSTANT) {
        g_string_append_printf(code, "%jd", (intmax_t)expr->constant.integer);
    } else if (expr->op == TH_OP_PARAMETER) {
        g_string_append_printf(code, "(__INT64_TYPE__)*(%s *)args[%d]",
                               th_c_type(routine->args[expr->slot].type), expr->slot);
    } else {
        g_string_append(code, expr->op == TH_OP_NEGATE ? "(- " : "(");
        append_bound(code, routine, expr->left);
        if (expr->op != TH_OP_NEGATE)
            append_bound(
                g_string_append_c(
                    g_string_append_c(g_string_append_c(code, ' '), "+-*/"[expr->op - TH_OP_ADD]), ' '),
                routine, expr->right);
        g_string_append_c(code, ')');
    }
}

static void append_words(GString *code, const void *structure, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(int64_t); i++)
        g_string_append_printf(code, "%jd, ", (intmax_t)((const int64_t *)structure)[i]);
}

static void append_block(GString *code, const ThRoutine *routine, const ThLinkedBlock *block)
{
    append_words(g_string_append(code, "\n        "), &block->layout, offsetof(ThBoundBlock, bounds));
    for (int d = 0; d < TH_MAX_RANK; d++) {
        bool is_allocatable =
            block->layout.kind == TH_BLOCK_ALLOCATABLE || block->layout.kind == TH_BLOCK_ALLOCATABLE_ARG;
        if (is_allocatable && block->lower && d < block->layout.rank)
            append_bound(code, routine, block->lower[d]);
        else
            g_string_append_printf(code, "%jd", (intmax_t)block->layout.bounds[d]);
        g_string_append(code, ", ");
    }
    for (guint i = 0; i < block->fields->len; i++)
        append_words(g_string_append(code, "\n            "), &g_array_index(block->fields, ThBoundField, i),
                     sizeof(ThBoundField));
}

void th_append_binding_stub(GString *code, const ThLinkage *linkage)
{
    const ThRoutine *routine = linkage->routine;
    g_autoptr(GString) places = g_string_new(NULL);
    g_autoptr(GString) layout = g_string_new(NULL);
    bool is_constant = true;

    append_words(layout, &(ThBoundCall){linkage->blocks->len, routine->language == TH_LANGUAGE_FORTRAN},
                 sizeof(ThBoundCall));
    for (guint i = 0; i < linkage->blocks->len; i++) {
        const ThLinkedBlock *block = &g_array_index(linkage->blocks, ThLinkedBlock, i);
        append_block(layout, routine, block);
        is_constant &= !block->lower;
        if (!block->symbol) {
            g_string_append(places, "0, ");
            continue;
        }
        g_string_append_printf(code, "extern char thence_data_%d_%u_[] __asm__(\"%s\");\n", routine->number,
                               i, block->symbol);
        g_string_append_printf(places, "thence_data_%d_%u_ + %jd, ", routine->number, i,
                               (intmax_t)block->variable->offset);
    }
    g_string_append_printf(code,
                           "static void thence_stub_%d_(void **args, extents_t extents)\n{\n"
                           "    %sconst __INT64_TYPE__ layout[] = {%s};\n"
                           "    void *places[] = {%s};\n"
                           "    " TH_BINDER_SYMBOL "(layout, places, thence_call_%d_, args, extents);\n}\n\n",
                           routine->number, is_constant ? "static " : "", layout->str, places->str,
                           routine->number);
}

void th_describe_bindings(GString *recipe, const ThRoutine *routine)
{
    g_string_append_printf(recipe, "routine %d %d %s\n", routine->is_passed,
                           routine->is_passed && routine->called, routine->variant ? routine->variant : "");
    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        const ThBinding *binding = &arg->binding;
        g_string_append_printf(recipe, "arg %d %d %d %s %s %d%d%d%d", arg->type, arg->intent, arg->rank,
                               binding->static_name ? binding->static_name : "",
                               binding->member ? binding->member : "", binding->is_optional,
                               binding->is_result, binding->is_allocatable, binding->is_routine);
        for (int d = 0; d < arg->rank && (binding->static_name || binding->member); d++)
            g_string_append_printf(recipe, " %d %jd", arg->shape[d] != NULL,
                                   (intmax_t)th_constant_extent(arg, d));
        for (int d = 0; d < arg->rank && binding->lower; d++)
            append_bound(g_string_append_c(recipe, ' '), routine, binding->lower[d]);
        g_string_append_c(recipe, '\n');
    }
}
