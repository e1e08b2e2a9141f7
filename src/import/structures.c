/* An arg for each member of a structure. */
#include "import/source-facts.h"

/* For text whose length the source leaves to the caller. */
#define SOME_LENGTH 256

void th_import_set_length(ThElement *arg, size_t length)
{
    g_autofree char *text = g_strdup_printf("%zu", length > 0 ? length : SOME_LENGTH);

    if (!g_str_equal(th_element_text_of(arg, "type"), "string") || !th_element_get(arg, "intent"))
        return;
    th_element_set(arg, "length", text);
    th_mark_guess(arg, "length", length == 0);
}

void th_import_add_members(ThElement *routine, const ThDefinedType *structure, const ThMembers *members)
{
    for (guint i = 0; i < structure->fields->len; i++) {
        const ThField *field = th_field_at(structure, i);
        g_autofree char *member = g_strconcat(members->name, ".", field->path, NULL);
        g_autofree char *name = g_strdelimit(g_strdup(member), ".", '_');
        g_autofree char *shape = th_shape_of_field(members->shape, field);
        ThElement *arg = th_import_add_arg(routine, name, th_field_type_name(field, members->is_fortran),
                                           shape, members->intent);

        th_element_set(arg, "member", member);
        th_element_set(arg, "result", members->is_result ? "true" : NULL);
        th_element_set(arg, "optional", members->is_optional ? "true" : NULL);
        th_element_set(arg, "allocatable", members->is_allocatable ? "true" : NULL);
        th_import_set_length(arg, field->size);
        /* One mark for the shape will do. */
        th_mark_guess(arg, "shape", members->guesses_shape && (members->shape || i == 0));
        th_mark_guess(arg, "intent", members->guesses_intent);
    }
}
