#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include "prof/farewell.h"

#include "prof/spool.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    char *const *_Atomic command;
    char *const *environment;
    pid_t process; /* a forked child has no report of its own to make */
    atomic_bool begun;
} farewell;

static void set_handler(void (*handler)(int)) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

static bool handler_is(void (*handler)(int)) {
    struct sigaction current;
    return sigaction(SIGTERM, NULL, &current) == 0 && current.sa_handler == handler;
}

static void on_signal(int number) {
    char *const *command = getpid() == farewell.process ? farewell.command : NULL;
    if (command && atomic_exchange(&farewell.begun, true))
        return; /* another thread is about to end the process */
    tf_spool_halt();
    pid_t reporter = 0;
    if (command &&
        posix_spawn(&reporter, command[0], NULL, NULL, command, farewell.environment) == 0)
        while (waitpid(reporter, NULL, 0) < 0 && errno == EINTR)
            continue;
    set_handler(SIG_DFL);
    (void)raise(number);
}

void tf_farewell_tend(void) {
    if (farewell.command && !farewell.begun && handler_is(SIG_DFL))
        set_handler(on_signal);
}

void tf_farewell_arrange(char *const *command, char *const *environment) {
    if (command) {
        farewell.environment = environment;
        farewell.process = getpid();
    }
    farewell.command = command;
    tf_farewell_tend();
    if (!command && !farewell.begun && handler_is(on_signal))
        set_handler(SIG_DFL);
}
