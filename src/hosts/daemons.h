/* Starting PVM's daemons, each under a keeper. The channels of the keepers on this machine go into `keepers`.
 */
#pragma once

#include "hosts/deployment.h"
#include "remote/watchdog.h"

/* One attempt to start a PVM's slaves and agents. A daemon that dies or stalls meanwhile spoils it. */
typedef struct {
    GPtrArray *keepers;
    const ThDeployment *deployment;
    ThWatchdog *watchdog; /* Its suspects are targets. */
    int step_seconds;     /* That a call of libpvm is given. */
    bool adds_singly;     /* That is slower, but shows which slave stalls. */
} ThAttempt;

bool th_attempt_is_spoilt(const ThAttempt *attempt);
/* Gives the target a finding, unless the attempt is spoilt, when every call fails. Takes over the strings.
 */
void th_attempt_blame(const ThAttempt *attempt, ThTarget *target, char *message, char *remedy);
char *th_describe_pvm_error(int number);

/* The command gets `socket`, unless it is -1, as descriptor 3. Returns the keeper's directory, which is a new
 * one unless `directory` is given. */
char *th_start_keeper(GPtrArray *keepers, const ThDeployment *deployment, const char *directory,
                      char *const *command, int socket, GError **error);

/* Has a connected target's shell become a keeper, in that role, of the command. */
ThChannel *th_become_keeper(const ThTarget *target, const char *role, char *const *command);
/* The first starts thence-host in the role at the other end of a target's connection. The second gives it a
 * finding unless that answers in time. */
void th_start_streamed(const ThTarget *target, const char *role);
void th_await_streamed(ThTarget *target, gint64 deadline);

/* Afterwards libpvm finds the master. It remembers the directory, so `place` is NULL at first and is then
 * kept. */
bool th_start_master(GPtrArray *keepers, const ThDeployment *deployment, char **place, GError **error);
/* Adds the other targets that work and are not streamed. This process must be enrolled. */
void th_start_slaves(const ThAttempt *attempt);

/* What PVM calls the target with this place in the deployment. */
char *th_daemon_name(const ThDeployment *deployment, guint place);
