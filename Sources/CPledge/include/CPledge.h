// The system's lock, the compiler's atomics and a clock, which Swift itself offers only on newer systems.
// The first two are inline, so ThreadSanitizer sees them wherever it sees their caller.

#ifndef CPLEDGE_H
#define CPLEDGE_H

#include <stdint.h>

#include "CPledgeLinux.h"

// A lock is a 32-bit word that starts as zero and never moves. A thread that finds it taken sleeps.
#if defined(__APPLE__)

#include <os/lock.h>

_Static_assert(sizeof(os_unfair_lock) == sizeof(uint32_t), "a lock is one word");

static inline void pledge_lock(uint32_t *_Nonnull lock) { os_unfair_lock_lock((os_unfair_lock_t)lock); }
static inline void pledge_unlock(uint32_t *_Nonnull lock) { os_unfair_lock_unlock((os_unfair_lock_t)lock); }

#elif defined(__linux__)

// A futex: 0 when free, 1 when taken, 2 when a thread may be asleep. A pthread mutex would add 36 bytes to every link.
void pledge_futex_wait(uint32_t *_Nonnull lock);
void pledge_futex_wake(uint32_t *_Nonnull lock);

static inline void pledge_lock(uint32_t *_Nonnull lock) {
    uint32_t free = 0;
    if (__atomic_compare_exchange_n(lock, &free, 1, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) return;
    while (__atomic_exchange_n(lock, 2, __ATOMIC_ACQUIRE) != 0) pledge_futex_wait(lock);
}

static inline void pledge_unlock(uint32_t *_Nonnull lock) {
    if (__atomic_exchange_n(lock, 0, __ATOMIC_RELEASE) == 2) pledge_futex_wake(lock);
}

#else
#error "Pledge has a lock for Apple's systems and for Linux only."
#endif

static inline uint32_t pledge_load_acquiring(const uint32_t *_Nonnull word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void pledge_store_releasing(uint32_t *_Nonnull word, uint32_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

/// Words that every link reads. One of Swift's would check each time whether it has been initialized.
extern uint32_t pledge_context_word, pledge_carry_word, pledge_virtual_time_word, pledge_watch_word;
static inline uint32_t *_Nonnull pledge_context_flag(void) { return &pledge_context_word; }
static inline uint32_t *_Nonnull pledge_carry_flag(void) { return &pledge_carry_word; }
static inline uint32_t *_Nonnull pledge_virtual_time_flag(void) { return &pledge_virtual_time_word; }
static inline uint32_t *_Nonnull pledge_watch_flag(void) { return &pledge_watch_word; }

/// The time since the system started, including any that it has slept.
int64_t pledge_nanoseconds_since_boot(void);

/// A number that is never zero, and that no other thread has had, until 65,535 have asked.
uint16_t pledge_thread_number(void);

#endif
