#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include "prof/farewell.h"

#include "prof/spool.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static const int SIGNALS[] = {SIGTERM, SIGHUP};

static struct {
    char **_Atomic command;
    char *const *environment;
    pid_t process; /* a forked child has no report of its own to make */
} farewell;

void tf_farewell_say(int ending) {
    char **command = getpid() == farewell.process ? farewell.command : NULL;
    if (!command)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    tf_spool_halt();
    int size = abs(ending) % 256, words = 0;
    static char text[5];
    text[0] = ending < 0 ? '-' : '+';
    for (int place = 3; place > 0; place--, size /= 10)
        text[place] = (char)('0' + size % 10);
    while (command[words] && command[words] != text)
        words++;
    command[words] = text;
    execve(command[0], command, farewell.environment);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void replace_handler(int number, void (*expected)(int), void (*handler)(int)) {
    struct sigaction current;
    if (sigaction(number, NULL, &current) == 0 && current.sa_handler == expected)
        sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void on_signal(int number) {
    tf_farewell_say(-number);
    replace_handler(number, on_signal, SIG_DFL);
    (void)raise(number);
}

void tf_farewell_tend(void) {
    bool wanted = farewell.command != NULL;
    for (int i = 0; i < TF_COUNT_OF(SIGNALS); i++)
        replace_handler(SIGNALS[i], wanted ? SIG_DFL : on_signal, wanted ? on_signal : SIG_DFL);
}

void tf_farewell_arrange(char **command, char *const *environment) {
    if (command) {
        farewell.environment = environment;
        farewell.process = getpid();
    }
    farewell.command = command;
    tf_farewell_tend();
}
