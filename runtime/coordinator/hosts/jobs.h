/* A job is a task as its host gets it. */
#pragma once

#include "coordinator/hosts/hosts.h"

/* To the task's host, after the orders for any transfers that it needs. */
void th_order_job(ThHosts *hosts, ThTask *task, ThLane lane);
