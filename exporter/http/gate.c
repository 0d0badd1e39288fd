#include "exporter/http/gate.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"

#define TAKEN UINT64_MAX

struct gate {
    pthread_mutex_t lock;
    pthread_cond_t left;
    uint64_t opens_ns; /* TAKEN while a request is inside */
    uint64_t entered_ns;
    unsigned waiting;
};

struct gate *gate_new(void)
{
    struct gate *gate = mem_alloc(1, sizeof(*gate));

    pthread_mutex_init(&gate->lock, NULL);
    thread_cond_init(&gate->left);
    return gate;
}

void gate_free(struct gate *gate)
{
    pthread_cond_destroy(&gate->left);
    pthread_mutex_destroy(&gate->lock);
    free(gate);
}

bool gate_enter(struct gate *gate)
{
    uint64_t deadline_ns = clock_now_ns() + LONGEST_GATE_WAIT_MS * NS_PER_MS;

    pthread_mutex_lock(&gate->lock);
    bool has_place = ++gate->waiting <= MOST_WAITING_AT_GATE;
    while (has_place && clock_now_ns() < MIN(gate->opens_ns, deadline_ns))
        thread_cond_wait_until(&gate->left, &gate->lock, MIN(gate->opens_ns, deadline_ns));
    gate->waiting--;

    bool enters = has_place && clock_now_ns() >= gate->opens_ns;
    if (enters) {
        gate->opens_ns = TAKEN;
        gate->entered_ns = clock_now_ns();
    }
    pthread_mutex_unlock(&gate->lock);
    return enters;
}

void gate_leave(struct gate *gate, unsigned smps)
{
    uint64_t now_ns = clock_now_ns();

    pthread_mutex_lock(&gate->lock);
    gate->opens_ns = now_ns + MAX(now_ns - gate->entered_ns, smps * NS_PER_MS);
    pthread_cond_broadcast(&gate->left);
    pthread_mutex_unlock(&gate->lock);
}
