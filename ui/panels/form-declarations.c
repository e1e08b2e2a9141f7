/* The forms of args, variables, routines, sources and build options. */
#include "editing/skeleton.h"
#include "language/check.h"
#include "model/paths.h"
#include "panels/form.h"

#include <glib/gi18n.h>

static GtkWidget *new_type_field(const ThForm *form, const char *attribute, const char *label,
                                 const char *none)
{
    bool may_be_routine = form->element->parent->tag == TH_TAG_ROUTINE;
    const char *names[TH_N_TYPES + 3] = {[TH_N_TYPES] = "logical", may_be_routine ? "routine" : NULL};

    memcpy(names, th_type_names, TH_N_TYPES * sizeof *names);
    return th_choice_field_new(form->project, form->element, attribute, label, names, none);
}

static void show_if_module_applies(GtkWidget *widget)
{
    const ThElement *routine = g_object_get_data(G_OBJECT(widget), "element");
    ThLanguage language = th_routine_language(routine);

    gtk_widget_set_visible(widget, language == TH_LANGUAGE_FORTRAN || language == TH_LANGUAGE_PYTHON ||
                                       th_element_get(routine, "module"));
}

static void show_if_symbol_applies(GtkWidget *widget)
{
    const ThElement *routine = g_object_get_data(G_OBJECT(widget), "element");
    gtk_widget_set_visible(widget, th_routine_language(routine) != TH_LANGUAGE_SHELL ||
                                       th_element_get(routine, "symbol"));
}

/* Such a field is named after its attribute. One that has a value stays, so that a mistake can be mended. */
static void show_for_arg(GtkWidget *field, const char *attribute, bool applies)
{
    const ThElement *arg = g_object_get_data(G_OBJECT(field), "element");

    gtk_widget_set_visible(field,
                           applies || th_element_get(arg, attribute) || gtk_widget_get_focus_child(field));
}

static bool is_written(const ThElement *arg, const char *type)
{
    return g_str_equal(th_element_text_of(arg, "type"), type) &&
           g_str_has_suffix(th_element_text_of(arg, "intent"), "out");
}

static void show_if_suffix_applies(GtkWidget *field)
{
    const ThElement *arg = g_object_get_data(G_OBJECT(field), "element");
    show_for_arg(field, "suffix", is_written(arg, "file") && !th_element_get(arg, "shape"));
}

static void show_if_length_applies(GtkWidget *field)
{
    const ThElement *arg = g_object_get_data(G_OBJECT(field), "element");
    show_for_arg(field, "length",
                 arg->parent && is_written(arg, "string") &&
                     th_routine_language(arg->parent) < TH_N_COMPILED_LANGUAGES);
}

static void add_arg_field(const ThForm *card, const char *attribute, const char *label,
                          void (*update)(GtkWidget *field))
{
    GtkWidget *field = th_text_field_new(card->project, card->element, attribute, label, label);

    gtk_box_append(card->box, field);
    th_form_follow(card, field, update);
}

static void show_if_compiled(GtkWidget *widget)
{
    const ThElement *arg = g_object_get_data(G_OBJECT(widget), "element");
    gtk_widget_set_visible(widget,
                           arg->parent && (th_routine_language(arg->parent) < TH_N_COMPILED_LANGUAGES ||
                                           gtk_expander_get_expanded(GTK_EXPANDER(widget))));
}

/* Most args need none of these, so they are folded away until one has a value. */
static void add_binding_fields(const ThForm *card)
{
    static const char *const texts[][3] = {{"static", N_("Static data"), N_("Static: module/variable")},
                                           {"member", N_("Member"), N_("Member: structure.member")},
                                           {"lower", N_("Lower bounds"), N_("Lower bounds, if allocatable")}};
    static const char *const flags[][2] = {{"optional", N_("Optional")},
                                           {"result", N_("The function’s result")},
                                           {"allocatable", N_("Allocatable")}};
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 4);
    bool has_any = false;

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        gtk_box_append(GTK_BOX(box), th_text_field_new(card->project, card->element, texts[i][0],
                                                       _(texts[i][1]), _(texts[i][2])));
        has_any |= th_element_get(card->element, texts[i][0]) != NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        gtk_box_append(GTK_BOX(box),
                       th_flag_field_new(card->project, card->element, flags[i][0], _(flags[i][1])));
        has_any |= th_element_get(card->element, flags[i][0]) != NULL;
    }
    GtkWidget *expander = g_object_new(GTK_TYPE_EXPANDER, "label-widget",
                                       th_label_new(_("How It Is Passed"), "caption dim-label"), "child", box,
                                       "expanded", has_any, NULL);
    gtk_box_append(card->box, expander);
    th_form_follow(card, expander, show_if_compiled);
}

