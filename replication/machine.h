/* The clocks, the randomness and the threads of this machine. Only the I/O shell uses them. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/time.h>

#include "replication/group/members.h"

/* The kernel's name for this boot, or empty. */
struct boot_id {
    char text[40];
};

/* Never steps, and counts the time that the machine was suspended. */
uint64_t machine_steady_us(void);
uint64_t machine_unix_us(void);
struct id machine_random_id(void);
struct boot_id machine_boot_id(void);
/* The two ends of a connected socket, without their ports. */
struct address machine_far_address(int socket);
struct address machine_near_address(int socket);

/* The thread takes no signals, since it may outlive their handlers. Returns 0 or an errno. */
int machine_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

struct timeval timeval_of_ms(unsigned duration_ms);
