/* `thence describe`: listing a program's inputs and outputs. */
#include "cli/command.h"
#include "json.h"
#include "language/check.h"
#include "language/literal.h"

#include <glib/gi18n.h>

/* Line breaks in the file are its author's layout, so the text is filled anew. */
static void print_filled(const char *text, int indent)
{
    g_auto(GStrv) words = g_strsplit_set(text ? text : "", " \t\r\n", -1);
    glong column = 0;

    for (char **word = words; *word; word++) {
        glong length = g_utf8_strlen(*word, -1);
        if (length == 0)
            continue;
        if (column > 0 && column + length >= 80) {
            putchar('\n');
            column = 0;
        }
        int gap = column == 0 ? indent : 1;
        printf("%*s%s", gap, "", *word);
        column += gap + length;
    }
    if (column > 0)
        putchar('\n');
}

static bool is_taken_from_file(const ThPlan *plan, const ThDeclaration *arg)
{
    for (const ThDeclaration *array = plan->args; array < plan->args + plan->n_args; array++) {
        for (int d = 0; d < array->rank && array->intent != TH_INTENT_OUT; d++) {
            if (array->shape[d]->op == TH_OP_PARAMETER && array->shape[d]->slot == arg->slot)
                return true;
        }
    }
    return false;
}

static void print_args(const ThPlan *plan, const char *heading, ThIntent left_out)
{
    for (const ThDeclaration *arg = plan->args; arg < plan->args + plan->n_args; arg++) {
        if (arg->intent == left_out)
            continue;
        if (heading)
            printf("\n%s\n", g_steal_pointer(&heading));
        printf("  %s: %s", arg->name, th_type_names[arg->type]);
        if (arg->rank > 0)
            printf("[%s]", arg->shape_text);
        if (is_taken_from_file(plan, arg))
            fputs(_(", from the shape of a file"), stdout);
        else if (arg->default_text && left_out == TH_INTENT_OUT)
            printf(" = %s", arg->default_text);
        putchar('\n');
        print_filled(arg->description, 6);
    }
}

static void print_text(const ThPlan *plan)
{
    puts(plan->name ? plan->name : plan->path);
    print_filled(plan->description, 2);
    print_args(plan, _("Inputs:"), TH_INTENT_OUT);
    print_args(plan, _("Outputs:"), TH_INTENT_IN);
}

static void print_json_arg(const ThDeclaration *arg)
{
    printf("{\"name\": \"%s\", \"type\": \"%s\", \"intent\": \"%s\", \"rank\": %d, \"shape\": ", arg->name,
           th_type_names[arg->type], th_intent_names[arg->intent], arg->rank);
    th_json_string(stdout, arg->shape_text);
    fputs(", \"default\": ", stdout);
    g_autoptr(ThArray) array = NULL;
    ThValue value;
    if (!arg->default_text || arg->type > TH_STRING) {
        th_json_string(stdout, arg->default_text);
    } else if (arg->rank > 0) {
        g_free(th_parse_array(arg->default_text, arg, &array));
        th_write_nested(stdout, array, th_json_value);
    } else {
        g_free(th_parse_scalar(arg->default_text, arg, &value));
        th_json_value(stdout, value);
    }
    fputs(", \"description\": ", stdout);
    th_json_string(stdout, arg->description);
    putchar('}');
}

static void print_json(const ThPlan *plan)
{
    fputs("{\"status\": \"ok\", \"name\": ", stdout);
    th_json_string(stdout, plan->name);
    fputs(", \"description\": ", stdout);
    th_json_string(stdout, plan->description);
    fputs(", \"args\": [", stdout);
    for (int i = 0; i < plan->n_args; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        print_json_arg(&plan->args[i]);
    }
    puts("]}");
}

static bool describe(const ThCommand *command, char ***arguments, GError **error)
{
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print one JSON object"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    const char *path = th_command_parse(command, arguments, options, NULL, error);
    g_autoptr(ThPlan) plan = path ? th_command_load(path, NULL, error) : NULL;

    if (plan)
        (json ? print_json : print_text)(plan);
    return plan != NULL;
}

const ThCommand th_describe_command = {"describe", N_("Show a program's inputs and outputs"), describe};
