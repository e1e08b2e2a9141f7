/* Finding a machine's limits in its cgroups, its affinity mask and its batch job, and sharing them out. */
#include "hosts/means.h"

#include <glib/gi18n.h>

/* A limit may be on the process's cgroup or on any above it. In a container the cgroup's own path may be
 * hidden, and then its limits are at the top. */
const char th_questions_of_means[] =
    "exec 2>/dev/null\n"
    "limit() { eval \"least=\\$$1\"; [ \"$2\" -gt 0 ] && [ \"$2\" -lt \"$least\" ] && eval \"$1=$2\"; }\n"
    "quota() { [ \"$1\" -gt 0 ] && limit cores $((($1 + $2 - 1) / $2)); }\n"
    "cores=65536 memory=562949953421312\n"
    "read -r _ total _ </proc/meminfo && limit memory $((total * 1024))\n"
    "[ \"$SLURM_MEM_PER_NODE\" -gt 0 ] && limit memory $((SLURM_MEM_PER_NODE * 1048576))\n"
    "while IFS=: read -r _ controllers group; do\n"
    "  while at=/sys/fs/cgroup/$controllers$group; do\n"
    "    read -r most period <\"$at/cpu.max\" && quota \"$most\" \"$period\"\n"
    "    read -r most <\"$at/cpu.cfs_quota_us\" && read -r period <\"$at/cpu.cfs_period_us\" &&\n"
    "      quota \"$most\" \"$period\"\n"
    "    read -r most <\"$at/memory.max\" && limit memory \"$most\"\n"
    "    read -r most <\"$at/memory.limit_in_bytes\" && limit memory \"$most\"\n"
    "    [ \"$group\" != \"${group%/*}\" ] || break\n"
    "    group=${group%/*}\n"
    "  done\n"
    "done </proc/self/cgroup\n"
    "devices=0\n"
    "for device in /dev/nvidia[0-9]*; do [ -c \"$device\" ] && devices=$((devices + 1)); done\n"
    "printf 'thence %s=%s\\n' quota $cores memory $memory devices $devices \\\n"
    "  visible \"${CUDA_VISIBLE_DEVICES+,$CUDA_VISIBLE_DEVICES}\"\n";

static int64_t number_of(ThTarget *target, const char *answers, const char *key, int64_t fallback)
{
    const char *text = th_target_answer(target, answers, key);
    gint64 number = fallback;

    g_ascii_string_to_signed(text ? text : "", 10, 0, TH_MOST_MEMORY, &number, NULL);
    return number;
}

void th_target_take_means(ThTarget *target, const char *answers)
{
    int64_t quota = number_of(target, answers, "quota", target->cores);

    target->cores = (int)CLAMP(quota, 1, target->cores);
    target->machine_memory = number_of(target, answers, "memory", TH_MOST_MEMORY);
    target->n_devices = (int)MIN(number_of(target, answers, "devices", 0), TH_MAX_GPUS);
    target->visible_devices = th_target_answer(target, answers, "visible");
}

static void find_own_means(const GPtrArray *targets)
{
    g_autoptr(GString) answers = g_string_new(NULL);

    for (guint i = 0; i < targets->len; i++) {
        ThTarget *target = targets->pdata[i];
        if (target->machine_memory == 0 && answers->len == 0)
            th_local_shell()->run(th_local_shell(), th_questions_of_means, TH_SHELL_SECONDS, answers);
        if (target->machine_memory == 0)
            th_target_take_means(target, answers->str);
    }
}

/* As CUDA reads the list: a negative number ends it. */
static GPtrArray *list_visible(const char *list)
{
    g_auto(GStrv) words = g_strsplit(list + strlen(","), ",", -1);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (char **word = words;
         *word && g_strstrip(*word)[0] && **word != '-' && !g_str_equal(*word, "NoDevFiles"); word++)
        g_ptr_array_add(names, g_strdup(*word));
    return names;
}

/* The hosts of the pool that are on one machine. */
typedef struct {
    int count, place;  /* The second is the target's own among them. */
    int n_gpus_before; /* That those before it have taken. */
} Neighbours;

static void assign_gpus(ThTarget *target, Neighbours neighbours)
{
    g_autoptr(GPtrArray) visible = target->visible_devices ? list_visible(target->visible_devices) : NULL;
    int n_found = visible ? (int)visible->len : target->n_devices;
    int wanted = target->host->gpus >= 0
                     ? target->host->gpus
                     : n_found / neighbours.count + (neighbours.place < n_found % neighbours.count);

    target->n_gpus = MIN(wanted, visible ? MAX(n_found - neighbours.n_gpus_before, 0) : wanted);
    target->n_gpus = MIN(target->n_gpus, TH_MAX_GPUS);
    for (int i = 0; i < target->n_gpus; i++) {
        g_autofree char *number = g_strdup_printf("%d", neighbours.n_gpus_before + i);
        target->gpus[i] =
            th_target_keep_string(target, visible ? visible->pdata[neighbours.n_gpus_before + i] : number);
    }
    if (target->n_gpus < target->host->gpus)
        th_target_add_finding(
            target, TH_FINDING_LIMIT, "few-gpus",
            g_strdup_printf(_("CUDA_VISIBLE_DEVICES leaves it %d of the %d GPUs that the pool gives it"),
                            target->n_gpus, target->host->gpus),
            NULL);
}

void th_target_take_all_means(ThTarget *target)
{
    target->memory = target->host->memory > 0 ? target->host->memory : target->machine_memory;
    assign_gpus(target, (Neighbours){1});
}

/* Its jobs' are not known until they run. */
static void assume_means(ThTarget *queue)
{
    queue->slots = queue->host->slots;
    queue->machine_memory = TH_MOST_MEMORY;
    queue->n_devices = 0;
    queue->visible_devices = NULL;
    th_target_take_all_means(queue);
}

void th_share_out_means(const ThDeployment *deployment)
{
    g_autoptr(GPtrArray) targets = th_deployment_working(deployment);

    find_own_means(targets);
    for (guint i = 0; i < targets->len; i++) {
        ThTarget *target = targets->pdata[i];
        bool is_extra = target->host == deployment->extra_host;
        Neighbours neighbours = {is_extra};

        if (target->host->kind == TH_HOST_QUEUE) {
            assume_means(target);
            continue;
        }

        for (guint j = 0; j < targets->len; j++) {
            const ThTarget *other = targets->pdata[j];
            if (other->host == deployment->extra_host || other->host->kind == TH_HOST_QUEUE ||
                g_strcmp0(other->machine, target->machine) != 0)
                continue;
            neighbours.count++;
            neighbours.place += j < i;
            neighbours.n_gpus_before += other->n_gpus;
        }
        neighbours.count = MAX(neighbours.count, 1);
        target->shares_cores = !is_extra && target->host->slots == 0;
        target->slots = target->shares_cores ? CLAMP(target->cores / neighbours.count, 1, TH_MAX_SLOTS)
                                             : target->host->slots;
        target->memory =
            target->host->memory > 0 ? target->host->memory : target->machine_memory / neighbours.count;
        if (!is_extra)
            assign_gpus(target, neighbours);
    }
}
