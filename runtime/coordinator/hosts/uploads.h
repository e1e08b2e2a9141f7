/* Sending the contents of files and pickles to the hosts whose calls need them. The first host shares the
 * coordinator's directory, so it needs only a link to each input. */
#pragma once

#include "coordinator/hosts/hosts.h"

void th_uploads_init(ThHosts *hosts);
void th_uploads_clear(ThHosts *hosts);
/* The hosts are to go, and their contents with them. */
void th_uploads_forget(ThHosts *hosts);
void th_uploads_forget_host(ThHosts *hosts, int host);

/* Queues those of a value's contents that the host lacks. Returns their bytes. */
int64_t th_upload(ThHosts *hosts, const ThInterned *value, int host);
/* For the job that is being written, after its own uploads. If the host has any still to come, this gives the
 * job one more input, which arrives after them. Returns its id, or 0. `name` and `bytes` are for the trace.
 */
int64_t th_await_uploads(ThHosts *hosts, const ThTask *task, const char *name, int64_t bytes);
/* Sends each host a chunk's worth. */
void th_upload_some(ThHosts *hosts);

/* Of the files and objects that a call reads. Long arrays of them are left out. */
int64_t th_count_missing_contents(const ThTask *task, int host);