static void show_if_default_applies(GtkWidget *widget)
{
    const ThElement *arg = g_object_get_data(G_OBJECT(widget), "element");

    gtk_widget_set_visible(widget, !g_str_equal(th_element_text_of(arg, "intent"), "out") ||
                                       th_element_get(arg, "default") || gtk_widget_get_focus_child(widget));
}

static void show_guess(GtkWidget *row)
{
    const char *guessed = th_element_get(g_object_get_data(G_OBJECT(row), "element"), "guessed");
    g_autofree char *text = g_strdup_printf(_("Guessed: %s"), guessed ? guessed : "");

    gtk_label_set_text(GTK_LABEL(gtk_widget_get_first_child(row)), text);
    gtk_widget_set_visible(row, guessed != NULL);
}

static void confirm_guess(ThProject *project, ThElement *arg)
{
    th_edit_set(project->history, arg, "guessed", NULL);
}

static void fill_value_card(const ThForm *card)
{
    ThProject *project = card->project;
    ThElement *value = card->element;
    GtkWidget *last = value->tag == TH_TAG_ARG
                          ? th_choice_field_new(project, value, "intent", _("Intent"), th_intent_names + 1,
                                                th_intent_names[0])
                          : th_text_field_new(project, value, "init", _("First Value"), "0");
    GtkWidget *guess = th_row_of(
        th_paragraph_new(NULL, "warning caption"),
        th_on_click(th_icon_button_new("object-select-symbolic", _("It Is Right")), value, confirm_guess));

    gtk_box_append(card->box, th_row_of(th_name_field_new(project, value, "name", _("Name")),
                                        new_type_field(card, "type", _("Type"), NULL)));
    gtk_box_append(card->box, th_row_of(th_text_field_new(project, value, "shape", _("Shape"), _("scalar")),
                                        last, th_delete_button_new(value)));
    if (value->tag == TH_TAG_ARG) {
        add_arg_field(card, "suffix", _("Suffix, such as .png"), show_if_suffix_applies);
        add_arg_field(card, "length", _("Length in bytes"), show_if_length_applies);
        add_binding_fields(card);
    }
    gtk_box_append(card->box, guess);
    th_form_follow(card, guess, show_guess);
}

static void fill_reduction(const ThForm *form)
{
    th_form_add(form, _("Each Instance’s Part"),
                th_row_of(th_name_field_new(form->project, form->element, "name", _("Each Instance’s Part")),
                          th_delete_button_new(form->element)));
    th_form_add_text(form, "by", _("Combined By"), _("sum, min, max or a routine"));
    th_form_add_text(form, "into", _("Into"), _("a variable or a section"));
    th_form_add_text(form, "init", _("First Value"), _("neutral"));
}

static void fill_dependency(const ThForm *card)
{
    gtk_box_append(card->box, th_row_of(th_text_field_new(card->project, card->element, "command",
                                                          _("Command"), _("A command")),
                                        th_delete_button_new(card->element)));
    gtk_box_append(card->box, th_text_field_new(card->project, card->element, "file", _("File or Folder"),
                                                _("A file or a folder")));
    gtk_box_append(card->box, th_text_field_new(card->project, card->element, "env",
                                                _("Environment Variable"), _("An environment variable")));
}

static void add_dependency(ThProject *project, ThElement *routine)
{
    th_edit_add(project->history, routine, TH_TAG_DEPENDS, NULL);
}

static void add_arg_or_variable(ThProject *project, ThElement *parent)
{
    th_add_declaration(project, parent, parent->tag == TH_TAG_ROUTINE ? TH_TAG_ARG : TH_TAG_VARIABLE, "x");
}

static void add_reduction(ThProject *project, ThElement *fan)
{
    ThElement *reduction = th_add_declaration(project, fan, TH_TAG_REDUCE, "part");

    th_edit_set(project->history, reduction, "into", "");
    th_edit_set(project->history, reduction, "by", "sum");
}

/* The new card's field is the last of its name. */
static void focus_new_member(GtkWidget *button, const char *field)
{
    GtkWidget *panel = gtk_widget_get_ancestor(button, TH_TYPE_PANEL);
    GtkWidget *last = NULL;

    th_panel_update(TH_PANEL(panel));
    for (GtkWidget *card = gtk_widget_get_first_child(th_find_widget(panel, "form")); card;
         card = gtk_widget_get_next_sibling(card))
        last = th_find_widget(card, field) ? th_find_widget(card, field) : last;
    if (last)
        gtk_widget_grab_focus(last);
}

