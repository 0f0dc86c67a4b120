#include "CPledge.h"

#include <time.h>

#if defined(__linux__)

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void pledge_futex_wait(uint32_t *lock) { syscall(SYS_futex, lock, FUTEX_WAIT_PRIVATE, 2, 0, 0, 0); }
void pledge_futex_wake(uint32_t *lock) { syscall(SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1, 0, 0, 0); }

#endif

uint32_t pledge_context_word, pledge_carry_word, pledge_virtual_time_word, pledge_watch_word;

int64_t pledge_nanoseconds_since_boot(void) {
    struct timespec time;
#if defined(__linux__)
    clock_gettime(CLOCK_BOOTTIME, &time);
#else
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);  // On Apple's systems this one goes on during sleep.
#endif
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

uint16_t pledge_thread_number(void) {
    static uint16_t last;
    static _Thread_local uint16_t own;
    while (own == 0) own = __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
    return own;
}
