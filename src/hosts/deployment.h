/* Getting a pool ready for a program: asking each host what it has, building once for each kind of host, and
 * copying the builds to where they are needed. All of it goes on for all the hosts at once. */
#pragma once

#include "hosts/target.h"

typedef struct {
    const ThPool *pool;
    const ThPlan *plan;
    /* The first is on this machine and of its architecture. If the pool's first host is not, this is an extra
     * one, with no slots. */
    GPtrArray *targets;
    ThPoolHost *extra_host;
    GPtrArray *queues; /* The targets that have been taken out of that list. */
    GPtrArray *jobs;
    char *master_address;
    GPtrArray *keepers; /* That of the run's directory of contents, once there is one. */
    int start_seconds;  /* That a daemon is given. */
} ThDeployment;

/* The second and the last may go together. */
typedef enum {
    TH_DEPLOY_TO_RUN = 0,
    TH_DEPLOY_TO_DEBUG = 1 << 0,
    TH_DEPLOY_TO_CHECK = 1 << 1,
    TH_DEPLOY_TO_REUSE = 1 << 2
} ThPurpose;

/* `plan` may be NULL. A host that fails has findings; so this fails only if the program builds for none,
 * and then not for a check. What the compilers say is appended to `remarks`. */
ThDeployment *th_deploy(const ThPool *pool, const ThPlan *plan, ThPurpose purpose, GString *remarks,
                        GError **error);
/* Takes the queues out of the targets, since no agent runs on them. With `adds_jobs`, the jobs of each that
 * works take its place. */
void th_deployment_take_out_queues(ThDeployment *deployment, bool adds_jobs);
/* Copies the builds to a target that has a shell. */
void th_target_supply(ThTarget *target);
/* Gets the targets that work ready for another PVM. One may have been rebooted since the last. */
void th_deployment_renew(ThDeployment *deployment);
void th_deployment_free(ThDeployment *deployment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThDeployment, th_deployment_free)

/* The targets that work so far. Free the array, but not them. */
GPtrArray *th_deployment_working(const ThDeployment *deployment);

/* Takes the findings that matter to a run, as warnings. Fails with them instead if no slot is left. */
bool th_deployment_review(ThDeployment *deployment, GString *warnings, GError **error);

/* Makes a directory on this machine that lasts as long as the deployment, however the process ends. */
char *th_deployment_make_directory(ThDeployment *deployment, GError **error);

/* Calls the function on each item, in threads if there are several. */
void th_in_parallel(GPtrArray *items, GFunc function, void *data);

/* builds.c */
bool th_deployment_build(ThDeployment *deployment, bool is_check, GString *remarks, GError **error);
/* reachability.c. Chooses the master's address, and sees that PVM's datagrams pass between it and each host.
 */
void th_deployment_reach(ThDeployment *deployment);