void th_form_add_members(const ThForm *form, ThTag tag)
{
    static const char *const texts[TH_N_TAGS][2] = {
        [TH_TAG_ARG] = {N_("Args"), N_("Add Arg")},
        [TH_TAG_VARIABLE] = {N_("Variables"), N_("Add Variable")},
        [TH_TAG_REDUCE] = {N_("Reductions"), N_("Add Reduction")},
        [TH_TAG_DEPENDS] = {N_("Results Also Depend On"), N_("Add Dependency")},
    };
    GtkWidget *button = th_on_click(th_icon_button_new("list-add-symbolic", _(texts[tag][1])), form->element,
                                    tag == TH_TAG_REDUCE    ? add_reduction
                                    : tag == TH_TAG_DEPENDS ? add_dependency
                                                            : add_arg_or_variable);

    if (tag == TH_TAG_REDUCE || tag == TH_TAG_DEPENDS)
        g_signal_connect(button, "clicked", G_CALLBACK(focus_new_member),
                         tag == TH_TAG_REDUCE ? "into" : "command");
    th_form_add_heading(form, _(texts[tag][0]), button);
    TH_FOR_CHILDREN (member, form->element) {
        if (member->tag != tag)
            continue;
        ThForm card = {form->project, member, GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 4))};
        gtk_widget_add_css_class(GTK_WIDGET(card.box), "member");
        gtk_box_append(form->box, GTK_WIDGET(card.box));
        (tag == TH_TAG_REDUCE    ? fill_reduction
         : tag == TH_TAG_DEPENDS ? fill_dependency
                                 : fill_value_card)(&card);
    }
}

static void fill_value(const ThForm *form)
{
    th_form_add_name(form, "name", _("Name"));
    th_form_add(form, _("Type"), new_type_field(form, "type", _("Type"), NULL));
    th_form_add_text(form, "shape", _("Shape"), _("scalar"));
    if (form->element->tag == TH_TAG_VARIABLE) {
        th_form_add_text(form, "init", _("First Value"), "0");
        return;
    }
    th_form_add_choice(form, "intent", _("Intent"), th_intent_names + 1, th_intent_names[0]);
    th_form_add_text(form, "default", _("Default"), _("none"));
    th_form_follow(form, gtk_widget_get_last_child(GTK_WIDGET(form->box)), show_if_default_applies);
}

static void fill_routine(const ThForm *form)
{
    th_form_add_name(form, "name", _("Name"));
    ThForm pair = {form->project, form->element,
                   g_object_new(GTK_TYPE_BOX, "spacing", 6, "homogeneous", TRUE, NULL)};
    gtk_box_append(form->box, GTK_WIDGET(pair.box));
    th_form_add_choice(&pair, "language", _("Language"), th_language_names + 1, th_language_names[0]);
    th_form_add(&pair, _("Returns"), new_type_field(form, "returns", _("Returns"), _("nothing")));
    gtk_box_append(form->box, th_column_of(th_flag_field_new(form->project, form->element, "pure",
                                                             _("Pure: it may run early")),
                                           th_flag_field_new(form->project, form->element, "local",
                                                             _("Local: it runs here, once"))));
    th_form_add_command(form, _("Open _Routine"), "win.open-selection");
    th_form_add_members(form, TH_TAG_ARG);
    ThForm needs = {form->project, form->element,
                    g_object_new(GTK_TYPE_BOX, "spacing", 6, "homogeneous", TRUE, NULL)};
    gtk_box_append(form->box, GTK_WIDGET(needs.box));
    th_form_add_text(&needs, "cores", _("Cores"), "1");
    th_form_add_text(&needs, "memory", _("Memory"), _("any"));
    th_form_add_text(&needs, "gpus", _("GPUs"), "0");
    th_form_add_text(form, "time-limit", _("Time Limit in Seconds"), _("none"));
    th_form_add_text(form, "retries", _("Retries After a Failure"), "0");
    th_form_add_text(form, "symbol", _("Name in the Source"), _("the same"));
    th_form_follow(form, gtk_widget_get_last_child(GTK_WIDGET(form->box)), show_if_symbol_applies);
    th_form_add_text(form, "module", _("Module"), _("none"));
    th_form_follow(form, gtk_widget_get_last_child(GTK_WIDGET(form->box)), show_if_module_applies);
    th_form_add_members(form, TH_TAG_DEPENDS);
}

