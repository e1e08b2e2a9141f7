#include "views/parts.h"

GtkWidget *th_results_view_new(ThWatch *watch)
{
    return th_notice_stack_new("results-view", th_label_new(NULL, NULL));
}
