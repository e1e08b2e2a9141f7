/* Turning --hosts, --pool, --allocation and --join into a pool. */
#include "cli/pool-choice.h"

#include "cli/command.h"
#include "model/sizes.h"

#include <glib/gi18n.h>

GOptionEntry *th_pool_choice_options(ThPoolChoice *choice, const GOptionEntry *own)
{
    const GOptionEntry entries[] = {
        {"hosts", 0, 0, G_OPTION_ARG_INT, &choice->hosts, N_("Use N PVM hosts on this machine"), "N"},
        {"pool", 0, 0, G_OPTION_ARG_FILENAME, &choice->file,
         N_("Use the hosts of a pool file or a PVM hostfile"), N_("FILE")},
        {"allocation", 0, 0, G_OPTION_ARG_NONE, &choice->allocation,
         N_("Use the hosts of this Slurm or PBS job"), NULL},
        {"join", 0, 0, G_OPTION_ARG_NONE, &choice->join,
         N_("Use the PVM that you have started, and leave it running"), NULL},
        {"private", 0, 0, G_OPTION_ARG_NONE, &choice->is_private,
         N_("Send nothing to another machine except inside ssh"), NULL},
        {"slots", 0, 0, G_OPTION_ARG_INT, &choice->slots, N_("Run up to N calls at once on each host"), "N"},
        {"memory", 0, 0, G_OPTION_ARG_STRING, &choice->memory,
         N_("Give each host this much memory, such as 16G"), N_("SIZE")},
    };

    return th_join_options(own, entries, G_N_ELEMENTS(entries));
}

static ThPool *find_hosts(const ThPoolChoice *choice, GError **error)
{
    if (choice->file)
        return th_pool_load(choice->file, error);
    if (choice->allocation)
        return th_pool_from_allocation(error);
    return choice->join ? th_pool_from_pvm(error) : th_pool_new_virtual(MAX(choice->hosts, 1));
}

ThPool *th_pool_choose(const ThPoolChoice *choice, GError **error)
{
    ThPool *pool = NULL;
    int64_t memory = 0;

    if ((choice->hosts != TH_UNSET) + (choice->file != NULL) + choice->join + choice->allocation +
            choice->serial >
        1)
        th_refuse_usage(error, _("give only one of --hosts, --pool, --allocation, --join and --serial"));
    else if (choice->is_private && choice->join)
        th_refuse_usage(error,
                        _("--private cannot go with --join, since a PVM's own traffic is not private"));
    else if (choice->hosts != TH_UNSET && (choice->hosts < 1 || choice->hosts > TH_MAX_POOL_HOSTS))
        th_refuse_usage(error, _("%s takes a number from 1 to %d"), "--hosts", TH_MAX_POOL_HOSTS);
    else if (choice->slots != TH_UNSET && (choice->slots < 1 || choice->slots > TH_MAX_SLOTS))
        th_refuse_usage(error, _("%s takes a number from 1 to %d"), "--slots", TH_MAX_SLOTS);
    else if (choice->memory && !th_parse_memory(choice->memory, &memory))
        th_refuse_usage(error, _("--memory takes a size of 1M or more, such as 512M or 16G"));
    else
        pool = find_hosts(choice, error);

    if (pool && choice->allocation)
        th_fit_allocation(pool, choice->slots);
    for (guint i = 0; pool && i < pool->hosts->len; i++) {
        ThPoolHost *host = pool->hosts->pdata[i];
        if (choice->is_private && host->kind != TH_HOST_VIRTUAL) {
            g_free(host->settings[TH_SETTING_ROUTE]);
            host->settings[TH_SETTING_ROUTE] = g_strdup("ssh");
        }
        host->slots = choice->serial ? 1 : choice->slots != TH_UNSET ? choice->slots : host->slots;
        host->memory = memory > 0 ? memory : host->memory;
    }
    return pool;
}

void th_pool_choice_clear(ThPoolChoice *choice)
{
    g_free(choice->file);
    g_free(choice->memory);
}