static void fill_graph_routine(const ThForm *form)
{
    th_form_add_name(form, "name", _("Name"));
    th_form_add_text(form, "graph", _("File"), NULL);
    th_form_add_command(form, _("Step Into G_raph"), "win.open-selection");
    th_form_add_hint(form, _("It takes the inputs and outputs of that program as its args."));
}

static void fill_use(const ThForm *form)
{
    g_auto(GStrv) shipped = th_list_shipped_declarations();

    if (th_element_get(form->element, "file"))
        th_form_add_text(form, "file", _("File"), NULL);
    else
        th_form_add_choice(form, "name", _("Name"), (const char *const *)shipped, NULL);
    th_form_add_command(form, _("_Open"), "win.open-selection");
    th_form_add_hint(form, _("Its routines can be called as if they were declared here."));
}

static void list_matches(GtkWidget *box)
{
    const ThElement *source = g_object_get_data(G_OBJECT(box), "element");
    const char *program = g_object_get_data(G_OBJECT(box), "program");
    g_auto(GStrv) names = th_expand_pattern(program, th_element_text_of(source, "file"));
    g_autofree char *directory = g_path_get_dirname(program);

    th_remove_children(box);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_canonicalize_filename(*name, directory);
        g_autofree char *label = g_filename_display_name(*name);
        GtkWidget *button = g_object_new(
            GTK_TYPE_BUTTON, "child",
            th_row_of(gtk_image_new_from_icon_name("document-open-symbolic"), th_line_new(label, NULL)),
            "has-frame", FALSE, "tooltip-text", _("Open"), NULL);
        gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "(^ayi)", path, 0);
        gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "win.go-to");
        gtk_box_append(GTK_BOX(box), button);
    }
}

/* A button for each file that the source stands for. */
static void add_matches(const ThForm *form)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 4);

    g_object_set_data_full(G_OBJECT(box), "program", g_strdup(form->project->program->path), g_free);
    gtk_box_append(form->box, box);
    th_form_follow(form, box, list_matches);
}

static void fill_build_option(const ThForm *form)
{
    ThTag tag = form->element->tag;

    if (tag == TH_TAG_SOURCE) {
        th_form_add_text(form, "file", _("File or Pattern"), "src/*.f90");
        add_matches(form);
    } else if (tag == TH_TAG_LIBRARY) {
        th_form_add_text(form, "name", _("Name"), _("As for pkg-config, or after -l"));
        th_form_add_text(form, "file", _("Or Its File"), "build/libmodel.a");
    } else if (tag == TH_TAG_INCLUDE) {
        th_form_add_text(form, "directory", _("Directory"), NULL);
    } else if (tag == TH_TAG_DEFINE) {
        th_form_add_text(form, "name", _("Name"), NULL);
        th_form_add_text(form, "value", _("Value"), "1");
    } else {
        th_form_add_text(form, "value", _("Flags"), "-O3 -march=native");
        th_form_add_choice(form, "language", _("Language"), th_source_language_names, _("all"));
    }
    th_form_add_text(form, "arch", _("Architectures"), _("all"));
    th_form_add_hint(
        form,
        tag == TH_TAG_SOURCE
            ? _("Such as “s390x i386”. On those hosts, its routines replace those of the sources for all.")
            : _("Such as “s390x i386”. It applies only on those hosts."));
}

void th_form_fill_declaration(const ThForm *form)
{
    ThTag tag = form->element->tag;

    if (tag == TH_TAG_ARG || tag == TH_TAG_VARIABLE) {
        fill_value(form);
    } else if (tag == TH_TAG_REDUCE) {
        fill_reduction(form);
    } else if (tag == TH_TAG_ROUTINE) {
        (th_element_get(form->element, "graph") ? fill_graph_routine : fill_routine)(form);
    } else if (tag == TH_TAG_SETUP) {
        th_form_add_call(form, "init(n)");
        th_form_add_hint(form, _("Each worker makes this call once, before any other."));
    } else if (tag == TH_TAG_USE) {
        fill_use(form);
    } else if (tag == TH_TAG_ATTACH) {
        th_form_add_text(form, "file", _("File or Folder"), NULL);
        th_form_add_hint(form, _("Each call of a script finds it in its own directory, on any host."));
    } else if (th_tag_is_for_build(tag)) {
        fill_build_option(form);
    }
}
