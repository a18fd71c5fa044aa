/*
 * Threads that wait between a batch's calls. Nobody waits for a worker that has not yet taken up
 * its offer, so one that is asleep, has no core or could not be started delays nothing.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "host.h"

/* Longer than Python takes between two steps, and than a reset. Waking takes a quarter of it. */
enum { SPIN_NANOSECONDS = 200000 };

enum duty { IDLE, OFFERED, WORKING, DISMISSED };

struct worker {
    atomic_int duty;
    bool is_alive;
    pthread_t thread;
    struct workers *team;
    char apart[2 * LINE];
};

struct bell {
    atomic_int sleepers;
    pthread_mutex_t lock;
    pthread_cond_t rung;
};

struct workers {
    struct workers *next, **link;
    pthread_mutex_t in_use; /* by the owner, or by a fork */
    struct bell offered, finished;
    work_function *work;
    void *job;
    bool is_started;
    size_t count;
    struct worker each[];
};

static struct workers *teams;
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t forks_watched = PTHREAD_ONCE_INIT;

/* It may return early. The spinning yields, as there may be more threads than cores. */
static void wait_while(struct worker *worker, int duty, struct bell *bell)
{
    if (worker->duty != duty)
        return;
    for (uint64_t end = nanoseconds() + SPIN_NANOSECONDS; nanoseconds() < end; sched_yield())
        if (worker->duty != duty)
            return;
    pthread_mutex_lock(&bell->lock);
    bell->sleepers++;
    if (worker->duty == duty)
        pthread_cond_wait(&bell->rung, &bell->lock);
    bell->sleepers--;
    pthread_mutex_unlock(&bell->lock);
}

static void ring(struct bell *bell)
{
    if (!bell->sleepers)
        return;
    pthread_mutex_lock(&bell->lock); /* so that whoever has been counted is asleep */
    pthread_mutex_unlock(&bell->lock);
    pthread_cond_broadcast(&bell->rung);
}

static bool take_offer(struct worker *worker, int duty)
{
    return atomic_compare_exchange_strong(&worker->duty, &(int) {OFFERED}, duty);
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    struct workers *team = worker->team;
    unblock_faults();
    while (worker->duty != DISMISSED) {
        if (take_offer(worker, WORKING)) {
            team->work(team->job, worker - team->each);
            worker->duty = IDLE;
            ring(&team->finished);
        }
        wait_while(worker, IDLE, &team->offered);
    }
    return NULL;
}

/* A worker blocks the program's signals, which must reach the program's own threads. */
static void hire(struct worker *worker)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    worker->is_alive = !pthread_create(&worker->thread, NULL, serve, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void offer(struct workers *team, size_t first)
{
    for (struct worker *worker = team->each + first; worker < team->each + team->count; worker++) {
        worker->duty = OFFERED;
        if (!worker->is_alive)
            hire(worker);
    }
    ring(&team->offered);
}

/* Any one worker goes on until nothing is left, so the first is waited for, or stood in for. */
static void complete(struct workers *team)
{
    if (take_offer(team->each, IDLE))
        team->work(team->job, 0);
    for (struct worker *worker = team->each; worker < team->each + team->count; worker++)
        while (!take_offer(worker, IDLE) && worker->duty == WORKING)
            wait_while(worker, WORKING, &team->finished);
}

static void dismiss(struct workers *team)
{
    complete(team);
    for (size_t i = 0; i < team->count; i++)
        team->each[i].duty = DISMISSED;
    ring(&team->offered);
    for (struct worker *worker = team->each; worker < team->each + team->count; worker++) {
        if (worker->is_alive)
            pthread_join(worker->thread, NULL);
        worker->is_alive = false;
        worker->duty = IDLE;
    }
}

void start_work(struct workers *team)
{
    pthread_mutex_lock(&team->in_use);
    team->is_started = true;
    offer(team, 0);
    pthread_mutex_unlock(&team->in_use);
}

void finish_work(struct workers *team, bool wants_help)
{
    pthread_mutex_lock(&team->in_use);
    if (!team->is_started) {
        if (wants_help)
            offer(team, 1);
        team->work(team->job, 0);
    }
    complete(team);
    team->is_started = false;
    pthread_mutex_unlock(&team->in_use);
}

/* A fork finds all work done and no worker alive. Each side starts its own when it needs them. */
static void before_fork(void)
{
    pthread_mutex_lock(&listing);
    for (struct workers *team = teams; team; team = team->next) {
        pthread_mutex_lock(&team->in_use);
        dismiss(team);
    }
}

static void after_fork(void)
{
    for (struct workers *team = teams; team; team = team->next)
        pthread_mutex_unlock(&team->in_use);
    pthread_mutex_unlock(&listing);
}

static void watch_forks(void)
{
    prepare_for_faults(); /* its handler takes a lock that work needs, so it must run after ours */
    pthread_atfork(before_fork, after_fork, after_fork);
}

static void make_bell(struct bell *bell)
{
    pthread_mutex_init(&bell->lock, NULL);
    pthread_cond_init(&bell->rung, NULL);
}

static void destroy_bell(struct bell *bell)
{
    pthread_mutex_destroy(&bell->lock);
    pthread_cond_destroy(&bell->rung);
}

struct workers *create_workers(size_t count, work_function *work, void *job)
{
    struct workers *team = calloc(1, sizeof *team + count * sizeof *team->each);
    if (!team)
        return NULL;
    team->count = count, team->work = work, team->job = job;
    for (size_t i = 0; i < count; i++)
        team->each[i].team = team;
    pthread_mutex_init(&team->in_use, NULL);
    make_bell(&team->offered);
    make_bell(&team->finished);
    pthread_once(&forks_watched, watch_forks);
    pthread_mutex_lock(&listing);
    if ((team->next = teams))
        teams->link = &team->next;
    team->link = &teams;
    teams = team;
    pthread_mutex_unlock(&listing);
    return team;
}

void destroy_workers(struct workers *team)
{
    pthread_mutex_lock(&listing);
    dismiss(team);
    if ((*team->link = team->next))
        team->next->link = team->link;
    pthread_mutex_unlock(&listing);
    destroy_bell(&team->offered);
    destroy_bell(&team->finished);
    pthread_mutex_destroy(&team->in_use);
    free(team);
}
