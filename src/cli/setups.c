/* Working out the calls that set a worker up, from the program's inputs. */
#include "base/error.h"
#include "cli/bindings.h"
#include "coordinator/tasks/task.h"

#include <glib/gi18n.h>

static ThArray *copy_of(ThType type, const ThView *view, const void *elements, GError **error)
{
    ThArray *copy = th_array_new(type, view->rank, view->extents, false, error);

    if (copy)
        th_view_copy(copy->data, copy->view.strides, elements, view, th_type_size(type));
    return copy;
}

static bool refuse(const ThStep *step, char *cause, GError **error)
{
    g_autofree char *setup = th_step_describe(step, NULL);
    g_autofree char *owned = cause;

    return th_refuse(error, _("%s:%d: error: %s: %s"), step->owner->graph->path, step->line, setup, owned);
}

static bool bind_scalar(const ThBindings *bindings, const ThStep *step, ThPackedCall *call, int arg,
                        ThValue *value, GError **error)
{
    ThEvaluator evaluator = {.parameters = bindings->parameters};
    ThType type = step->routine->args[arg].type;
    ThCell cell;

    if (th_evaluate_cell(&evaluator, step->arguments[arg], type, &cell) != TH_KNOWN)
        return refuse(step, evaluator.error, error);
    *value = th_value_load(type, &cell);
    return (call->arrays[arg] = copy_of(type, &(ThView){0}, &cell, error)) != NULL;
}

static bool bind_array(const ThBindings *bindings, const ThStep *step, ThPackedCall *call, int arg,
                       const ThValue *scalars, GError **error)
{
    const ThDeclaration *input = step->arguments[arg]->section->variable;
    ThArray *array = bindings->inputs[input->slot];
    ThEvaluator evaluator = {.parameters = scalars};
    ThView wanted = array->view;

    if (th_evaluate_shape(&evaluator, &step->routine->args[arg], wanted.extents) != TH_KNOWN)
        return refuse(step, evaluator.error, error);
    if (memcmp(wanted.extents, array->view.extents, sizeof wanted.extents) != 0)
        return refuse(
            step, th_describe_mismatch(step->routine, arg, input->name, array->view.extents, wanted.extents),
            error);
    return th_array_load(array, error) &&
           (call->arrays[arg] = copy_of(array->type, &array->view, array->data, error)) != NULL;
}

bool th_bind_setups(ThBindings *bindings, GError **error)
{
    for (guint number = 0; number < bindings->plan->setups->len; number++) {
        const ThStep *step = bindings->plan->setups->pdata[number];
        const ThRoutine *routine = step->routine;
        g_autofree char *name = th_step_describe(step, NULL);
        g_autofree ThValue *scalars = g_new0(ThValue, routine->n_args + 1);
        ThPackedCall *call = th_packed_call_new(routine, name);

        g_ptr_array_add(bindings->setups, call);
        for (int i = 0; i < routine->n_args; i++) {
            if (routine->args[i].rank == 0 && !bind_scalar(bindings, step, call, i, &scalars[i], error))
                return false;
        }
        for (int i = 0; i < routine->n_args; i++) {
            if (routine->args[i].rank > 0 && !bind_array(bindings, step, call, i, scalars, error))
                return false;
        }
    }
    return true;
}
